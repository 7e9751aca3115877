"""Writing events to the outbox, listing them, and following them live."""

from collections.abc import Iterator, Mapping
from typing import Literal

from biokeep import clock
from biokeep.access.doors import Door, door_in
from biokeep.access.event import OPENS_FOR_MS, Event, Facts, told
from biokeep.access.output_settings import OutputSettings
from biokeep.access.reasons import Reason
from biokeep.access.signals import bell
from biokeep.gallery.callers import Caller
from biokeep.gallery.cards import Card
from biokeep.gallery.service import Service, gallery_in
from biokeep.gallery.values import GalleryName, Model, Name, Paging, RowId
from biokeep.store import galleries, outbox
from biokeep.store.audit import Action
from biokeep.store.session import Session, Transaction
from biokeep.store.subjects import Subject

RETRIED_FOR_MS = clock.DAY_MS
KEPT_MS = 30 * clock.DAY_MS
_STREAM_PAGE = 200
_STREAM_POLL_S = 0.1


class EventFilter(Model):
    gallery: GalleryName | None = None
    door: Name | None = None


class EventQuery(EventFilter, Paging):
    order: Literal["oldest", "newest"] = "oldest"


class StreamQuery(EventFilter):
    after: RowId | None = None
    """The id of the last event that was seen. Left out, the stream starts now."""


class EventPage(Model):
    events: list[Event]
    """A grant is listed as `access.logged`."""
    next: int | None


def record(
    transaction: Transaction,
    door: Door,
    subject: Subject | None,
    reason: Reason,
    card: Card | None,
    outputs: Mapping[int, OutputSettings],
) -> int:
    facts = Facts(door=door.name, gallery=door.gallery, reason=reason, card=card)
    event_id = outbox.add_event(
        transaction, door.gallery_id, door.id, subject, facts.model_dump_json().encode()
    )
    stale_at, given_up_at = transaction.now + OPENS_FOR_MS, transaction.now + RETRIED_FOR_MS
    lasting = "access.logged" if reason == "granted" else "access.denied"
    for output_id, settings in outputs.items():
        if reason == "granted" and "access.granted" in settings.types:
            expires_at = given_up_at if lasting in settings.types else stale_at
            outbox.enqueue(transaction, output_id, event_id, "access.granted", stale_at, expires_at)
        elif lasting in settings.types:
            outbox.enqueue(transaction, output_id, event_id, lasting, 0, given_up_at)
    return event_id


def page(service: Service, caller: Caller, query: EventQuery) -> EventPage:
    with service.store.read() as session:
        gallery_ids, door_id = _scope(session, caller, query)
        rows = outbox.event_rows(
            session, query.after, query.limit + 1, gallery_ids, door_id, newest_first=query.order == "newest"
        )
        found = [told(stored, live=False) for stored in outbox.opened(session, rows[: query.limit])]
    service.log(caller, Action.EVENTS_READ, count=len(found))
    return EventPage(events=found, next=query.next([row.id for row in rows]))


class Follower:
    """One reader's place among the events."""

    def __init__(self, service: Service, caller: Caller, query: StreamQuery) -> None:
        self._service = service
        with service.store.read() as session:
            self._gallery_ids, self._door_id = _scope(session, caller, query)
            last = outbox.last_event_id(session)
        self.after = last if query.after is None else min(query.after, last)
        service.log(caller, Action.EVENTS_READ, stream=True)

    def poll(self) -> Iterator[Event]:
        """What is new, or nothing after a short wait. A grant's age is judged as it is handed over."""
        heard = bell.rings
        with self._service.store.read() as session:
            rows = outbox.event_rows(session, self.after, _STREAM_PAGE, self._gallery_ids, self._door_id)
            found = outbox.opened(session, rows)
        if rows:
            self.after = rows[-1].id
        else:
            bell.wait(heard, _STREAM_POLL_S)
        return (told(stored, live=True) for stored in found)


def _scope(session: Session, caller: Caller, asked: EventFilter) -> tuple[list[int] | None, int | None]:
    door_id = door_in(session, caller, asked.door).id if asked.door else None
    if asked.gallery:
        return [gallery_in(session, caller, asked.gallery).id], door_id
    if caller.rights.galleries is None:
        return None, door_id
    return [row for row, name in galleries.names(session).items() if caller.reaches(name)], door_id
