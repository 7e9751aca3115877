"""What is known of a subject besides their samples."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field, JsonValue

from biokeep.errors import ConflictError, InvalidError
from biokeep.gallery.policy import Gallery
from biokeep.gallery.values import Label, Model, Moment, depth
from biokeep.store import subjects
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject

MAX_ATTRIBUTE_BYTES = 16_384
MAX_ATTRIBUTE_DEPTH = 8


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


WITHDRAWN = "consent_withdrawn"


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
