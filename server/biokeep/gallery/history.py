"""Reading the audit log."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from biokeep import clock
from biokeep.errors import InvalidError
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service, gallery_in, subject_in
from biokeep.gallery.values import GalleryName, Label, Model, Moment, Paging, SubjectName
from biokeep.store import audit
from biokeep.store.audit import Action
from biokeep.store.session import Row, Session

Checkpoint = Annotated[str, Field(pattern=r"^[0-9]{1,18}:([0-9a-f]{64})?$")]


class Filter(Model):
    gallery: GalleryName | None = None
    subject: SubjectName | None = None
    """Needs `gallery`. An erased subject's entries can no longer be found by name."""
    action: Action | None = None
    actor: Label | None = None
    """An API key's id."""
    since: Moment | None = None
    until: Moment | None = None


class Query(Filter, Paging):
    order: Literal["oldest", "newest"] = "oldest"


class Entry(Model):
    seq: int
    at: datetime
    action: str
    actor: str
    gallery_id: int | None
    subject_id: int | None
    details: dict[str, JsonValue]
    mac: str

    @classmethod
    def of(cls, row: Row) -> "Entry":
        readable = {"at": clock.to_datetime(row.at), "details": json.loads(row.details), "mac": row.mac.hex()}
        return cls(**row._asdict() | readable)


class EntryPage(Model):
    entries: list[Entry]
    next: int | None


class VerifyQuery(Model):
    checkpoint: Checkpoint | None = None
    """From an earlier verification, to show that nothing has been cut off since."""


class Verdict(Model):
    intact: bool
    entries: int
    checkpoint: str
    problems: list[str]


def page(service: Service, caller: Caller, query: Query) -> EntryPage:
    with service.store.read() as session:
        filters = _filters(session, caller, query)
        rows = audit.entries(
            session, query.after, limit=query.limit + 1, newest_first=query.order == "newest", **filters
        )
    service.log(caller, Action.AUDIT_READ, filters["gallery_id"], filters["subject_id"])
    entries = [Entry.of(row) for row in rows[: query.limit]]
    return EntryPage(entries=entries, next=query.next([row.seq for row in rows]))


def export(service: Service, caller: Caller, chosen: Filter) -> Iterator[Entry]:
    with service.store.read() as session:
        filters = _filters(session, caller, chosen)
    service.log(caller, Action.AUDIT_READ, filters["gallery_id"], filters["subject_id"])

    def entries() -> Iterator[Entry]:
        with service.store.read() as session:
            yield from map(Entry.of, audit.every_entry(session, **filters))

    return entries()


def verify(service: Service, caller: Caller, query: VerifyQuery) -> Verdict:
    caller.require_all_galleries()
    verdict = audit.verify(service.store, query.checkpoint)
    return Verdict(intact=not verdict.problems, **vars(verdict))


def _filters(session: Session, caller: Caller, chosen: Filter) -> dict[str, Any]:
    gallery = gallery_in(session, caller, chosen.gallery) if chosen.gallery else None
    if gallery is None:
        caller.require_all_galleries()
        if chosen.subject:
            raise InvalidError("invalid_request", "subject: needs `gallery` too")
    return {
        "gallery_id": gallery.id if gallery else None,
        "subject_id": subject_in(session, gallery, chosen.subject).id if gallery and chosen.subject else None,
        "action": chosen.action.value if chosen.action else None,
        "actor": chosen.actor,
        "since": clock.to_ms(chosen.since) if chosen.since else None,
        "until": clock.to_ms(chosen.until) if chosen.until else None,
    }
