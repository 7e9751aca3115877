"""Events, written with their decision, and the delivery of each to each output."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from biokeep.store import subjects
from biokeep.store.errors import DamagedDataError
from biokeep.store.sealing import place
from biokeep.store.session import Row, Session, Transaction, report_damage
from biokeep.store.subjects import Subject
from biokeep.store.tables.doors import deliveries, events

_EVENT = events.select().where(events.c.id == sa.bindparam("id"))
_OPENING = deliveries.select().where(
    deliveries.c.opens_until > sa.bindparam("now"),
    deliveries.c.attempts == 0,
    deliveries.c.due_at.is_not(None),
)
_DUE = (
    deliveries.select()
    .where(
        deliveries.c.output_id == sa.bindparam("output"),
        deliveries.c.due_at <= sa.bindparam("now"),
        deliveries.c.event_id.not_in(sa.bindparam("busy", expanding=True)),
    )
    .order_by(deliveries.c.due_at, deliveries.c.event_id)
    .limit(1)
)
_UPDATE = deliveries.update().where(
    deliveries.c.output_id == sa.bindparam("output"), deliveries.c.event_id == sa.bindparam("event")
)


class State(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    EXPIRED = "expired"


@dataclass(frozen=True)
class StoredEvent:
    id: int
    at: int
    subject: str | None = field(repr=False)
    document: bytes = field(repr=False)


def _place(gallery_id: int, subject_id: int | None, event_id: int, at: int) -> bytes:
    """With the time, so that no change to the database makes an old grant fresh."""
    return place(f"event at={at}", gallery_id, subject_id or 0, event_id)


def add_event(
    transaction: Transaction, gallery_id: int, door_id: int, subject: Subject | None, document: bytes
) -> int:
    event_id, subject_id, now = transaction.new_id(), subject.id if subject else None, transaction.now
    key = subject.key if subject else transaction.keys.documents
    sealed = key.seal(document, _place(gallery_id, subject_id, event_id, now))
    transaction.insert(
        events,
        id=event_id,
        gallery_id=gallery_id,
        door_id=door_id,
        subject_id=subject_id,
        at=now,
        sealed=sealed,
    )
    return event_id


def opened(session: Session, rows: Sequence[Row]) -> list[StoredEvent]:
    """Leaves out those that are damaged, or whose subject has just been erased."""
    owners = subjects.by_ids(session, {row.subject_id for row in rows if row.subject_id})
    found = []
    for row in rows:
        owner = owners.get(row.subject_id)
        if owner or row.subject_id is None:
            key = owner.key if owner else session.keys.documents
            try:
                document = key.open(row.sealed, _place(row.gallery_id, row.subject_id, row.id, row.at))
                found.append(StoredEvent(row.id, row.at, owner.name if owner else None, document))
            except DamagedDataError as error:
                report_damage(error)
    return found


def event(session: Session, event_id: int) -> StoredEvent | None:
    return next(iter(opened(session, session.execute(_EVENT, {"id": event_id}).all())), None)


def event_rows(
    session: Session,
    after: int,
    limit: int,
    gallery_ids: Collection[int] | None,
    door_id: int | None,
    *,
    newest_first: bool = False,
) -> Sequence[Row]:
    """Ids are given out under the write lock, so a reader that follows them misses nothing."""
    query = events.select().order_by(events.c.id.desc() if newest_first else events.c.id).limit(limit)
    if after:
        query = query.where(events.c.id < after if newest_first else events.c.id > after)
    if gallery_ids is not None:
        query = query.where(events.c.gallery_id.in_(gallery_ids))
    if door_id is not None:
        query = query.filter_by(door_id=door_id)
    return session.execute(query).all()


def last_event_id(session: Session) -> int:
    return session.execute(sa.select(sa.func.max(events.c.id))).scalar() or 0


def events_before(session: Session, moment: int, limit: int) -> list[int]:
    return list(session.execute(sa.select(events.c.id).where(events.c.at < moment).limit(limit)).scalars())


def forget_before(moment: int, transaction: Transaction, limit: int) -> int:
    old = events_before(transaction, moment, limit)
    return transaction.execute(events.delete().where(events.c.id.in_(old))).rowcount


def enqueue(
    transaction: Transaction,
    output_id: int,
    event_id: int,
    event_type: str,
    opens_until: int,
    expires_at: int,
) -> None:
    transaction.insert(
        deliveries,
        output_id=output_id,
        event_id=event_id,
        type=event_type,
        state=State.PENDING.value,
        attempts=0,
        detail="",
        opens_until=opens_until,
        due_at=max(transaction.now, opens_until),
        expires_at=expires_at,
        updated_at=transaction.now,
    )


def opening(session: Session, now: int) -> Sequence[Row]:
    """The deliveries that can still open a door."""
    return session.execute(_OPENING, {"now": now}).all()


def next_due(session: Session, output_id: int, now: int, busy: Collection[int]) -> Row | None:
    return session.execute(_DUE, {"output": output_id, "now": now, "busy": list(busy)}).first()


def note(transaction: Transaction, delivery: Row, state: State, due_at: int | None, **facts: object) -> None:
    which = {"output": delivery.output_id, "event": delivery.event_id}
    transaction.execute(
        _UPDATE, which | facts | {"state": state.value, "due_at": due_at, "updated_at": transaction.now}
    )


def log(session: Session, output_id: int, before: int, limit: int) -> Sequence[Row]:
    query = deliveries.select().filter_by(output_id=output_id).order_by(deliveries.c.event_id.desc())
    return session.execute(
        (query.where(deliveries.c.event_id < before) if before else query).limit(limit)
    ).all()


def cancel_pending(transaction: Transaction, why: str) -> None:
    pending = deliveries.update().where(deliveries.c.due_at.is_not(None))
    transaction.execute(pending.values(state=State.EXPIRED.value, due_at=None, detail=why))
