"""A connection together with the keys: for reading, or inside a write."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa

from biokeep import clock
from biokeep.store import tables
from biokeep.store.errors import DamagedDataError
from biokeep.store.keys import Keys
from biokeep.store.lookup import Lookup
from biokeep.store.sealing import Sealer
from biokeep.store.tables import changes, galleries, state

Row = sa.Row[*tuple[Any, ...]]
Result = sa.CursorResult[*tuple[Any, ...]]

_log = logging.getLogger("biokeep.store")

_LOCK_STATE = state.select().with_for_update()
_SAVE_STATE = state.update()
_RAISE_REVISION = (
    galleries.update()
    .where(galleries.c.id == sa.bindparam("gallery"))
    .values(revision=galleries.c.revision + 1, subjects=galleries.c.subjects + sa.bindparam("joined"))
    .returning(galleries.c.revision)
)
_INSERTS = {table: table.insert() for table in tables.metadata.sorted_tables}


def report_damage(error: DamagedDataError) -> None:
    _log.error("stored data failed its integrity check", extra={"fields": {"place": error.context}})


class Session:
    def __init__(self, connection: sa.Connection, keys: Keys) -> None:
        self.connection = connection
        self.keys = keys

    def execute(self, statement: sa.Executable, parameters: Any = None) -> Result:
        return self.connection.execute(statement, parameters)

    def look_up(self, lookup: Lookup, values: Collection[object]) -> list[Row]:
        return lookup.rows(self.connection, values) if values else []

    def master(self, version: int) -> Sealer:
        return self.keys.master(self.connection, version)


class Transaction(Session):
    """Holds the one write lock. Inserts wait until the next query or the end, and then go in bulk."""

    def __init__(self, connection: sa.Connection, keys: Keys) -> None:
        super().__init__(connection, keys)
        locked = connection.execute(_LOCK_STATE).one()
        self.now = clock.now_ms()
        self.next_id: int = locked.next_id
        self.master_version: int = locked.master_version
        self.audit_seq: int = locked.audit_seq
        self.audit_mac: bytes = locked.audit_mac
        self.erased = False
        self._rows: defaultdict[sa.Table, list[dict[str, Any]]] = defaultdict(list)
        self._changed: defaultdict[int, set[int]] = defaultdict(set)
        self._joined: Counter[int] = Counter()

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def insert(self, table: sa.Table, **row: Any) -> None:
        self._rows[table].append(row)

    def execute(self, statement: sa.Executable, parameters: Any = None) -> Result:
        self.flush()
        return super().execute(statement, parameters)

    def look_up(self, lookup: Lookup, values: Collection[object]) -> list[Row]:
        self.flush()
        return super().look_up(lookup, values)

    def revise(self, gallery_id: int, template_ids: Iterable[int] = (), *, joined: int = 0) -> None:
        """Raise the gallery's revision at the end, and put these templates on its change feed."""
        self._changed[gallery_id].update(template_ids)
        self._joined[gallery_id] += joined

    def changed(self, gallery_id: int) -> set[int]:
        """The templates that this transaction has put on the gallery's change feed."""
        return self._changed.get(gallery_id, set())

    def finish(self) -> None:
        for gallery_id, template_ids in self._changed.items():
            raised = self.execute(
                _RAISE_REVISION, {"gallery": gallery_id, "joined": self._joined[gallery_id]}
            )
            revision = raised.scalar_one()
            for template_id in sorted(template_ids):
                self.insert(changes, gallery_id=gallery_id, revision=revision, template_id=template_id)
        fields = ("next_id", "master_version", "audit_seq", "audit_mac")
        self.execute(_SAVE_STATE, {name: getattr(self, name) for name in fields})

    def flush(self) -> None:
        if self._rows:
            for table, insert in _INSERTS.items():
                if rows := self._rows.pop(table, None):
                    self.connection.execute(insert, rows)
