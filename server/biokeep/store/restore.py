"""Loading a backup, in one transaction, without undoing what was withdrawn since it was made."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from biokeep.errors import ConflictError
from biokeep.store import (
    apikeys,
    audit,
    backup_file,
    cards,
    doors,
    erasure,
    files,
    galleries,
    outbox,
    schema,
    tables,
)
from biokeep.store import subjects as subject_rows
from biokeep.store.database import Database
from biokeep.store.errors import DamagedDataError
from biokeep.store.keyring import Keyring
from biokeep.store.keys import Keys
from biokeep.store.session import Row, Transaction
from biokeep.store.tables import api_keys, ciphertexts, master_keys, samples, sources, state, subjects
from biokeep.store.tables.doors import outputs, seen_samples

T = TypeVar("T")

_SLICE = 500


@dataclass
class _Later:
    """What the installation knew before the restore."""

    next_id: int = 0
    emptied: set[int] = field(default_factory=set)
    erased_galleries: list[int] = field(default_factory=list)
    suspended: list[int] = field(default_factory=list)
    held: list[int] = field(default_factory=list)
    inactive: list[int] = field(default_factory=list)
    revoked: list[str] = field(default_factory=list)
    entries: list[Row] = field(default_factory=list)
    profiles: list[Row] = field(default_factory=list)
    seen: list[bytes] = field(default_factory=list)
    outputs: list[int] | None = None


@dataclass(frozen=True)
class Restored:
    made_at: int
    subjects: int
    kept_erased: int


def restore(database: Database, keyring: Keyring, engines: Path, actor: str, path: Path) -> Restored:
    with path.open("rb") as file:
        header, chunks = backup_file.read(file, keyring)
        schema.require_known(header.schema, "the backup")
        database.create_file()
        with database.alone() as connection:
            later = _read_later(connection, header)
            schema.migrate(connection, "base", down=True)
            schema.migrate(connection, header.schema)
            engine_files = _load(connection, chunks)
            schema.migrate(connection, "head")
            transaction = Transaction(connection, Keys(connection, keyring))
            for version in connection.scalars(sa.select(master_keys.c.version)).all():
                transaction.master(version)
            _stop_retention_clock(transaction, header.made_at)
            erased = _apply(transaction, later)
            audit.append(transaction, audit.Action.RESTORE, actor, made_at=header.made_at, kept_erased=erased)
            transaction.finish()
            count = connection.execute(sa.select(sa.func.count()).select_from(subjects)).scalar_one()
            # Last, so that a backup that is refused leaves these as they were too.
            for name, content in engine_files.items():
                (engines / name).parent.mkdir(parents=True, exist_ok=True)
                with files.writing(engines / name) as restored:
                    restored.write(content)
    return Restored(header.made_at, count, erased)


def _load(connection: sa.Connection, chunks: Iterator[backup_file.Chunk]) -> dict[str, bytes]:
    """Fills the tables, and returns the engines' files."""
    engine_files: dict[str, bytes] = {}
    # The backup's schema may be older than `tables`.
    as_made = sa.MetaData()
    as_made.reflect(connection)
    for name, columns, rows in chunks:
        if name == backup_file.ENGINE_FILES:
            engine_files.update(rows)
        else:
            named = [dict(zip(columns, row, strict=True)) for row in rows]
            connection.execute(as_made.tables[name].insert(), named)
    return engine_files


def _read_later(connection: sa.Connection, header: backup_file.Header) -> _Later:
    if schema.current(connection) is None:
        return _Later()
    schema.migrate(connection, "head")
    present = connection.execute(state.select()).first()
    if present is None or present.installation != header.installation:
        if connection.execute(sa.select(subjects.c.id).limit(1)).first():
            raise ConflictError(
                "other_installation",
                "the database holds the subjects of another installation; restore into an empty one",
            )
        return _Later()

    def ids(table: sa.Table, which: sa.ColumnElement[bool]) -> list[Any]:
        return list(connection.scalars(sa.select(table.c.id).where(which)))

    # The margin covers clocks that differ between replicas; `_continue_log` picks by number.
    since = header.made_at - 3_600_000
    recent = tables.audit.select().where(tables.audit.c.at >= since)
    updated = recent.with_only_columns(tables.audit.c.subject_id).filter_by(
        action=audit.Action.SUBJECT_UPDATE.value
    )
    profiles = (
        sa.select(subjects.c.id, subjects.c.profile_id, ciphertexts.c.sealed)
        .join(ciphertexts, ciphertexts.c.id == subjects.c.profile_id)
        .where(subjects.c.id.in_(updated))
    )
    return _Later(
        next_id=present.next_id,
        emptied={
            row_id for table in (ciphertexts, sources) for row_id in ids(table, table.c.sealed.is_(None))
        },
        erased_galleries=ids(tables.galleries, tables.galleries.c.name.is_(None)),
        suspended=ids(subjects, subjects.c.suspended),
        held=ids(subjects, subjects.c.legal_hold),
        inactive=ids(tables.encounters, ~tables.encounters.c.active),
        revoked=ids(api_keys, api_keys.c.revoked_at.is_not(None)),
        entries=list(connection.execute(recent.order_by(tables.audit.c.seq))),
        profiles=list(connection.execute(profiles)),
        seen=list(
            connection.scalars(sa.select(seen_samples.c.digest).where(seen_samples.c.seen_at >= since))
        ),
        outputs=ids(outputs, outputs.c.enabled),
    )


def _apply(transaction: Transaction, later: _Later) -> int:
    """Returns how many of the backup's subjects stay erased."""
    # Ids given out after the backup must not be given again, even if their database is lost.
    transaction.next_id = max(transaction.next_id, later.next_id, time.time_ns() // 1000)
    _continue_log(transaction, later.entries)
    # A sign-out made after the backup must stay made.
    transaction.execute(tables.sessions.sessions.delete())
    for key_id in later.revoked:
        apikeys.revoke(transaction, key_id)
    for column, value, ids in (
        (subjects.c.suspended, True, later.suspended),
        (subjects.c.legal_hold, True, later.held),
        (tables.encounters.c.active, False, later.inactive),
    ):
        for some in _slices(ids):
            transaction.execute(
                column.table.update().where(column.table.c.id.in_(some)).values({column: value})
            )
    for gallery_id in later.erased_galleries:
        galleries.withdraw(transaction, gallery_id)

    def emptied(table: sa.Table) -> list[int]:
        return sorted(later.emptied.intersection(transaction.execute(sa.select(table.c.id)).scalars()))

    erased = sorted({*emptied(subjects), *galleries.abandoned(transaction, 1 << 62)})
    for some in _slices(erased):
        erasure.erase_subjects(transaction, some)
    for some in _slices(emptied(samples)):
        erasure.erase_samples(transaction, some)
    _keep_doors_shut(transaction, later)
    return len(erased)


def _keep_doors_shut(transaction: Transaction, later: _Later) -> None:
    """Cards and groups that were taken away, stopped outputs and used samples stay so."""
    for row in later.profiles:
        for subject in subject_rows.by_ids(transaction, [row.id]).values():
            # A damaged profile may be what the restore is for.
            with suppress(DamagedDataError):
                _, profile = json.loads(subject.open("profile", row.profile_id, row.sealed))
                cards.keep_withdrawals(transaction, subject, profile)
    for some in _slices(later.seen):
        doors.note_samples(transaction, some)
    outbox.cancel_pending(transaction, "cancelled by a restore")
    transaction.execute(outputs.update().values(owner=None, owned_until=0, status=""))
    if later.outputs is not None:
        transaction.execute(outputs.update().where(outputs.c.id.not_in(later.outputs)).values(enabled=False))


def _stop_retention_clock(transaction: Transaction, made_at: int) -> None:
    """Uses since the backup are unknown, and retention must not erase people for the backup's age."""
    age = max(transaction.now - made_at, 0)
    transaction.execute(subjects.update().values(last_used_at=subjects.c.last_used_at + age))


def _continue_log(transaction: Transaction, entries: list[Row]) -> None:
    """Keep the audit entries that follow on from the backup's last one."""
    for entry in entries:
        if audit.follows(transaction, entry):
            transaction.insert(tables.audit, **entry._asdict())
            transaction.audit_seq, transaction.audit_mac = entry.seq, entry.mac


def _slices(ids: list[T]) -> Iterator[list[T]]:
    return (ids[start : start + _SLICE] for start in range(0, len(ids), _SLICE))
