"""The finger representation of ISO/IEC 39794-4."""

from typing import Any

from biorecords.binary.rules import Codes
from biorecords.findings import Severity
from biorecords.formats import finger_codes
from biorecords.formats.iso39794 import types
from biorecords.formats.iso39794.binding import Bound
from biorecords.formats.iso39794.types import NUMBER, Coded, Enumerated, Fields, ListOf, Mapped, Type
from biorecords.model.base import QUALITY_NOT_REPORTED
from biorecords.model.codes import AnnotationReason, Compression, FingerTechnology, Position, ResolutionUnit
from biorecords.model.images import Annotation, Annotations, Comment, FingerImage, Segment, Segmentation

COMPRESSIONS = Codes(
    Compression,
    renumbered={
        0: Compression.PGM,
        1: Compression.WSQ,
        2: Compression.JPEG2000_LOSSY,
        3: Compression.JPEG2000_LOSSLESS,
        4: Compression.PNG,
    },
    otherwise=None,
    severity=Severity.WARNING,
)
_PALM_PARTS = ("LOWER_PALM", "UPPER_PALM", "OTHER_PALM", "INTERDIGITAL", "THENAR", "HYPOTHENAR")
_PALMS_FROM_23 = (
    *(Position[f"RIGHT_{part}"] for part in _PALM_PARTS),
    Position.LEFT_FULL_PALM,
    Position.LEFT_WRITERS_PALM,
    *(Position[f"LEFT_{part}"] for part in _PALM_PARTS),
)
POSITIONS = Codes(
    Position,
    finger_codes.FINGERS,
    finger_codes.SLAPS,
    range(20, 23),
    finger_codes.GROUPS,
    renumbered=dict(enumerate(_PALMS_FROM_23, 23)),
    severity=Severity.WARNING,
)
_IMPRESSIONS = finger_codes.impressions([0, 1, 4, 8, 24, 25, 28, 29, 41, 42], severity=Severity.WARNING)
# The other numbers are valid, but are not divided as the model's are.
_TECHNOLOGIES = Codes(
    FingerTechnology,
    [0],
    renumbered={
        9: FingerTechnology.CAPACITIVE,
        10: FingerTechnology.RADIO_FREQUENCY,
        11: FingerTechnology.ELECTROLUMINESCENT,
        12: FingerTechnology.ULTRASOUND,
        14: FingerTechnology.THERMAL,
        15: FingerTechnology.PRESSURE,
    },
    vendor=range(23),
    severity=Severity.WARNING,
)
_UNITS = Codes(
    ResolutionUnit, renumbered={0: ResolutionUnit.PER_INCH, 1: ResolutionUnit.PER_CM}, otherwise=None
)
_REASONS = Codes(
    AnnotationReason,
    [0, 4, 5, 6],
    renumbered={
        1: AnnotationReason.OTHER,
        2: AnnotationReason.AMPUTATED,
        3: AnnotationReason.NO_USABLE_PRINT,
    },
)
_VISIBLE_STRING = 0x1A

_SEGMENT = Mapped(
    Fields(Enumerated(POSITIONS), ListOf(Fields(NUMBER, NUMBER))),
    lambda segment: Segment(segment[0], QUALITY_NOT_REPORTED, tuple(segment[1])),
    lambda segment: (segment.position, segment.points),
)
_SEGMENTATIONS = ListOf(
    Mapped(
        Fields(types.REGISTRY_ID, ListOf(_SEGMENT)),
        lambda block: Segmentation(block[1], *block[0]),
        lambda area: ((area.vendor, area.algorithm), area.segments),
    )
)
_ANNOTATIONS = Mapped(
    ListOf(Mapped(Fields(Enumerated(POSITIONS), Enumerated(_REASONS)), Annotation._make, tuple)),
    lambda entries: [Annotations(entries)],
    lambda areas: [entry for area in areas for entry in area.entries],
)
_COMMENTS = ListOf(
    Mapped(
        types.Octets(),
        lambda text: Comment(text.decode("latin-1")),
        lambda comment: bytes(ord(c) if " " <= c <= "~" else ord("?") for c in comment.text),
    ),
    _VISIBLE_STRING,
)


class _Areas(Bound):
    """Those of the sample's areas that are of one class."""

    def __init__(self, tag: int, type: Type, area: type[object]) -> None:
        super().__init__([tag], type, "areas")
        self.area = area

    def get(self, sample: FingerImage) -> Any:
        return [area for area in sample.areas if isinstance(area, self.area)]

    def set(self, sample: FingerImage, value: Any) -> None:
        sample.areas += value

    def is_blank(self, sample: FingerImage) -> bool:
        return not self.get(sample)


class _Resolution(Bound):
    def set(self, sample: FingerImage, value: Any) -> None:
        sample.set_resolution(*value)

    def is_blank(self, sample: FingerImage) -> bool:
        return not sample.x_resolution


_DEVICE = 0xA5
BINDINGS = (
    Bound([0xA0], Enumerated(POSITIONS), "position", required=True),
    Bound([0xA1], Enumerated(_IMPRESSIONS), "impression", required=True),
    Bound([0xA2], Enumerated(COMPRESSIONS), "compression", required=True),
    Bound([0x83], types.Octets(), "image", required=True),
    Bound([0xA4], types.TIME, "capture_time"),
    Bound((_DEVICE, 0xA0), types.REGISTRY_ID, "device_vendor", "device_type"),
    Bound((_DEVICE, 0xA1), Enumerated(_TECHNOLOGIES, absent=0), "technology"),
    Bound((_DEVICE, 0xA2), types.CERTIFICATIONS, "certifications"),
    Bound([0xA6], types.QUALITIES, "qualities"),
    _Resolution([0xA7], Fields(NUMBER, Coded(_UNITS)), "x_resolution", "resolution_unit"),
    _Areas(0xAC, _SEGMENTATIONS, Segmentation),
    _Areas(0xAD, _ANNOTATIONS, Annotations),
    _Areas(0xAF, _COMMENTS, Comment),
)
