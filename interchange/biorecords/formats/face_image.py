"""Face image records: ISO/IEC 19794-5:2005 and :2011, INCITS 385-2004."""

from functools import partial
from typing import Any, NamedTuple

from construct import Int8ub, Int16ub, Int24ub, Int32ub

from biorecords.binary.layout import Field, Layout
from biorecords.binary.reader import LENGTH_SLACK, Reader
from biorecords.binary.rules import NOT_ZERO, ZERO, Codes, Flags, Rule, Within
from biorecords.binary.writer import Parts, Writer, size
from biorecords.findings import Severity
from biorecords.formats import edition2011
from biorecords.formats import face_codes as codes
from biorecords.model.base import Quirks
from biorecords.model.codes import FaceImageType, LandmarkKind
from biorecords.model.images import FaceImage, FaceRecord, Landmark

TYPES_3D = (FaceImageType.BASIC_3D, FaceImageType.FULL_FRONTAL_3D, FaceImageType.TOKEN_3D)

_END_OF_PICTURE = b"\xff\xd9"
_AXES = ("yaw", "pitch", "roll")
_POSE = (
    *(f"{axis}_degrees" / Field(Int8ub, codes.POSE) for axis in _AXES),
    *(f"{axis}_uncertainty_degrees" / Field(Int8ub, codes.POSE_UNCERTAINTY) for axis in _AXES),
)


def _colouring(genders: Codes, eyes: Codes, hair: Codes) -> tuple[Any, ...]:
    return (
        "landmark_count" / Int16ub,
        "gender" / Field(Int8ub, genders),
        "eye_colour" / Field(Int8ub, eyes),
        "hair_colour" / Field(Int8ub, hair),
    )


def _landmark(kinds: range, depth: Rule) -> Layout:
    return Layout(
        "kind" / Field(Int8ub, Codes(LandmarkKind, kinds, otherwise=None, borrow=True)),
        "code" / Int8ub,
        "x" / Int16ub,
        "y" / Int16ub,
        "z" / Field(Int16ub, depth),
    )


class _OldBlock(NamedTuple):
    """The fields before the landmarks, and those after them."""

    face: Layout
    picture: Layout


def _old_block(colouring: tuple[Any, ...], properties: Flags, image_types: Codes) -> _OldBlock:
    face = Layout(
        "length" / Int32ub,
        *colouring,
        "properties" / Field(Int24ub, properties),
        "expression" / Field(Int16ub, codes.EXPRESSION_CODES),
        *_POSE,
    )
    picture = Layout(
        "image_type" / Field(Int8ub, image_types),
        "compression" / Field(Int8ub, codes.OLD_COMPRESSIONS),
        "width" / Int16ub,
        "height" / Int16ub,
        "colour_space" / Field(Int8ub, codes.OLD_COLOUR_SPACES),
        "technology" / Field(Int8ub, codes.OLD_TECHNOLOGIES),
        "device_type" / Int16ub,
        "quality" / Field(Int16ub, ZERO),
    )
    return _OldBlock(face, picture)


_ISO_COLOURING = _colouring(codes.ISO_GENDERS, codes.ISO_EYES, codes.ISO_HAIR)
_OLD_HEADER = Layout(
    *edition2011.signature(b"FAC", b"010"), "length" / Int32ub, "count" / Field(Int16ub, NOT_ZERO)
)
_OLD_BLOCKS = {
    "iso19794-5:2005": _old_block(_ISO_COLOURING, codes.PROPERTIES_2005, codes.IMAGE_TYPES_2005),
    "ansi385:2004": _old_block(
        _colouring(codes.ANSI_GENDERS, codes.ANSI_EYES, codes.ANSI_HAIR),
        codes.ANSI_PROPERTIES,
        codes.ANSI_IMAGE_TYPES,
    ),
}
_OLD_LANDMARK = _landmark(range(1, 2), Within(0, otherwise=0))

_FACE_2011 = Layout(
    *_ISO_COLOURING,
    "subject_height_cm" / Field(Int8ub, codes.HEIGHT_CM),
    "properties" / Field(Int24ub, codes.PROPERTIES_2011),
    "expression" / Field(Int16ub, codes.EXPRESSION_MASK),
    *_POSE,
)
_LANDMARK_2011 = _landmark(range(1, 4), Rule())
_PICTURE_2011 = Layout(
    "image_type" / Field(Int8ub, codes.IMAGE_TYPES_2011),
    "compression" / Field(Int8ub, codes.COMPRESSIONS_2011),
    "width" / Int16ub,
    "height" / Int16ub,
    "sampling_level" / Field(Int8ub, Within(range(8), otherwise=0, severity=Severity.WARNING)),
    "processing" / Field(Int16ub, codes.PROCESSING),
    "derived_from" / Int8ub,
    "colour_space" / Field(Int8ub, codes.COLOUR_SPACES_2011),
    "image_length" / Int32ub,
)


def read(reader: Reader, format: str) -> FaceRecord:
    record = FaceRecord(format=format)
    if format == "iso19794-5:2011":
        record.temporal_relation = _PART_2011.read(reader, record)["temporal_relation"]
        return record
    header = reader.read(_OLD_HEADER, record.quirks)
    if not header["count"]:
        raise reader.error("count", "the record holds no face")
    read_block = partial(_read_block, _OLD_BLOCKS[format])
    record.representations = reader.samples(header["count"], read_block)
    record.trailing = reader.finish(record.quirks, header["length"])
    return record


def write(record: FaceRecord, writer: Writer) -> Parts:
    samples = record.representations
    if record.format == "iso19794-5:2011":
        relation = int(len(samples) > 1) if record.temporal_relation is None else record.temporal_relation
        return _PART_2011.write(record, writer, temporal_relation=relation)
    block, parts = _OLD_BLOCKS[record.format], []
    for sample in samples:
        rest = [
            writer.pack_list(_OLD_LANDMARK, sample.landmarks),
            writer.pack(block.picture, sample),
            sample.image,
        ]
        length = block.face.size + size(rest)
        parts += [writer.pack(block.face, sample, length=length, landmark_count=len(sample.landmarks)), *rest]
    length = _OLD_HEADER.size + size(parts)
    return [writer.pack_shared(_OLD_HEADER, samples, record, length=length, count=len(samples)), *parts]


def _read_block(block: _OldBlock, reader: Reader) -> FaceImage:
    quirks: Quirks = {}
    values = reader.read(block.face)
    length = values.pop("length")
    landmarks = reader.read_list("landmarks", values.pop("landmark_count"), _OLD_LANDMARK, Landmark)
    values |= reader.read(block.picture, quirks)
    end = reader.start + length
    # Some passports declare a few bytes too few, which would cut the end off the picture.
    cut_short = 0 < reader.end - end <= LENGTH_SLACK and not reader.data.endswith(_END_OF_PICTURE, 0, end)
    if cut_short and reader.data.endswith(_END_OF_PICTURE, 0, reader.end):
        end = reader.end
    image = reader.take("image", end - reader.offset)
    reader.settle(quirks, "length", length, end - reader.start)
    return FaceImage(image=image, landmarks=landmarks, quirks=quirks, **values)


def _read_body_2011(reader: Reader, values: dict[str, Any], end: int, record_end: int) -> FaceImage:
    values |= reader.read(_FACE_2011)
    landmarks = reader.read_list("landmarks", values.pop("landmark_count"), _LANDMARK_2011, Landmark)
    values |= reader.read(_PICTURE_2011)
    sample = FaceImage(image=reader.take("image", values.pop("image_length")), landmarks=landmarks, **values)
    if sample.image_type in TYPES_3D:
        sample.data_3d = reader.take("data_3d", max(min(end, record_end) - reader.offset, 0))
    return sample


def _write_body_2011(sample: FaceImage, writer: Writer) -> Parts:
    return [
        writer.pack(_FACE_2011, sample, landmark_count=len(sample.landmarks)),
        writer.pack_list(_LANDMARK_2011, sample.landmarks),
        writer.pack(_PICTURE_2011, sample, image_length=len(sample.image)),
        sample.image,
        sample.data_3d,
    ]


_PART_2011 = edition2011.Part(
    edition2011.general_header(b"FAC", b"030", "temporal_relation" / Int16ub, certifiable=False),
    edition2011.representation_start(codes.TECHNOLOGIES_2011),
    _read_body_2011,
    _write_body_2011,
)
