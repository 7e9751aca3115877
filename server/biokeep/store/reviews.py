"""Pairs of subjects who may be one person."""

from collections.abc import Sequence

from biokeep.store.session import Row, Session, Transaction
from biokeep.store.tables.adaptation import reviews


def raise_pair(transaction: Transaction, gallery_id: int, first: int, second: int, score: float) -> bool:
    """False if the pair has been dismissed."""
    pair = {"subject_id": max(first, second), "other_id": min(first, second)}
    known = transaction.execute(reviews.select().filter_by(**pair)).first()
    if known is None:
        facts = {"gallery_id": gallery_id, "score": score, "dismissed": False, "created_at": transaction.now}
        transaction.insert(reviews, id=transaction.new_id(), **pair, **facts)
    return known is None or not known.dismissed


def open_after(session: Session, gallery_id: int, after: int, limit: int) -> Sequence[Row]:
    query = reviews.select().filter_by(gallery_id=gallery_id, dismissed=False).where(reviews.c.id > after)
    return session.execute(query.order_by(reviews.c.id).limit(limit)).all()


def dismiss(transaction: Transaction, gallery_id: int, review_id: int) -> Row | None:
    change = reviews.update().filter_by(gallery_id=gallery_id, id=review_id).values(dismissed=True)
    return transaction.execute(change.returning(reviews)).first()
