"""A decision as others are told of it. A grant opens doors, so it is one only while it is fresh."""

from datetime import datetime
from typing import Literal

from biokeep import clock
from biokeep.access.reasons import Reason
from biokeep.gallery.cards import Card
from biokeep.gallery.values import Model, omitted
from biokeep.store.outbox import StoredEvent

EventType = Literal["access.granted", "access.denied", "access.logged"]

OPENS_FOR_MS = 2000
# Another server's clock may be this far ahead. A grant from further in the future is not trusted.
_SKEW_MS = 1000


class Event(Model):
    id: int
    type: EventType
    """`access.logged` is a grant that is too old to act on."""
    timestamp: datetime
    door: str
    gallery: str | None
    subject: str | None
    reason: Reason | None = omitted()
    """Only on a denial."""
    expires_at: datetime | None = omitted()
    """Only on `access.granted`. Open nothing after it."""


class Facts(Model):
    """What is sealed. `card` is for panels alone."""

    door: str
    gallery: str | None
    reason: Reason
    card: Card | None


def is_fresh(at: int, now: int) -> bool:
    return at - _SKEW_MS <= now < at + OPENS_FOR_MS


def told(stored: StoredEvent, *, live: bool) -> Event:
    """Without `live`, a grant is told as a record, however fresh."""
    facts = Facts.model_validate_json(stored.document)
    event = Event(
        id=stored.id,
        type="access.logged",
        timestamp=clock.to_datetime(stored.at),
        door=facts.door,
        gallery=facts.gallery,
        subject=stored.subject,
    )
    if facts.reason != "granted":
        event.type, event.reason = "access.denied", facts.reason
    elif live and is_fresh(stored.at, clock.now_ms()):
        event.type, event.expires_at = "access.granted", clock.to_datetime(stored.at + OPENS_FOR_MS)
    return event
