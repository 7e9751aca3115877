"""Opens every ciphertext, to find damage before a door does."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from biokeep.errors import ConflictError
from biokeep.store import (
    doors,
    galleries,
    jobs,
    osia_encounters,
    osia_tasks,
    outbox,
    outbox_outputs,
    replies,
    samples,
    subjects,
    tables,
)
from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Session

_PAGE = 500


def damage(session: Session) -> list[str]:
    """One line for each row that fails its check. Only its browser can open a console session."""
    return [*_damaged_galleries(session), *_damaged_documents(session), *_damaged_events(session)]


def _damaged_galleries(session: Session) -> Iterator[str]:
    for gallery_id, name in galleries.names(session).items():
        ids = [0]
        while ids := subjects.ids_after(session, gallery_id, ids[-1], _PAGE):
            yield from (f"gallery {name}: {problem}" for problem in _damage_among(session, ids))
    orphans = sa.select(tables.samples.c.id).where(
        ~sa.exists().where(tables.templates.c.sample_id == tables.samples.c.id)
    )
    yield from (f"template {sample_id} has no data" for sample_id in session.execute(orphans).scalars())


def _damaged_documents(session: Session) -> Iterator[str]:
    schedules = tables.doors.schedules.c
    # What to say, the function that opens one, and the columns that are its arguments.
    kinds: list[tuple[str, Callable[..., object], list[sa.Column[Any]]]] = [
        ("gallery {}: its settings are damaged", galleries.find, [tables.galleries.c.name]),
        ("door {} is damaged", doors.find, [tables.doors.doors.c.name]),
        ("schedule {1} is damaged", doors.schedule, [schedules.gallery_id, schedules.name]),
        ("output {} is damaged", outbox_outputs.find, [tables.doors.outputs.c.name]),
        ("OSIA task {} is damaged", osia_tasks.message, [tables.osia.tasks.c.id]),
        ("the report of job {} is damaged", _report, [tables.adaptation.jobs.c.id]),
        ("an answer that was kept for a retry is damaged", _reply, [tables.replies.c.digest]),
    ]
    for problem, open_one, columns in kinds:
        for row in session.execute(sa.select(*columns).where(columns[0].is_not(None))).all():
            try:
                open_one(session, *row)
            except DamagedDataError:
                yield problem.format(*row)


def _report(session: Session, job_id: int) -> object:
    return list(jobs.failures(session, job_id))


def _reply(session: Session, digest: bytes) -> None:
    # One whose subject is erased holds nothing.
    with suppress(ConflictError):
        replies.recall(session, replies.Attempt(digest, b""))


def _damaged_events(session: Session) -> Iterator[str]:
    after = 0
    while rows := outbox.event_rows(session, after, _PAGE, None, None):
        sound = {event.id for event in outbox.opened(session, rows)}
        yield from (f"event {row.id} is damaged" for row in rows if row.id not in sound)
        after = rows[-1].id


def _damage_among(session: Session, ids: list[int]) -> list[str]:
    owners = subjects.by_ids(session, ids)
    found = [f"the key or profile of subject row {row} is damaged" for row in ids if row not in owners]
    sample_ids = defaultdict(list)
    for template in samples.templates_of(session, owners):
        owner = owners[template.subject_id]
        sample_ids[owner.id].append(template.sample_id)
        if template.dumped is None:
            found.append(f"template {template.sample_id} of subject {owner.name!r} is damaged")
        try:
            samples.source_of(session, owner, template.sample_id)
        except DamagedDataError:
            found.append(f"the sample of template {template.sample_id} of subject {owner.name!r} is damaged")
    for owner in owners.values():
        try:
            osia_encounters.of_subjects(session, {owner.id: owner})
            osia_encounters.sample_descriptions(session, owner, sample_ids[owner.id])
        except DamagedDataError:
            found.append(f"the OSIA data of subject {owner.name!r} is damaged")
    return found
