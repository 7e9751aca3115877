"""What is known of a subject besides their samples."""

import json
import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from biokeep import clock
from biokeep.errors import ConflictError, InvalidError
from biokeep.gallery.cards import Card
from biokeep.gallery.policy import Gallery
from biokeep.gallery.values import Label, Model, Moment, Name, depth
from biokeep.store import cards, subjects
from biokeep.store.session import Session, Transaction
from biokeep.store.subjects import Subject

MAX_ATTRIBUTE_BYTES = 16_384
MAX_ATTRIBUTE_DEPTH = 8
WITHDRAWN = cards.WITHDRAWN


def _within_limits(attributes: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(attributes, ensure_ascii=False, allow_nan=False).encode()) > MAX_ATTRIBUTE_BYTES:
        raise ValueError(f"must take at most {MAX_ATTRIBUTE_BYTES} bytes as JSON")
    if depth(attributes) > MAX_ATTRIBUTE_DEPTH:
        raise ValueError(f"must nest at most {MAX_ATTRIBUTE_DEPTH} deep")
    return attributes


def _not_in_future(moment: datetime) -> datetime:
    # A plain date can be a day ahead of UTC.
    if (moment - datetime.now(UTC)).days > 0:
        raise ValueError("must not be in the future")
    return moment


Attributes = Annotated[dict[str, JsonValue], AfterValidator(_within_limits)]


class Consent(Model):
    purpose: Label = Field(min_length=1, examples=["entry to the head office"])
    legal_basis: Label = Field(min_length=1, examples=["consent"])
    date: Annotated[Moment, AfterValidator(_not_in_future)]
    """When it was given: a date or a time, in UTC unless it says otherwise."""


class ProfileChange(Model):
    """A field that is left out stays as it is."""

    attributes: Attributes | None = None
    """Any JSON object. It replaces the subject's attributes, and is sealed."""
    consent: Consent | None = None

    def changes(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(ProfileChange.model_fields), exclude_none=True)


def _through_that_day(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return datetime.combine(date.fromisoformat(value), time.max, UTC)
    return value


def _storable(moment: datetime) -> datetime:
    """Card systems write "always" and "never" as the first and last days of the calendar."""
    return min(max(moment, clock.to_datetime(1)), datetime.max.replace(tzinfo=UTC))


_Bound = Annotated[Moment, AfterValidator(_storable)]
_BOUNDS = ("valid_from", "valid_until")


class Access(Model):
    """What doors go by."""

    cards: list[Card] = Field(default_factory=list, max_length=16)
    """A card belongs to one subject of the gallery."""
    groups: list[Name] = Field(default_factory=list, max_length=100)
    valid_from: _Bound | None = None
    """A date or a time, in UTC unless it says otherwise."""
    valid_until: Annotated[_Bound, BeforeValidator(_through_that_day)] | None = None
    """A plain date includes that day."""

    @staticmethod
    def of(subject: Subject) -> "Access":
        held = {name: subject.profile[name] for name in Access.model_fields if name in subject.profile}
        return Access(**held | {name: clock.to_datetime(held[name]) for name in _BOUNDS if held.get(name)})

    def access_changes(self) -> dict[str, Any]:
        """The fields that were set, as a profile holds them."""
        changed = self.model_dump(include=self.model_fields_set & Access.model_fields.keys())
        return changed | {name: clock.to_ms(changed[name]) for name in _BOUNDS if changed.get(name)}


def check_access(session: Session, gallery_id: int, subject: Subject | None, change: Access) -> None:
    """Raise what `set_access` would, and write nothing."""
    for card in change.cards:
        holder = cards.holder(session, gallery_id, card.model_dump())
        if holder and (subject is None or holder.id != subject.id):
            raise ConflictError(
                "card_taken", "a card belongs to another subject; take it from them first", holder=holder.name
            )
    profile = (subject.profile if subject else {}) | change.access_changes()
    if all(map(profile.get, _BOUNDS)) and profile["valid_until"] < profile["valid_from"]:
        raise InvalidError("invalid_request", "valid_until: must not be before valid_from")


def set_access(transaction: Transaction, subject: Subject, change: Access) -> None:
    """Only the fields that were set in `change` apply."""
    check_access(transaction, subject.gallery_id, subject, change)
    profile = subject.profile | change.access_changes()
    if profile != subject.profile:
        subject.profile = profile
        subjects.save(transaction, subject)
        cards.reindex(transaction, subject)


def create_or_change(
    transaction: Transaction, gallery: Gallery, name: str, subject: Subject | None, change: ProfileChange
) -> Subject:
    profile = (subject.profile if subject else {}) | change.changes()
    if change.consent:
        profile.pop(WITHDRAWN, None)
    if WITHDRAWN in profile:
        raise ConflictError(
            WITHDRAWN, "the subject has withdrawn consent; nothing can change without a new one"
        )
    if gallery.settings.require_consent and "consent" not in profile:
        raise InvalidError(
            "consent_required", f"gallery {gallery.name} needs `consent`, with purpose, legal_basis and date"
        )
    if subject is None:
        return subjects.create(transaction, gallery.id, name, profile)
    if profile != subject.profile:
        subject.profile = profile
        subjects.save(transaction, subject)
    return subject
