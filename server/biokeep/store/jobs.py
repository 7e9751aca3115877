"""Jobs, the lines of their reports, and the marks that let an import resume."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from biokeep import clock
from biokeep.store import subjects
from biokeep.store.session import Row, Session, Transaction
from biokeep.store.subjects import Subject
from biokeep.store.tables.adaptation import imported, job_failures, jobs

KEPT_MS = clock.DAY_MS


def create(transaction: Transaction, gallery_id: int, kind: str, document: str) -> int:
    job_id, now = transaction.new_id(), transaction.now
    transaction.insert(
        jobs, id=job_id, gallery_id=gallery_id, kind=kind, document=document, created_at=now, updated_at=now
    )
    return job_id


def update(transaction: Transaction, job_id: int, document: str) -> bool:
    """False if the job has been deleted."""
    change = jobs.update().filter_by(id=job_id).values(document=document, updated_at=transaction.now)
    return transaction.execute(change).rowcount > 0


def by_id(session: Session, job_id: int) -> Row | None:
    return session.execute(jobs.select().filter_by(id=job_id)).first()


def newest_first(session: Session) -> Sequence[Row]:
    return session.execute(jobs.select().order_by(jobs.c.id.desc()).limit(1000)).all()


def delete(transaction: Transaction, **which: int) -> None:
    transaction.execute(jobs.delete().filter_by(**which))
    transaction.erased = True


def add_failure(transaction: Transaction, job_id: int, about: Subject | None, line: dict[str, Any]) -> None:
    row_id = transaction.new_id()
    sealed = (about.key if about else transaction.keys.documents).seal(
        json.dumps(line).encode(), _place(row_id)
    )
    transaction.insert(
        job_failures, id=row_id, job_id=job_id, subject_id=about.id if about else None, sealed=sealed
    )


def failures(session: Session, job_id: int) -> Iterator[dict[str, Any]]:
    rows = session.execute(job_failures.select().filter_by(job_id=job_id).order_by(job_failures.c.id)).all()
    owners = subjects.by_ids(session, {row.subject_id for row in rows if row.subject_id})
    for row in rows:
        if row.subject_id is None or row.subject_id in owners:
            key = owners[row.subject_id].key if row.subject_id else session.keys.documents
            yield json.loads(key.open(row.sealed, _place(row.id)))


def already_imported(session: Session, digests: Collection[bytes]) -> set[bytes]:
    return set(session.execute(sa.select(imported.c.digest).where(imported.c.digest.in_(digests))).scalars())


def mark_imported(transaction: Transaction, digest: bytes, sample_id: int) -> None:
    transaction.insert(imported, digest=digest, sample_id=sample_id)


def _place(row_id: int) -> bytes:
    return b"job failure row=%d" % row_id
