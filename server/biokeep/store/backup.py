"""A consistent copy of every table and of what the engines have fitted, taken while the service runs."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path

import sqlalchemy as sa

from biokeep import clock
from biokeep.errors import ConflictError
from biokeep.store import audit, backup_file, files, schema
from biokeep.store.store import Store
from biokeep.store.tables import master_keys, metadata, osia, sources, state

_ROWS = 2000
_CHUNK_BYTES = 8 << 20
_LARGE = {column.table: column for column in (sources.c.sealed, osia.tasks.c.result)}


def backup(store: Store, engines: Path, actor: str, path: Path) -> backup_file.Header:
    if path.exists() and not backup_file.is_backup(path):
        raise ConflictError("file_exists", f"{path} exists and is not a backup; choose another name")
    with store.write() as transaction:
        if transaction.execute(master_keys.select().filter_by(exported_at=None)).first():
            raise ConflictError(
                "key_not_exported",
                "a backup is useless without the master key, which has not been exported; run "
                "`biokeep keys export FILE`, and keep that file apart from the backups",
            )
        audit.append(transaction, audit.Action.BACKUP, actor)
    with store.database.snapshot() as connection, files.writing(path) as file:
        current = sa.select(state.c.installation, master_keys.c.version, master_keys.c.fingerprint)
        row = connection.execute(current.where(master_keys.c.version == state.c.master_version)).one()
        header = backup_file.Header(
            row.installation, schema.head(), clock.now_ms(), row.version, row.fingerprint
        )
        chunks = (chunk for table in metadata.sorted_tables for chunk in _chunks(connection, table))
        backup_file.write(file, header, store.keys.keyring, chain(chunks, _engine_files(engines)))
    return header


def _engine_files(folder: Path) -> Iterator[backup_file.Chunk]:
    for file in sorted(folder.glob("*/[!.]*")):
        row = (file.relative_to(folder).as_posix(), file.read_bytes())
        yield backup_file.ENGINE_FILES, ["path", "content"], [row]


def _chunks(connection: sa.Connection, table: sa.Table) -> Iterator[backup_file.Chunk]:
    """In key order, which a restore needs for the append-only tables."""
    key, columns = list(table.primary_key), list(table.c.keys())
    large = _LARGE.get(table)
    # A sample can be many megabytes, so the length of a page follows the size of its rows.
    query, limit = table.select().order_by(*key), 1 if large is not None else _ROWS
    rows = connection.execute(query.limit(limit)).all()
    while rows:
        yield table.name, columns, [tuple(row) for row in rows]
        later = sa.tuple_(*key) > tuple(rows[-1]._mapping[column] for column in key)
        if large is not None:
            sizes = sa.select(sa.func.length(large)).where(later).order_by(*key).limit(_ROWS)
            limit = _fitting(connection.scalars(sizes).all())
        rows = connection.execute(query.where(later).limit(limit)).all()


def _fitting(sizes: Sequence[int | None]) -> int:
    return 1 + sum(total <= _CHUNK_BYTES for total in accumulate(size or 0 for size in sizes))
