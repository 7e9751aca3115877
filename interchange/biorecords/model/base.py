"""What every record and every representation has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cache
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from biorecords.errors import RecordError
from biorecords.model.codes import Kind, Position

CM_PER_INCH = 2.54
USUAL_DPI, USUAL_PPCM = 500, 197
QUALITY_NOT_REPORTED = 254
QUALITY_FAILED = 255
UNKNOWN_VENDOR = 0x0103  # As registered, for the formats that do not allow 0.

# How the source departed from what a writer would derive: a length's excess over the true length, a reserved
# field that was not zero, a longer spelling. `dumps` honours these and `convert` drops them.
Quirks = dict[str, Any]


def ppcm_from_dpi(dpi: float) -> int:
    return round(dpi / CM_PER_INCH)


def dpi_from_ppcm(ppcm: int) -> int:
    """The nominal resolution: 394 pixels per cm stands for 1000 dpi, not 1001."""
    nominal = round(ppcm * CM_PER_INCH / 250) * 250
    return nominal if ppcm_from_dpi(nominal) == ppcm else round(ppcm * CM_PER_INCH)


class CaptureTime(NamedTuple):
    """A time in UTC whose finer parts may be unknown."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    hour: int | None = None
    minute: int | None = None
    second: int | None = None
    millisecond: int | None = None

    @classmethod
    def from_datetime(cls, moment: datetime) -> Self:
        moment = moment.astimezone(UTC)
        return cls(*moment.timetuple()[:6], moment.microsecond // 1000)

    def valid_part(self) -> Self:
        """The parts up to the first one that is unknown or out of range."""
        bounds = [(1, 9999), (1, 12), (1, 31), (0, 23), (0, 59), (0, 59), (0, 999)]
        for index, (part, (low, high)) in enumerate(zip(self, bounds, strict=True)):
            if part is None or not low <= part <= high:
                return type(self)(*self[:index])
        return self

    def __str__(self) -> str:
        forms = ["{:04}", "-{:02}", "-{:02}", "T{:02}", ":{:02}", ":{:02}", ".{:03}"]
        return "".join(form.format(part) for form, part in zip(forms, self, strict=True) if part is not None)


UNKNOWN_TIME = CaptureTime()


class Quality(NamedTuple):
    """A score of 0..100, or QUALITY_FAILED, and the registered algorithm that gave it."""

    score: int
    vendor: int = 0
    algorithm: int = 0


class Certification(NamedTuple):
    authority: int
    scheme: int


class Loss(NamedTuple):
    """Something that a conversion could not carry over unchanged."""

    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


@dataclass(slots=True)
class OpaqueArea:
    """An extended data area that is a vendor's own, reserved or malformed."""

    type: int
    data: bytes = field(repr=False)


@dataclass(slots=True, kw_only=True)
class Representation:
    """One sample. It is complete by itself: what an edition keeps in its general header is repeated here."""

    kind: ClassVar[Kind]

    width: int = 0
    height: int = 0
    position: Position = Position.UNKNOWN
    view: int = 0  # Counted from 0 in every format.
    capture_time: CaptureTime = UNKNOWN_TIME
    device_vendor: int = 0
    device_type: int = 0
    product_owner: int = 0
    product_type: int = 0
    qualities: list[Quality] = field(default_factory=list)
    certifications: list[Certification] = field(default_factory=list)
    quirks: Quirks = field(default_factory=dict, repr=False)

    @property
    def dpi(self) -> int | None:
        return None

    @property
    def quality(self) -> int | None:
        """The first usable score."""
        return next((block.score for block in self.qualities if 0 <= block.score <= 100), None)


def defaults(sample: Representation) -> dict[str, Any]:
    """The value of each field that says nothing."""
    model: Any = type(sample)
    return _defaults(model)


@cache
def _defaults(model: Any) -> dict[str, Any]:
    return {field.name: [] if field.default_factory is list else field.default for field in fields(model)}


@dataclass(slots=True)
class Unreadable:
    """A wrapper's content that is no readable record. It is written back as it came."""

    data: bytes = field(repr=False)
    reason: str


@dataclass(slots=True, kw_only=True)
class Record:
    """A plain record or a wrapper. `losses` is filled in by `convert` and `combine`."""

    format: str
    trailing: bytes = field(default=b"", repr=False)
    quirks: Quirks = field(default_factory=dict, repr=False)
    losses: Sequence[Loss] = field(default=(), repr=False, compare=False)

    def contents(self) -> Iterator["PlainRecord[Any] | Unreadable"]:
        """The plain records inside; for a plain record, itself."""
        raise NotImplementedError

    @property
    def unreadable(self) -> list[Unreadable]:
        return [content for content in self.contents() if isinstance(content, Unreadable)]


R = TypeVar("R", bound=Representation)


@dataclass(slots=True, kw_only=True)
class PlainRecord(Record, Generic[R]):
    kind: ClassVar[Kind]

    representations: list[R] = field(default_factory=list)

    def contents(self) -> Iterator[Self]:
        yield self

    def only(self) -> R:
        """The representation of a format that has room for exactly one."""
        if len(self.representations) != 1:
            raise RecordError(f"{self.format} holds exactly one sample, not {len(self.representations)}")
        return self.representations[0]


@dataclass(slots=True, kw_only=True)
class Wrapper(Record):
    @property
    def representations(self) -> tuple[Any, ...]:
        """The representations of every readable record inside."""
        records = (content for content in self.contents() if isinstance(content, PlainRecord))
        return tuple(representation for record in records for representation in record.representations)


AnyRecord = PlainRecord[Any] | Wrapper
Content = PlainRecord[Any] | Unreadable
