"""ISO/IEC 39794-4 and -5, in DER. Faces are written in ICAO's profile."""

from dataclasses import replace
from typing import Any

from biorecords import payload
from biorecords.binary import tlv
from biorecords.binary.reader import SAMPLE_COST, Reader
from biorecords.binary.writer import Parts, Writer
from biorecords.errors import RecordError
from biorecords.findings import Severity
from biorecords.formats.iso39794 import face, finger
from biorecords.formats.iso39794.binding import read_sample, write_sample
from biorecords.formats.iso39794.types import SEQUENCE, Fields, Integer, MalformedError, required
from biorecords.model.base import PlainRecord
from biorecords.model.codes import Compression
from biorecords.model.images import FaceImage, FaceRecord, FingerImage, FingerImageRecord, ImageRepresentation
from biorecords.model.node import Node

_FACE = "iso39794-5"
_VERSION, _REPRESENTATIONS = 0xA0, 0xA1
_VERSION_TYPE = Fields(Integer(3), Integer(2019, 9999))
_CURRENT_VERSION = Node(_VERSION, (Node(0x80, bytes([3])), Node(0x81, (2019).to_bytes(2))))
_EMPTY_RECORDS = {
    format: Node(tag, (_CURRENT_VERSION, Node(_REPRESENTATIONS, ())))
    for format, tag in (("iso39794-4", 0x64), (_FACE, 0x65))
}


def read(reader: Reader, format: str) -> PlainRecord[Any]:
    tree = tlv.read_tree(reader)
    blocks = tree.find(_REPRESENTATIONS)
    if not blocks or {block.tag for block in blocks.children} != {SEQUENCE}:
        reader.offset = (blocks or tree).offset
        raise reader.error("representations", "expected a list of at least one representation")
    try:
        _VERSION_TYPE.decode(required(tree, _VERSION))
    except MalformedError as error:
        reader.note(Severity.ERROR, "version", *error.args)
    record: PlainRecord[Any] = (
        FaceRecord(format=format) if format == _FACE else FingerImageRecord(format=format)
    )
    if (empty := _holding(tree, ())) != _EMPTY_RECORDS[format]:
        record.quirks["envelope"] = empty
    record.trailing = reader.rest()
    for index, block in enumerate(blocks.children):
        reader.offset = block.offset
        part = reader.at(f"representations[{index}]", cost=SAMPLE_COST)
        record.representations.append(
            _read_face(part, block) if format == _FACE else _read_finger(part, block)
        )
    return record


def write(record: PlainRecord[Any], writer: Writer) -> Parts:
    if not record.representations:
        raise RecordError(f"a {record.format} record needs at least one representation")
    is_face = record.format == _FACE
    bindings = face.BINDINGS if is_face else finger.BINDINGS
    blocks = tuple(write_sample(sample, bindings, writer, is_face) for sample in record.representations)
    empty = writer.quirks(record).get("envelope", _EMPTY_RECORDS[record.format])
    return tlv.write_tree(_holding(empty, blocks), writer)


def _holding(tree: Node, blocks: tuple[Node, ...]) -> Node:
    holder = tree.find(_REPRESENTATIONS)
    children = (replace(child, value=blocks) if child is holder else child for child in tree.children)
    return replace(tree, value=tuple(children))


def _read_face(reader: Reader, block: Node) -> FaceImage:
    sample = FaceImage(image=b"", compression=Compression.JPEG)
    read_sample(reader, block, sample, face.BINDINGS, extension_blocks=True)
    if not block.find(*face.SIZE.path):
        sample.quirks["absent"] = {face.SIZE.path}
        _measure(sample)
    return sample


def _read_finger(reader: Reader, block: Node) -> FingerImage:
    sample = FingerImage(image=b"", compression=Compression.PNG)
    sample.set_resolution(0)
    read_sample(reader, block, sample, finger.BINDINGS, extension_blocks=False)
    _measure(sample)
    return sample


def _measure(sample: ImageRepresentation) -> None:
    """For a record that does not state the picture's size."""
    if info := payload.header(sample.image):
        sample.width, sample.height, sample.bit_depth = info.width, info.height, info.bits
