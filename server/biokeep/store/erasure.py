"""Erasure. Ciphertexts are emptied in place (`tables` says why); the rows that point to them are deleted."""

from collections.abc import Collection

import sqlalchemy as sa

from biokeep.store import learned
from biokeep.store.session import Transaction
from biokeep.store.tables import ciphertexts, encounters, replies, samples, sources, subjects, templates


def erase_templates(transaction: Transaction, which: sa.ColumnElement[bool]) -> int:
    gone = transaction.execute(
        templates.delete().where(which).returning(templates.c.id, templates.c.gallery_id)
    ).all()
    for key, gallery_id in gone:
        transaction.revise(gallery_id, [key])
    _empty(transaction, ciphertexts, [row.id for row in gone])
    return len(gone)


def erase_samples(transaction: Transaction, sample_ids: Collection[int]) -> None:
    """What was learned from a sample goes with it, and an encounter goes with its last sample."""
    sample_ids = {*sample_ids, *learned.children_of(transaction, sample_ids)}
    erase_templates(transaction, templates.c.sample_id.in_(sample_ids))
    _empty(transaction, sources, sample_ids)
    deleted = samples.delete().where(samples.c.id.in_(sample_ids)).returning(samples.c.encounter_id)
    touched = set(transaction.execute(deleted).scalars())
    in_use = sa.exists().where(samples.c.encounter_id == encounters.c.id)
    transaction.execute(encounters.delete().where(encounters.c.id.in_(touched), ~in_use))


def erase_subjects(transaction: Transaction, subject_ids: Collection[int]) -> None:
    theirs = sa.select(samples.c.id).where(samples.c.subject_id.in_(subject_ids))
    erase_samples(transaction, transaction.execute(theirs).scalars().all())
    transaction.execute(encounters.delete().where(encounters.c.subject_id.in_(subject_ids)))
    # The row stays, so that a late retry cannot enrol the person again.
    transaction.execute(
        replies.update().where(replies.c.subject_id.in_(subject_ids)).values(subject_id=None, sealed=None)
    )
    deleted = subjects.delete().where(subjects.c.id.in_(subject_ids))
    gone = transaction.execute(
        deleted.returning(subjects.c.id, subjects.c.profile_id, subjects.c.gallery_id)
    ).all()
    for row in gone:
        transaction.revise(row.gallery_id, joined=-1)
    _empty(transaction, ciphertexts, [row_id for row in gone for row_id in (row.id, row.profile_id)])


def erase_replaced(transaction: Transaction, gallery_id: int, previous: str, engine: str, limit: int) -> int:
    """Erase up to `limit` templates of `previous` whose samples have one of `engine`."""
    old, new = templates.alias("old"), templates.alias("new")
    replaced = sa.exists().where(new.c.sample_id == old.c.sample_id, new.c.engine == engine)
    some = sa.select(old.c.id).where(old.c.gallery_id == gallery_id, old.c.engine == previous, replaced)
    return erase_templates(transaction, templates.c.id.in_(some.limit(limit)))


def _empty(transaction: Transaction, table: sa.Table, ids: Collection[int]) -> None:
    if ids:
        emptied = table.update().where(table.c.id == sa.bindparam("row")).values(sealed=None)
        transaction.execute(emptied, [{"row": row_id} for row_id in ids])
        transaction.erased = True
