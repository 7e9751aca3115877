"""The face representation of ISO/IEC 39794-5."""

from biorecords.binary.rules import Codes
from biorecords.errors import RecordError
from biorecords.findings import Severity
from biorecords.formats import face_codes
from biorecords.formats.iso39794 import types
from biorecords.formats.iso39794.binding import Bound
from biorecords.formats.iso39794.types import NUMBER, Booleans, Enumerated, Fields, Integer, ListOf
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
    LandmarkKind,
    Processing,
)
from biorecords.model.images import Landmark
from biorecords.model.node import Node

COMPRESSIONS = Codes(
    Compression,
    renumbered={2: Compression.JPEG, 3: Compression.JPEG2000_LOSSY, 4: Compression.JPEG2000_LOSSLESS},
    otherwise=None,
    severity=Severity.WARNING,
)


def _in_order(enumeration: type[EyeColour | HairColour | ColourSpace], names: str) -> dict[int, int]:
    return {code: enumeration[name] for code, name in enumerate(names.split())}


_GENDERS = face_codes.genders(renumbered={1: Gender.OTHER, 2: Gender.MALE, 3: Gender.FEMALE}, otherwise=0)
_EYES = face_codes.eye_colours(
    renumbered=_in_order(EyeColour, "UNKNOWN OTHER BLACK BLUE BROWN GREY GREEN HAZEL MIXED PINK")
)
_HAIR = face_codes.hair_colours(
    renumbered=_in_order(HairColour, "UNKNOWN OTHER BALD BLACK BLOND BROWN GREY WHITE RED COLOURED")
)
_COLOUR_SPACES = Codes(
    ColourSpace, renumbered=_in_order(ColourSpace, "UNSPECIFIED OTHER RGB24 RGB48 YUV422 GREY8 GREY16")
)
# Kind 1 is outside ICAO's profile, but in ISO's own sample.
_IMAGE_TYPES = Codes(
    FaceImageType,
    renumbered={0: FaceImageType.FULL_FRONTAL},
    similar=face_codes.SIMILAR_IMAGE_TYPES | {FaceImageType.TOKEN: FaceImageType.FULL_FRONTAL},
    vendor=range(1, 2),
    severity=Severity.WARNING,
)
_TECHNOLOGIES = Codes(FaceTechnology, renumbered={0: FaceTechnology.UNKNOWN} | {n: n for n in range(1, 7)})
_PROPERTIES = Booleans(
    *tuple(FaceProperty)[1:10],
    FaceProperty.BIOMETRIC_ABSENT,
    FaceProperty.HEAD_COVERING,
    specified=FaceProperty.SPECIFIED,
)
_ANGLE = Fields(Integer(-180, 180), Integer(0, 180), needed=1)

_MPEG4_GROUP_SIZES = {2: 14, 3: 14, 4: 6, 5: 4, 6: 4, 7: 1, 8: 10, 9: 15, 10: 10, 11: 6, 12: 4}
_ANTHROPOMETRIC_GROUPS = {
    1: (1, 2, *range(5, 10)),
    2: (*range(1, 8), 9, 10),
    3: range(1, 13),
    4: range(1, 5),
    5: (1, 2, 3, 4, 6),
}
# For each kind of landmark, the way to its enumeration and the model's code for each value.
_LANDMARKS = {
    LandmarkKind.MPEG4: (
        (0xA0, 0xA0, 0xA0),
        [group * 16 + point for group, size in _MPEG4_GROUP_SIZES.items() for point in range(1, size + 1)],
    ),
    LandmarkKind.ANTHROPOMETRIC_NAME: ((0xA0, 0xA0, 0xA1, 0xA0, 0xA0), list(range(61))),
    LandmarkKind.ANTHROPOMETRIC: (
        (0xA0, 0xA0, 0xA1, 0xA0, 0xA1),
        [group * 16 + point for group, points in _ANTHROPOMETRIC_GROUPS.items() for point in points],
    ),
}


def has_code(point: Landmark) -> bool:
    return point.kind in _LANDMARKS and point.code in _LANDMARKS[point.kind][1]


class _Landmark(types.Type):
    _PLACE_PATH = (0xA1, 0xA0, 0xA0)
    _PLACE = Fields(NUMBER, NUMBER)
    _CODE = types.EnumeratedNumber()

    def decode(self, node: Node) -> Landmark:
        place = node.find(*self._PLACE_PATH)
        for kind, (path, codes) in _LANDMARKS.items():
            named = node.find(*path)
            if place and named and (index := self._CODE.decode(named)) < len(codes):
                x, y = self._PLACE.decode(place)
                return Landmark(codes[index], x, y, kind=kind)
        raise types.UnmodelledError

    def encode(self, value: Landmark, style: types.Style) -> types.Value:
        if not has_code(value):
            raise RecordError(f"this format has no code for the landmark {value.code}")
        path, codes = _LANDMARKS[value.kind]
        name = types.nested(path, self._CODE.encode(codes.index(value.code), style))
        return name + types.nested(self._PLACE_PATH, self._PLACE.encode((value.x, value.y), style))


_IMAGE = (0xA1, 0xA0, 0xA0)
_ABOUT_IMAGE = (*_IMAGE, 0xA1)
_DEVICE, _IDENTITY = 0xA7, 0xA8
SIZE = Bound((*_ABOUT_IMAGE, 0xA7), Fields(NUMBER, NUMBER), "width", "height")
BINDINGS = (
    Bound([0x80], Integer(0, 2**63 - 1), "view", required=True),
    Bound((*_IMAGE, 0x80), types.Octets(), "image", required=True),
    Bound((*_ABOUT_IMAGE, 0xA0), Enumerated(COMPRESSIONS, always_code=True), "compression", required=True),
    Bound((*_ABOUT_IMAGE, 0xA1), Enumerated(_IMAGE_TYPES, absent=0), "image_type"),
    Bound((*_ABOUT_IMAGE, 0xA2), Booleans(*Processing), "processing"),
    SIZE,
    Bound((*_ABOUT_IMAGE, 0xA9), Enumerated(_COLOUR_SPACES, absent=0), "colour_space"),
    Bound((*_IMAGE, 0xA2, 0xA1), Enumerated(_TECHNOLOGIES, absent=0), "technology"),
    Bound([0xA2], types.TIME, "capture_time"),
    Bound([0xA3], types.QUALITIES, "qualities"),
    Bound((_DEVICE, 0xA0), types.REGISTRY_ID, "device_vendor", "device_type"),
    Bound((_DEVICE, 0xA1), types.CERTIFICATIONS, "certifications"),
    Bound((_IDENTITY, 0xA0), Enumerated(_GENDERS, absent=0), "gender"),
    Bound((_IDENTITY, 0xA1), Enumerated(_EYES, absent=0), "eye_colour"),
    Bound((_IDENTITY, 0xA2), Enumerated(_HAIR, absent=0), "hair_colour"),
    Bound((_IDENTITY, 0x83), Integer(1, per_unit=10), "subject_height_cm"),
    Bound((_IDENTITY, 0xA4), _PROPERTIES, "properties"),
    Bound((_IDENTITY, 0xA5), Booleans(*tuple(Expression)[1:7], specified=Expression.SPECIFIED), "expression"),
    *(
        Bound((_IDENTITY, 0xA6, 0xA0 + number), _ANGLE, f"{axis}_degrees", f"{axis}_uncertainty_degrees")
        for number, axis in enumerate(("yaw", "pitch", "roll"))
    ),
    Bound([0xA9], ListOf(_Landmark()), "landmarks"),
)
