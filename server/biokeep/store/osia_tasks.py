"""Results that wait to be sent to an OSIA callback."""

import hashlib
import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from biokeep import clock
from biokeep.store import subjects, tables
from biokeep.store.sealing import Sealer, new_key
from biokeep.store.session import Session, Transaction
from biokeep.store.subjects import Subject
from biokeep.store.tables.osia import shares, tasks

KEPT_MS = clock.DAY_MS
KEPT_AFTER_DELIVERY_MS = 3_600_000


class Status(StrEnum):
    SCHEDULED = "RESPONSE_SCHEDULED"
    RETRY = "RESPONSE_RETRY"
    ERROR = "RESPONSE_ERROR"
    COMPLETED = "COMPLETED"


@dataclass(frozen=True)
class Mention:
    """Something that a result tells of."""

    subject: Subject
    encounter_id: int | None = None
    sample_id: int | None = None


@dataclass(frozen=True)
class Message:
    """`body` is None once something that it told of has been erased."""

    url: str = field(repr=False)
    media_type: str
    body: bytes | None = field(repr=False)


def new_id() -> str:
    return str(uuid.uuid4())


def add(
    transaction: Transaction, task_id: str, actor: str, message: Message, mentions: Sequence[Mention]
) -> None:
    parts = [new_key() for _ in range(len(mentions) + 1)]
    envelope = json.dumps([message.url, message.media_type, parts[-1].hex(), len(mentions)]).encode()
    transaction.insert(
        tasks,
        id=task_id,
        actor=actor,
        status=Status.SCHEDULED.value,
        attempts=0,
        due_at=transaction.now,
        expires_at=transaction.now + KEPT_MS,
        envelope=transaction.keys.documents.seal(envelope, _place(task_id)),
        result=_sealer(parts).seal(message.body or b"", _place(task_id)),
    )
    if _all_exist(transaction, mentions):
        for number, mention in enumerate(mentions):
            transaction.insert(
                shares,
                task_id=task_id,
                number=number,
                subject_id=mention.subject.id,
                encounter_id=mention.encounter_id,
                sample_id=mention.sample_id,
                sealed=mention.subject.seal(f"share task={task_id}", number, parts[number]),
            )


def message(session: Session, task_id: str) -> Message | None:
    row = session.execute(tasks.select().filter_by(id=task_id)).first()
    if row is None:
        return None
    url, media_type, last, count = json.loads(session.keys.documents.open(row.envelope, _place(task_id)))
    held = session.execute(shares.select().filter_by(task_id=task_id).order_by(shares.c.number)).all()
    owners = subjects.by_ids(session, {share.subject_id for share in held})
    parts = [
        owners[share.subject_id].open(f"share task={task_id}", share.number, share.sealed)
        for share in held
        if share.subject_id in owners
    ]
    if len(parts) < count:
        return Message(url, media_type, None)
    return Message(url, media_type, _sealer([*parts, bytes.fromhex(last)]).open(row.result, _place(task_id)))


def status(session: Session, task_id: str, actor: str) -> Status | None:
    """Only whoever started a task finds it."""
    found = session.execute(sa.select(tasks.c.status).filter_by(id=task_id, actor=actor)).scalar()
    return Status(found) if found else None


def due(session: Session, limit: int) -> list[str]:
    """First tries come before retries, so that a dead receiver does not hold up the others."""
    query = sa.select(tasks.c.id).where(tasks.c.due_at <= clock.now_ms())
    return list(session.execute(query.order_by(tasks.c.attempts, tasks.c.due_at).limit(limit)).scalars())


def claim(transaction: Transaction, limit: int, lease_ms: int) -> dict[str, int]:
    """Keep due tasks from other servers for a while. Returns which attempt this is for each."""
    claimed = tasks.update().where(tasks.c.id.in_(due(transaction, limit)))
    claimed = claimed.values(due_at=transaction.now + lease_ms, attempts=tasks.c.attempts + 1)
    return {
        row.id: row.attempts for row in transaction.execute(claimed.returning(tasks.c.id, tasks.c.attempts))
    }


def settle(transaction: Transaction, task_id: str, attempt: int, state: Status, wait_ms: int | None) -> None:
    """Has no effect if the task was scheduled again during the attempt."""
    values = {"status": state.value, "due_at": None if wait_ms is None else transaction.now + wait_ms}
    if state is Status.COMPLETED:
        values["expires_at"] = transaction.now + KEPT_AFTER_DELIVERY_MS
    transaction.execute(tasks.update().filter_by(id=task_id, attempts=attempt).values(values))


def schedule_again(transaction: Transaction, task_id: str) -> None:
    fresh = {"status": Status.SCHEDULED.value, "attempts": 0, "due_at": transaction.now}
    transaction.execute(tasks.update().filter_by(id=task_id).values(fresh))


def expired(session: Session, limit: int) -> list[str]:
    query = sa.select(tasks.c.id).where(tasks.c.expires_at < clock.now_ms())
    return list(session.execute(query.limit(limit)).scalars())


def forget_expired(transaction: Transaction, limit: int) -> int:
    return transaction.execute(tasks.delete().where(tasks.c.id.in_(expired(transaction, limit)))).rowcount


def _place(task_id: str) -> bytes:
    return f"osia task {task_id}".encode()


def _sealer(parts: list[bytes]) -> Sealer:
    return Sealer(hashlib.sha256(b"".join(parts)).digest())


def _all_exist(session: Session, mentions: Sequence[Mention]) -> bool:
    mentioned = {
        tables.subjects: {each.subject.id for each in mentions},
        tables.encounters: {each.encounter_id for each in mentions if each.encounter_id},
        tables.samples: {each.sample_id for each in mentions if each.sample_id},
    }
    return all(
        session.execute(sa.select(sa.func.count()).where(table.c.id.in_(ids))).scalar() == len(ids)
        for table, ids in mentioned.items()
        if ids
    )
