"""BER tags and lengths, on asn1crypto. Values are addressed by offset, so a picture is copied only once."""

from collections.abc import Iterator
from typing import NamedTuple

# The public `parse` copies the content at every level. asn1crypto's own classes are built on this function.
from asn1crypto.parser import _parse
from asn1crypto.util import int_to_bytes

from biorecords.binary.reader import Reader
from biorecords.binary.writer import Parts, Writer, size
from biorecords.errors import RecordError
from biorecords.findings import Severity
from biorecords.model.node import Node

MAX_DEPTH = 24
_ELEMENT_COST = 4
_MAX_TAG_SIZE = 4
_CONSTRUCTED = 0x20
_INDEFINITE = 0x80


class Header(NamedTuple):
    """The value is `data[start:end]`; the tag is at `offset`."""

    tag: int
    length_size: int
    offset: int
    start: int
    end: int


def read_header(reader: Reader, name: str = "") -> Header:
    """Step over one element."""
    reader.spend(_ELEMENT_COST)
    data, offset = reader.data, reader.offset
    head = data[offset : min(offset + _MAX_TAG_SIZE + 1, reader.end)]
    tag_size = 1
    if head and head[0] & 0x1F == 0x1F:
        tag_size = next((size for size, byte in enumerate(head[1:], 2) if byte < 0x80), _MAX_TAG_SIZE + 1)
    if tag_size > _MAX_TAG_SIZE or head[tag_size : tag_size + 1] == bytes([_INDEFINITE]):
        raise reader.error(name, "expected a tag of at most 4 bytes and a definite length")
    try:
        start, end = _parse(data, reader.end, offset, lengths_only=True)
    except ValueError:
        raise reader.error(name, "the record is truncated, or a tag or length in it is damaged") from None
    length_size = start - offset - tag_size
    if length_size == len(_length(end - start)):
        length_size = 0
    elif reader.report:
        reader.report.mark(name, offset)
        reader.note(Severity.WARNING, name, "a length in its shortest form", f"one of {length_size} bytes")
    reader.offset = end
    return Header(int.from_bytes(head[:tag_size]), length_size, offset, start, end)


def inside(reader: Reader, header: Header, name: str = "") -> Reader:
    """A reader of the element's value, or of the part `name` that it is."""
    value = reader.window(header.start, header.end)
    return value.at(name) if name else value


def is_one_element(reader: Reader, tag: int) -> bool:
    try:
        header = read_header(reader.window(reader.offset, reader.end, checked=False))
    except RecordError:
        return False
    return (header.tag, header.end) == (tag, reader.end)


def headers(reader: Reader) -> Iterator[Header]:
    while reader.offset < reader.end:
        yield read_header(reader)


def read_tree(reader: Reader) -> Node:
    return _tree(reader, read_header(reader), 0)


def _tree(reader: Reader, header: Header, depth: int) -> Node:
    if not reader.data[header.offset] & _CONSTRUCTED:
        return leaf(reader, header)
    value = inside(reader, header)
    if depth == MAX_DEPTH:
        raise value.error("", f"elements are nested more than {MAX_DEPTH} deep")
    children = tuple(_tree(value, child, depth + 1) for child in headers(value))
    return Node(header.tag, children, header.length_size, header.offset)


def leaf(reader: Reader, header: Header) -> Node:
    """The element with its value as bytes, even if it is constructed."""
    return Node(header.tag, reader.data[header.start : header.end], header.length_size, header.offset)


def enclose(tag: int, parts: Parts, length_size: int = 0) -> Parts:
    return [int_to_bytes(tag) + _length(size(parts), length_size), *parts]


def write_tree(node: Node, writer: Writer) -> Parts:
    parts = (
        [node.data] if node.data else [part for child in node.children for part in write_tree(child, writer)]
    )
    return enclose(node.tag, parts, 0 if writer.conform else node.length_size)


def _length(length: int, at_least: int = 0) -> bytes:
    if length < 0x80 and not at_least:
        return bytes([length])
    digits: bytes = int_to_bytes(length).rjust(at_least - 1, b"\0")
    return bytes([0x80 | len(digits)]) + digits
