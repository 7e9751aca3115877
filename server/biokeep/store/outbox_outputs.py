"""Outputs: their sealed settings, and which process has each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Row, Session, Transaction, report_damage
from biokeep.store.tables.doors import outputs

_ALL = outputs.select().order_by(outputs.c.name)


@dataclass(frozen=True)
class OutputRow:
    id: int
    name: str
    document: bytes = field(repr=False)
    enabled: bool
    created_at: int
    owner: str | None
    owned_until: int
    status: str


def _place(output_id: int, name: str) -> bytes:
    return f"output row={output_id} name={name}".encode()


def _open(session: Session, row: Row) -> OutputRow:
    document = session.keys.documents.open(row.document, _place(row.id, row.name))
    return replace(OutputRow(**row._asdict()), document=document)


def find(session: Session, name: str) -> OutputRow | None:
    row = session.execute(_ALL.filter_by(name=name)).first()
    return None if row is None else _open(session, row)


def every_output(session: Session) -> list[OutputRow]:
    """A damaged one is reported and left out."""
    found = []
    for row in session.execute(_ALL).all():
        try:
            found.append(_open(session, row))
        except DamagedDataError as error:
            report_damage(error)
    return found


def create(transaction: Transaction, name: str, document: bytes, *, enabled: bool) -> None:
    output_id = transaction.new_id()
    transaction.insert(
        outputs,
        id=output_id,
        name=name,
        document=transaction.keys.documents.seal(document, _place(output_id, name)),
        enabled=enabled,
        created_at=transaction.now,
        owned_until=0,
        status="",
    )


def save(transaction: Transaction, output: OutputRow, document: bytes, *, enabled: bool) -> None:
    sealed = transaction.keys.documents.seal(document, _place(output.id, output.name))
    transaction.execute(
        outputs.update().filter_by(id=output.id).values(document=sealed, enabled=enabled, status="")
    )


def disable(transaction: Transaction, output_id: int, why: str) -> None:
    transaction.execute(outputs.update().filter_by(id=output_id).values(enabled=False, status=why))


def delete(transaction: Transaction, name: str) -> int | None:
    return transaction.execute(outputs.delete().filter_by(name=name).returning(outputs.c.id)).scalar()


def claim(transaction: Transaction, owner: str, statuses: Mapping[int, str], for_ms: int) -> set[int]:
    """Take or keep those of the outputs that no other process has, and store how each is doing."""
    free = sa.or_(outputs.c.owner == owner, outputs.c.owned_until < transaction.now)
    taking = outputs.update().where(outputs.c.id.in_(statuses), outputs.c.enabled, free)
    status = sa.case(dict(statuses), value=outputs.c.id)
    taken = taking.values(owner=owner, owned_until=transaction.now + for_ms, status=status)
    return set(transaction.execute(taken.returning(outputs.c.id)).scalars())


def release(transaction: Transaction, owner: str) -> None:
    transaction.execute(outputs.update().filter_by(owner=owner).values(owner=None, owned_until=0))
