"""Gallery rows. Their documents are sealed, so that no change to the database can loosen a threshold."""

from dataclasses import dataclass

import sqlalchemy as sa

from biokeep.store.lookup import VALUES, Lookup
from biokeep.store.session import Row, Session, Transaction
from biokeep.store.tables import changes, galleries, subjects

_BY_NAME = Lookup(galleries.select().where(galleries.c.name.in_(VALUES)))


@dataclass(frozen=True)
class GalleryRow:
    id: int
    name: str
    document: bytes
    revision: int
    subjects: int
    created_at: int


def _place(gallery_id: int, name: str) -> bytes:
    return f"settings gallery={gallery_id} name={name}".encode()


def _open(session: Session, row: Row) -> GalleryRow:
    document = session.keys.documents.open(row.document, _place(row.id, row.name))
    return GalleryRow(row.id, row.name, document, row.revision, row.subjects, row.created_at)


def find(session: Session, name: str) -> GalleryRow | None:
    rows = session.look_up(_BY_NAME, [name])
    return _open(session, rows[0]) if rows else None


def names(session: Session) -> dict[int, str]:
    query = sa.select(galleries.c.id, galleries.c.name).where(galleries.c.name.is_not(None))
    return {row.id: row.name for row in session.execute(query.order_by(galleries.c.name))}


def create(transaction: Transaction, name: str, document: bytes) -> GalleryRow:
    row = GalleryRow(transaction.new_id(), name, document, 0, 0, transaction.now)
    sealed = transaction.keys.documents.seal(document, _place(row.id, name))
    transaction.insert(galleries, **vars(row) | {"document": sealed})
    return row


def set_document(transaction: Transaction, gallery_id: int, name: str, document: bytes) -> None:
    sealed = transaction.keys.documents.seal(document, _place(gallery_id, name))
    transaction.execute(galleries.update().where(galleries.c.id == gallery_id).values(document=sealed))


def withdraw(transaction: Transaction, gallery_id: int) -> None:
    """Make the gallery unreachable at once. Its subjects are then `abandoned`."""
    transaction.execute(
        galleries.update().where(galleries.c.id == gallery_id).values(name=None, document=None)
    )


def abandoned(session: Session, limit: int) -> list[int]:
    """Subjects of withdrawn galleries, which are still to be erased."""
    withdrawn = sa.select(galleries.c.id).where(galleries.c.name.is_(None), galleries.c.document.is_(None))
    query = sa.select(subjects.c.id).where(subjects.c.gallery_id.in_(withdrawn)).limit(limit)
    return list(session.execute(query).scalars())


def trim_withdrawn_feeds(transaction: Transaction, limit: int) -> int:
    withdrawn = sa.select(galleries.c.id).where(galleries.c.name.is_(None))
    doomed = changes.select().where(changes.c.gallery_id.in_(withdrawn)).limit(limit)
    return transaction.execute(changes.delete().where(sa.tuple_(*changes.c).in_(doomed))).rowcount
