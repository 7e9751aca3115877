"""Segmentations, annotations and comments in ISO/IEC 19794-4:2011."""

from construct import Int8ub, Int16ub

from biorecords.binary.layout import Field, Layout
from biorecords.binary.reader import Reader
from biorecords.binary.rules import Codes
from biorecords.binary.writer import Writer
from biorecords.errors import RecordError
from biorecords.formats.edition2011 import COUNT
from biorecords.formats.finger_codes import FINGERS, GROUPS, PALMS, SLAPS, positions
from biorecords.model.codes import AnnotationReason
from biorecords.model.images import Annotation, Annotations, Comment, Segment, Segmentation

SEGMENTATION, ANNOTATIONS = 1, 2
COMMENTS = range(3, 256)
POSITIONS = positions(FINGERS, SLAPS, PALMS, GROUPS)

_SEGMENTATION = Layout(
    "vendor" / Int16ub,
    "algorithm" / Int16ub,
    "score" / Int8ub,
    "quality_vendor" / Int16ub,
    "quality_algorithm" / Int16ub,
    "count" / Int8ub,
)
_SEGMENT = Layout("position" / Field(Int8ub, POSITIONS), "quality" / Int8ub, "count" / Int8ub)
_POINT = Layout("x" / Int16ub, "y" / Int16ub)
_ORIENTATION = Layout("orientation" / Int8ub)
_REASONS = Codes(AnnotationReason, [1, 2], otherwise=AnnotationReason.NO_USABLE_PRINT)
_ANNOTATION = Layout("position" / Field(Int8ub, POSITIONS), "reason" / Field(Int8ub, _REASONS))
_FAILED_SEGMENTATION = 255

TypedArea = Segmentation | Annotations | Comment


def decode(type: int, reader: Reader) -> TypedArea | None:
    if type == SEGMENTATION:
        values = reader.read(_SEGMENTATION)
        count = values.pop("count")
        if count == _FAILED_SEGMENTATION and reader.offset == reader.end:
            return None
        return Segmentation(reader.each("segments", count, _read_segment), **values)
    if type == ANNOTATIONS:
        return Annotations(reader.read_list("entries", reader.read(COUNT)["count"], _ANNOTATION, Annotation))
    if type in COMMENTS:
        return Comment(reader.data.decode("latin-1"), type)
    return None


def encode(area: TypedArea, writer: Writer) -> tuple[int, bytes]:
    if isinstance(area, Segmentation):
        header = writer.pack(_SEGMENTATION, area, count=len(area.segments))
        return SEGMENTATION, header + b"".join(_write_segment(segment, writer) for segment in area.segments)
    if isinstance(area, Annotations):
        count = writer.pack(COUNT, None, count=len(area.entries))
        return ANNOTATIONS, count + writer.pack_list(_ANNOTATION, area.entries)
    try:
        return area.type, area.text.encode("latin-1", "replace" if writer.conform else "strict")
    except UnicodeEncodeError:
        raise RecordError("text: a comment holds one byte for each character", path="text") from None


def _read_segment(reader: Reader) -> Segment:
    values = reader.read(_SEGMENT)
    points = reader.read_list("points", values.pop("count"), _POINT, lambda x, y: (x, y))
    return Segment(points=tuple(points), **values, **reader.read(_ORIENTATION))


def _write_segment(segment: Segment, writer: Writer) -> bytes:
    points = b"".join(writer.pack(_POINT, None, x=x, y=y) for x, y in segment.points)
    return (
        writer.pack(_SEGMENT, segment, count=len(segment.points))
        + points
        + writer.pack(_ORIENTATION, segment)
    )
