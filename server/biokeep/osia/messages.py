"""What OSIA callers send. A body is held to the published schema: no other field, no null, no coercion."""

import base64
import json
import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, RootModel, field_validator
from pydantic.alias_generators import to_camel

from biokeep.gallery.uploads import from_base64
from biokeep.gallery.values import GalleryName, Model

MAX_ITEMS = 64
MAX_GALLERIES = 20
MAX_PAGE = 10_000

_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:[0-5]\d)", re.ASCII)
_URI = r"^[A-Za-z][A-Za-z0-9+.-]*:[A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=%-]*$"

BiometricType = Literal["FACE", "FINGER", "IRIS", "SIGNATURE", "UNKNOWN"]
SubType = Literal[
    "UNKNOWN",
    "RIGHT_THUMB", "RIGHT_INDEX", "RIGHT_MIDDLE", "RIGHT_RING", "RIGHT_LITTLE",
    "LEFT_THUMB", "LEFT_INDEX", "LEFT_MIDDLE", "LEFT_RING", "LEFT_LITTLE",
    "PLAIN_RIGHT_FOUR_FINGERS", "PLAIN_LEFT_FOUR_FINGERS", "PLAIN_THUMBS",
    "UNKNOWN_PALM", "RIGHT_FULL_PALM", "RIGHT_WRITERS_PALM", "LEFT_FULL_PALM", "LEFT_WRITERS_PALM",
    "RIGHT_LOWER_PALM", "RIGHT_UPPER_PALM", "LEFT_LOWER_PALM", "LEFT_UPPER_PALM", "RIGHT_OTHER", "LEFT_OTHER",
    "RIGHT_INTERDIGITAL", "RIGHT_THENAR", "RIGHT_HYPOTHENAR",
    "LEFT_INTERDIGITAL", "LEFT_THENAR", "LEFT_HYPOTHENAR",
    "RIGHT_INDEX_AND_MIDDLE", "RIGHT_MIDDLE_AND_RING", "RIGHT_RING_AND_LITTLE",
    "LEFT_INDEX_AND_MIDDLE", "LEFT_MIDDLE_AND_RING", "LEFT_RING_AND_LITTLE", "RIGHT_INDEX_AND_LEFT_INDEX",
    "RIGHT_INDEX_AND_MIDDLE_AND_RING", "RIGHT_MIDDLE_AND_RING_AND_LITTLE",
    "LEFT_INDEX_AND_MIDDLE_AND_RING", "LEFT_MIDDLE_AND_RING_AND_LITTLE",
    "EYE_UNDEF", "EYE_RIGHT", "EYE_LEFT", "EYE_BOTH",
    "PORTRAIT", "LEFT_PROFILE", "RIGHT_PROFILE",
]  # fmt: skip
Impression = Literal[
    "LIVE_SCAN_PLAIN", "LIVE_SCAN_ROLLED", "NONLIVE_SCAN_PLAIN", "NONLIVE_SCAN_ROLLED",
    "LATENT_IMPRESSION", "LATENT_TRACING", "LATENT_PHOTO", "LATENT_LIFT",
    "LIVE_SCAN_SWIPE", "LIVE_SCAN_VERTICAL_ROLL", "LIVE_SCAN_PALM", "NONLIVE_SCAN_PALM",
    "LATENT_PALM_IMPRESSION", "LATENT_PALM_TRACING", "LATENT_PALM_PHOTO", "LATENT_PALM_LIFT",
    "LIVE_SCAN_OPTICAL_CONTACTLESS_PLAIN", "OTHER", "UNKNOWN",
]  # fmt: skip
EncounterStatus = Literal["ACTIVE", "INACTIVE"]


def _date_time(text: str) -> str:
    try:
        if _DATE_TIME.fullmatch(text) and datetime.fromisoformat(text.upper()):
            return text
    except ValueError:
        pass
    raise ValueError("must be an RFC 3339 date and time, with its offset")


def _base64(text: str) -> str:
    base64.b64decode(text, validate=True)
    return text


def _finite(value: JsonValue) -> JsonValue:
    json.dumps(value, allow_nan=False)
    return value


def _distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("must name each gallery once")
    return names


DateTime = Annotated[str, AfterValidator(_date_time)]
Uri = Annotated[str, Field(pattern=_URI)]
Free = Annotated[JsonValue, AfterValidator(_finite)]
GalleryNames = Annotated[
    list[GalleryName], Field(min_length=1, max_length=MAX_GALLERIES), AfterValidator(_distinct)
]


class _CamelCase(Model):
    model_config = ConfigDict(alias_generator=to_camel)


class _Part(_CamelCase):
    model_config = ConfigDict(strict=True)

    @field_validator("*", mode="before")
    @classmethod
    def _not_null(cls, value: object) -> object:
        if value is None:
            raise ValueError("must be left out rather than null")
        return value

    def without(self, *fields: str) -> dict[str, Any]:
        """The JSON that was sent, less these fields."""
        return self.model_dump(by_alias=True, exclude_unset=True, exclude=set(fields))


class Integrity(_Part):
    id: str | None = None
    type: Literal["NONE", "JWS", "PKCS7"] | None = None
    scope: str
    alg: str
    encrypted: bool | None = None
    follow_ref: bool | None = None
    hash: str
    signature: str | None = None
    signature_ref: Uri | None = None


class _Protected(_Part):
    encryption: None = None
    integrity: list[Integrity] | None = None

    @field_validator("encryption", mode="before")
    @classmethod
    def _in_clear(cls, value: object) -> None:
        raise ValueError("encrypted fields cannot be read; send them in clear, over TLS")


class Missing(_Part):
    biometric_sub_type: SubType | None = None
    presence: Literal["BANDAGED", "AMPUTATED", "DAMAGED"] | None = None


class Item(_Protected):
    """OSIA's BiometricData."""

    biometric_type: BiometricType
    biometric_sub_type: SubType | None = None
    instance: str | None = None
    encounter_id: str | None = None
    image: Annotated[bytes | None, BeforeValidator(from_base64)] = Field(None, repr=False)
    image_ref: Uri | None = None
    capture_date: DateTime | None = None
    capture_device: str | None = None
    impression_type: Impression | None = None
    width: int | None = None
    height: int | None = None
    bitdepth: int | None = None
    mime_type: str | None = None
    resolution: int | None = None
    compression: Literal["NONE", "WSQ", "JPEG", "JPEG2000", "PNG"] | None = None
    missing: list[Missing] | None = None
    metadata: str | None = None
    comment: str | None = None
    template: Annotated[bytes | None, BeforeValidator(from_base64)] = Field(None, repr=False)
    template_ref: Uri | None = None
    template_format: str | None = None
    quality: int | None = Field(None, ge=-(1 << 63), lt=1 << 63)
    quality_format: str | None = None
    algorithm: str | None = None
    vendor: str | None = None


Items = Annotated[list[Item], Field(max_length=MAX_ITEMS)]


class Encounter(_Protected):
    encounter_id: str | None = None
    status: EncounterStatus
    encounter_type: str
    created_date: DateTime | None = None
    updated_date: DateTime | None = None
    galleries: GalleryNames
    client_data: Annotated[str, AfterValidator(_base64)] | None = None
    contextual_data: Free = None
    biographic_data: Free = None
    biometric_data: Items


class Galleries(RootModel[GalleryNames]):
    pass


class Filter(RootModel[dict[str, Free]]):
    root: dict[str, Free] = Field(default_factory=dict)


class Verify(_Protected):
    biometric_data: Items


class Identify(Verify):
    filter: dict[str, Free]


class Pair(_Protected):
    biometric_data1: Items
    biometric_data2: Items


class Query(_CamelCase):
    """The priority and the hints are accepted, and change nothing."""

    transaction_id: str = Field(max_length=256)
    priority: int | None = None
    algorithm: str | None = None
    accuracy_level: str | None = None
    service_level: int | None = None


class Deferrable(Query):
    callback: Uri | None = Field(None, max_length=2048)


class StatusQuery(Deferrable):
    status: EncounterStatus


class TemplateQuery(Deferrable):
    biometric_type: BiometricType | None = None
    biometric_sub_type: SubType | None = None
    instance: str | None = None
    template_format: str | None = None
    quality_format: str | None = None


class VerifyQuery(Deferrable):
    threshold: float | None = None


class IdentifyQuery(VerifyQuery):
    max_nb_cand: int = Field(10, ge=1)


class PageQuery(Deferrable):
    offset: int = Field(0, ge=0, lt=1 << 62)
    limit: int = Field(1000, ge=0, le=MAX_PAGE)
