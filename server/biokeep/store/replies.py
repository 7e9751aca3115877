"""Answers kept for a day, so that a retried request gets the first one."""

import hmac
from dataclasses import dataclass

import sqlalchemy as sa

from biokeep import clock
from biokeep.errors import ConflictError, InvalidError
from biokeep.store import subjects
from biokeep.store.session import Session, Transaction
from biokeep.store.subjects import Subject
from biokeep.store.tables import replies

KEPT_MS = clock.DAY_MS
_BY_DIGEST = replies.select().where(replies.c.digest == sa.bindparam("digest"))


@dataclass(frozen=True)
class Attempt:
    """`digest` stands for the caller and its Idempotency-Key, `request` for what it asked."""

    digest: bytes
    request: bytes


def _place(attempt: Attempt) -> bytes:
    return b"reply " + attempt.digest.hex().encode()


def recall(session: Session, attempt: Attempt) -> bytes | None:
    row = session.execute(_BY_DIGEST, {"digest": attempt.digest}).first()
    if row is None:
        return None
    owner = subjects.by_ids(session, [row.subject_id]).get(row.subject_id) if row.subject_id else None
    if row.sealed is None or (row.subject_id and owner is None):
        raise ConflictError("answer_erased", "this request was carried out, and its subject was erased later")
    plain = (owner.key if owner else session.keys.documents).open(row.sealed, _place(attempt))
    if not hmac.compare_digest(plain[: len(attempt.request)], attempt.request):
        raise InvalidError("idempotency_key_reused", "this Idempotency-Key was used for another request")
    return plain[len(attempt.request) :]


def remember(transaction: Transaction, attempt: Attempt, answer: bytes, owner: Subject | None) -> None:
    """An answer about a subject is sealed with that subject's key, and erased with it."""
    sealed = None
    if owner is None or subjects.by_ids(transaction, [owner.id]):
        sealed = (owner.key if owner else transaction.keys.documents).seal(
            attempt.request + answer, _place(attempt)
        )
    subject_id = owner.id if owner and sealed else None
    transaction.insert(
        replies, digest=attempt.digest, subject_id=subject_id, sealed=sealed, created_at=transaction.now
    )
