"""Doors and schedules, sealed so that no change to the database lets anyone in; and what doors have seen."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import sqlalchemy as sa

from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Row, Session, Transaction, report_damage
from biokeep.store.tables import galleries
from biokeep.store.tables.doors import doors, schedules, seen_samples

_DOORS = sa.select(doors, galleries.c.name.label("gallery")).join(galleries)
_DOOR = _DOORS.where(doors.c.name == sa.bindparam("name"))
_SCHEDULES = schedules.select().where(schedules.c.gallery_id == sa.bindparam("gallery"))
_SCHEDULE = _SCHEDULES.where(schedules.c.name == sa.bindparam("name"))
_SEEN = sa.select(seen_samples.c.digest).where(
    seen_samples.c.digest.in_(sa.bindparam("digests", expanding=True))
)


@dataclass(frozen=True)
class DoorRow:
    """`gallery` is None once the gallery has been erased."""

    id: int
    name: str
    gallery_id: int
    gallery: str | None
    document: bytes
    created_at: int


def _place(kind: str, gallery_id: int, row_id: int, name: str) -> bytes:
    return f"{kind} gallery={gallery_id} row={row_id} name={name}".encode()


def _open(session: Session, kind: str, row: Row) -> bytes:
    return session.keys.documents.open(row.document, _place(kind, row.gallery_id, row.id, row.name))


def _door(session: Session, row: Row) -> DoorRow:
    return replace(DoorRow(**row._asdict()), document=_open(session, "door", row))


def find_unopened(session: Session, name: str) -> Row | None:
    return session.execute(_DOOR, {"name": name}).first()


def find(session: Session, name: str) -> DoorRow | None:
    row = find_unopened(session, name)
    return None if row is None else _door(session, row)


def ids(session: Session) -> dict[str, int]:
    return {row.name: row.id for row in session.execute(sa.select(doors.c.name, doors.c.id))}


def every_door(session: Session) -> list[DoorRow]:
    """A damaged one is reported and left out."""
    found = []
    for row in session.execute(_DOORS.order_by(doors.c.name)).all():
        try:
            found.append(_door(session, row))
        except DamagedDataError as error:
            report_damage(error)
    return found


def create(transaction: Transaction, name: str, gallery_id: int, document: bytes) -> None:
    door_id = transaction.new_id()
    sealed = transaction.keys.documents.seal(document, _place("door", gallery_id, door_id, name))
    transaction.insert(
        doors, id=door_id, name=name, gallery_id=gallery_id, document=sealed, created_at=transaction.now
    )


def set_document(transaction: Transaction, door: DoorRow, document: bytes) -> None:
    sealed = transaction.keys.documents.seal(document, _place("door", door.gallery_id, door.id, door.name))
    transaction.execute(doors.update().filter_by(id=door.id).values(document=sealed))


def delete(transaction: Transaction, door_id: int) -> None:
    transaction.execute(doors.delete().filter_by(id=door_id))


def schedule(session: Session, gallery_id: int, name: str) -> bytes | None:
    row = session.execute(_SCHEDULE, {"gallery": gallery_id, "name": name}).first()
    return None if row is None else _open(session, "schedule", row)


def every_schedule(session: Session, gallery_id: int) -> dict[str, bytes]:
    rows = session.execute(_SCHEDULES.order_by(schedules.c.name), {"gallery": gallery_id})
    return {row.name: _open(session, "schedule", row) for row in rows}


def set_schedule(transaction: Transaction, gallery_id: int, name: str, document: bytes) -> None:
    delete_schedule(transaction, gallery_id, name)
    row_id = transaction.new_id()
    sealed = transaction.keys.documents.seal(document, _place("schedule", gallery_id, row_id, name))
    transaction.insert(schedules, id=row_id, gallery_id=gallery_id, name=name, document=sealed)


def delete_schedule(transaction: Transaction, gallery_id: int, name: str) -> bool:
    return transaction.execute(schedules.delete().filter_by(gallery_id=gallery_id, name=name)).rowcount > 0


def note_samples(transaction: Transaction, digests: Collection[bytes]) -> bool:
    """Remember the samples, and tell whether any had been seen."""
    seen = set(transaction.execute(_SEEN, {"digests": list(digests)}).scalars())
    for digest in set(digests) - seen:
        transaction.insert(seen_samples, digest=digest, seen_at=transaction.now)
    return bool(seen)
