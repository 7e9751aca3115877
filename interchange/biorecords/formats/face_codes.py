"""The face formats' code tables."""

from collections.abc import Iterable, Mapping

from biorecords.binary.rules import Codes, Flags, Scaled
from biorecords.findings import Severity
from biorecords.model.codes import (
    ColourSpace,
    Compression,
    Expression,
    EyeColour,
    FaceImageType,
    FaceProperty,
    FaceTechnology,
    Gender,
    HairColour,
    Processing,
)

_VENDOR = range(128, 256)
_UNKNOWN = 255
_SIMILAR_EYES = {EyeColour.HAZEL: EyeColour.MIXED, EyeColour.MAROON: EyeColour.BROWN}
_SIMILAR_HAIR = {
    HairColour.SANDY: HairColour.BLOND,
    HairColour.STRAWBERRY: HairColour.BLOND,
    HairColour.AUBURN: HairColour.RED,
    **dict.fromkeys(
        [HairColour.BLUE, HairColour.GREEN, HairColour.ORANGE, HairColour.PINK], HairColour.COLOURED
    ),
}
SIMILAR_IMAGE_TYPES = {
    FaceImageType.FULL_FRONTAL_3D: FaceImageType.FULL_FRONTAL,
    FaceImageType.TOKEN_3D: FaceImageType.TOKEN,
}


# Departures in these three are warnings: an INCITS 385 record has other codes and is read as ISO by default.
def genders(
    *same: Iterable[int], renumbered: Mapping[int, int] | None = None, otherwise: int = _UNKNOWN
) -> Codes:
    return Codes(Gender, *same, renumbered=renumbered, otherwise=otherwise, severity=Severity.WARNING)


def eye_colours(*same: Iterable[int], renumbered: Mapping[int, int] | None = None) -> Codes:
    return Codes(
        EyeColour,
        *same,
        renumbered=renumbered,
        otherwise=_UNKNOWN,
        similar=_SIMILAR_EYES,
        severity=Severity.WARNING,
    )


def hair_colours(*same: Iterable[int], renumbered: Mapping[int, int] | None = None) -> Codes:
    return Codes(
        HairColour,
        *same,
        renumbered=renumbered,
        otherwise=_UNKNOWN,
        similar=_SIMILAR_HAIR,
        severity=Severity.WARNING,
    )


ISO_GENDERS = genders(range(3), [_UNKNOWN])
ISO_EYES = eye_colours(range(8), [_UNKNOWN])
ISO_HAIR = hair_colours(range(8), [_UNKNOWN])
ANSI_GENDERS = genders(range(3), renumbered={3: Gender.UNKNOWN})
ANSI_EYES = eye_colours(
    [0, _UNKNOWN],
    renumbered={
        1: EyeColour.BLUE,
        2: EyeColour.BROWN,
        3: EyeColour.GREEN,
        0x10: EyeColour.MIXED,
        0x12: EyeColour.HAZEL,
        0x20: EyeColour.PINK,
        0x22: EyeColour.MAROON,
    },
)
ANSI_HAIR = hair_colours(
    range(6),
    [_UNKNOWN],
    renumbered={
        6: HairColour.RED,
        0x10: HairColour.BLUE,
        0x13: HairColour.SANDY,
        0x14: HairColour.AUBURN,
        0x15: HairColour.WHITE,
        0x16: HairColour.STRAWBERRY,
        0x20: HairColour.GREEN,
        0x30: HairColour.ORANGE,
        0x40: HairColour.PINK,
    },
)

COMMON_PROPERTIES = tuple(FaceProperty)[:9]
PROPERTIES_2005 = Flags(*COMMON_PROPERTIES, FaceProperty.DARK_GLASSES, FaceProperty.MEDICAL_CONDITION)
PROPERTIES_2011 = Flags(*tuple(FaceProperty)[:12])
ANSI_PROPERTIES = Flags(
    *COMMON_PROPERTIES,
    FaceProperty.BOTH_EYES_PATCHED,
    FaceProperty.DARK_GLASSES,
    FaceProperty.MEDICAL_CONDITION,
)

_SINGLE_EXPRESSIONS = (
    Expression.NEUTRAL,
    Expression.SMILE,
    Expression.SMILE | Expression.JAW_OPEN,
    Expression.RAISED_EYEBROWS,
    Expression.LOOKING_AWAY,
    Expression.SQUINTING,
    Expression.FROWNING,
)
EXPRESSION_CODES = Codes(
    Expression,
    [0],
    renumbered={code: Expression.SPECIFIED | one for code, one in enumerate(_SINGLE_EXPRESSIONS, 1)},
    vendor=range(0x8000, 0x10000),
)
EXPRESSION_MASK = Flags(*tuple(Expression)[:7], vendor_bits=0xF000)
PROCESSING = Flags(*tuple(Processing)[:11])

IMAGE_TYPES_2005 = Codes(FaceImageType, range(3), similar=SIMILAR_IMAGE_TYPES)
ANSI_IMAGE_TYPES = Codes(
    FaceImageType, range(3), renumbered={3: FaceImageType.OTHER}, similar=SIMILAR_IMAGE_TYPES
)
IMAGE_TYPES_2011 = Codes(FaceImageType, range(4), range(0x80, 0x83), severity=Severity.WARNING)
OLD_COMPRESSIONS = Codes(
    Compression, renumbered={0: Compression.JPEG, 1: Compression.JPEG2000}, otherwise=None
)
COMPRESSIONS_2011 = Codes(
    Compression,
    renumbered=dict(
        enumerate(
            [Compression.JPEG, Compression.JPEG2000_LOSSY, Compression.JPEG2000_LOSSLESS, Compression.PNG]
        )
    ),
    otherwise=None,
)
OLD_COLOUR_SPACES = Codes(
    ColourSpace, range(4), renumbered={4: ColourSpace.OTHER}, otherwise=ColourSpace.OTHER, vendor=_VENDOR
)
COLOUR_SPACES_2011 = Codes(ColourSpace, range(7), vendor=_VENDOR, severity=Severity.WARNING)
OLD_TECHNOLOGIES = Codes(FaceTechnology, range(8), vendor=_VENDOR)
TECHNOLOGIES_2011 = Codes(FaceTechnology, range(7), vendor=_VENDOR, severity=Severity.WARNING)


def _pose_degrees(byte: int) -> int | None:
    """Bytes from 181 come out as a full turn or more, which keeps them apart from those they duplicate."""
    if byte == 0:
        return None
    return 2 * (byte - 181) if 91 < byte < 181 else 2 * (byte - 1)


def _pose_byte(degrees: float | None) -> int:
    if degrees is None:
        return 0
    return 1 + (round(degrees / 2) if degrees >= 360 else round(degrees / 2) % 180)


POSE = Scaled(_pose_degrees, _pose_byte, "at most 360 degrees", lambda degrees: (degrees or 0) <= 360)
POSE_UNCERTAINTY = Scaled(
    lambda byte: byte - 1 if byte else None,
    lambda degrees: 0 if degrees is None else round(degrees) + 1,
    "0..180 degrees",
    lambda degrees: 0 <= (degrees or 0) <= 180,
)
POSE.severity = POSE_UNCERTAINTY.severity = Severity.WARNING
HEIGHT_CM = Scaled(int, lambda cm: round(cm or 0), "0..255 cm", lambda cm: 0 <= cm <= 255)
