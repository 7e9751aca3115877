"""Deleting the rows that are kept only for a while."""

from functools import partial
from typing import Any

import sqlalchemy as sa

from biokeep import clock
from biokeep.store import jobs, learned, replies, tables
from biokeep.store.session import Transaction
from biokeep.store.store import Store

_KEPT_MS = {
    tables.replies.c.created_at: replies.KEPT_MS,
    tables.adaptation.offered.c.created_at: learned.REPLAY_MEMORY_MS,
    tables.adaptation.jobs.c.updated_at: jobs.KEPT_MS,
}


def forget_expired(store: Store) -> None:
    for moment, kept_ms in _KEPT_MS.items():
        (key,) = moment.table.primary_key
        expired = sa.select(key).where(moment < clock.now_ms() - kept_ms)
        with store.read() as session:
            any_expired = session.execute(expired.limit(1)).first()
        if any_expired:
            sum(store.in_batches(partial(_delete_some, key, expired)))


def _delete_some(key: sa.Column[Any], expired: sa.Select[Any], transaction: Transaction, size: int) -> int:
    return transaction.execute(key.table.delete().where(key.in_(expired.limit(size)))).rowcount
