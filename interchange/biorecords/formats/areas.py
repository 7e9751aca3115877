"""Extended data: a run of areas, each with a type and a length."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from construct import Int16ub

from biorecords.binary.layout import Layout
from biorecords.binary.reader import Reader
from biorecords.binary.writer import Writer
from biorecords.errors import RecordError
from biorecords.findings import Severity
from biorecords.model.base import OpaqueArea, Representation

Area = TypeVar("Area")
# Gives None for a type that has no model, and raises RecordError for malformed content.
Decode = Callable[[int, Reader], Area | None]
Encode = Callable[[Area, Writer], tuple[int, bytes]]

_HEADER = Layout("type" / Int16ub, "length" / Int16ub)


def fills(reader: Reader, size: int, missing: int, counted_header: bool) -> bool:
    """Whether areas fill the next `size` bytes exactly, the last of them lacking `missing` more."""
    offset, end = reader.offset, reader.offset + size
    while offset + _HEADER.size <= end:
        reader.spend(1)
        length = int.from_bytes(reader.data[offset + 2 : offset + 4]) + (
            0 if counted_header else _HEADER.size
        )
        if length < _HEADER.size:
            return False
        offset += length
    return offset == end + missing


def read_areas(
    reader: Reader,
    sample: Representation,
    size: int,
    decode: Decode[Area],
    encode: Encode[Area],
    *,
    missing: int = 0,
    counted_header: bool = True,
) -> list[Area | OpaqueArea]:
    """An area that cannot be decoded stays opaque, and so does a block that cannot be divided into areas."""
    if not fills(reader, size, missing, counted_header):
        sample.quirks["undivided_areas"] = reader.take("areas", size)
        reader.note(Severity.WARNING, "areas", f"areas that fill {size + missing} bytes", "other lengths")
        return []
    areas: list[Area | OpaqueArea] = []
    end = reader.offset + size
    while reader.offset < end:
        part = reader.at(f"areas[{len(areas)}]", end)
        header = part.read(_HEADER)
        length = header["length"] - (_HEADER.size if counted_header else 0)
        content = part.take("content", min(length, end - part.offset))
        if len(content) < length:
            part.note(Severity.WARNING, "length", header["length"] - missing, header["length"])
        areas.append(_decoded(part, sample, header["type"], content, decode, encode))
        reader.offset = part.offset
    return areas


def _decoded(
    part: Reader,
    sample: Representation,
    type: int,
    content: bytes,
    decode: Decode[Area],
    encode: Encode[Area],
) -> Area | OpaqueArea:
    try:
        area = decode(type, part.over(content))
        usual = None if area is None else encode(area, Writer())
    except RecordError:
        part.spend(len(content) // 8)
        part.note(
            Severity.WARNING, "length", f"the content of a type {type} area", "too few or malformed bytes"
        )
        return OpaqueArea(type, content)
    if area is None:
        return OpaqueArea(type, content)
    part.spend(len(content) // 8)
    if usual != (type, content):
        spellings = sample.quirks.setdefault("area_spellings", {})
        spellings[part.path.rpartition(".")[2], usual] = content
        part.note(Severity.WARNING, "content", "nothing but the area's fields", "spare bits or bytes")
    return area


def write_areas(
    areas: Iterable[Any],
    sample: Representation,
    writer: Writer,
    encode: Encode[Any],
    *,
    counted_header: bool = True,
) -> bytes:
    quirks = writer.quirks(sample)
    encoded = [
        (area.type, area.data) if isinstance(area, OpaqueArea) else encode(area, writer) for area in areas
    ]
    parts = []
    for index, (type, usual) in enumerate(encoded):
        content = quirks.get("area_spellings", {}).get((f"areas[{index}]", (type, usual)), usual)
        length = len(content) + (_HEADER.size if counted_header else 0)
        if index == len(encoded) - 1:
            length += quirks.get("extended_length_excess", 0)
        parts += [writer.pack(_HEADER, None, type=type, length=length), content]
    return b"".join([*parts, quirks.get("undivided_areas", b"")])
