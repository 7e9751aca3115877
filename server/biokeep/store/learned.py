"""The origin and the use of learned samples."""

from collections.abc import Collection

import sqlalchemy as sa

from biokeep import clock
from biokeep.store.session import Row, Session, Transaction
from biokeep.store.subjects import Subject
from biokeep.store.tables import subjects
from biokeep.store.tables.adaptation import learned, offered

REPLAY_MEMORY_MS = 90 * clock.DAY_MS


def add(
    transaction: Transaction,
    subject: Subject,
    sample_id: int,
    parent_id: int,
    score: float,
    vouched: bool,
    actor: str,
) -> None:
    origin = {"parent_id": parent_id, "score": score, "vouched": vouched, "actor": actor}
    transaction.insert(
        learned, sample_id=sample_id, subject_id=subject.id, **origin, wins=0, last_win_at=transaction.now
    )


def of_subject(session: Session, subject_id: int) -> dict[int, Row]:
    return {row.sample_id: row for row in session.execute(learned.select().filter_by(subject_id=subject_id))}


def children_of(session: Session, sample_ids: Collection[int]) -> list[int]:
    return list(
        session.execute(sa.select(learned.c.sample_id).where(learned.c.parent_id.in_(sample_ids))).scalars()
    )


def learners_after(session: Session, gallery_id: int, after: int, limit: int) -> list[int]:
    """A page of the subjects who have learned samples."""
    query = sa.select(learned.c.subject_id).distinct().join(subjects)
    query = query.where(subjects.c.gallery_id == gallery_id, learned.c.subject_id > after)
    return list(session.execute(query.order_by(learned.c.subject_id).limit(limit)).scalars())


def count_win(transaction: Transaction, sample_id: int) -> None:
    transaction.execute(
        learned.update()
        .filter_by(sample_id=sample_id)
        .values(wins=learned.c.wins + 1, last_win_at=transaction.now)
    )


def is_first_offer(transaction: Transaction, subject: Subject, dumped: bytes) -> bool:
    """False for a template that the subject has been offered before."""
    digest = transaction.keys.lookup("offered", subject.id, dumped.hex())
    if transaction.execute(offered.select().filter_by(digest=digest)).first():
        return False
    transaction.insert(offered, digest=digest, subject_id=subject.id, created_at=transaction.now)
    return True
