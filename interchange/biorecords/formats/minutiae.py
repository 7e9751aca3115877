"""Minutiae records: ISO/IEC 19794-2:2005 and :2011, INCITS 378-2004 and -2009."""

from functools import partial
from typing import Any

import numpy as np
from construct import Int8ub, Int16ub, Int32ub

from biorecords.binary.layout import Bits, Field, Layout
from biorecords.binary.reader import LENGTH_SLACK, Reader
from biorecords.binary.rules import NOT_ZERO, PRODUCT_OWNER, ZERO, Codes, Within
from biorecords.binary.writer import Parts, Writer, size
from biorecords.errors import UnknownFormatError
from biorecords.findings import Severity
from biorecords.formats import areas, edition2011, finger_codes
from biorecords.formats.detection import EXPORT_ADVICE
from biorecords.formats.edition2011 import signature
from biorecords.formats.finger_codes import (
    DEVICE_ID,
    FINGERS,
    GROUPS,
    SLAPS,
    OneQuality,
    impressions,
    positions,
)
from biorecords.formats.minutiae_areas import DIALECTS
from biorecords.model.base import QUALITY_NOT_REPORTED, UNKNOWN_VENDOR, Quality, Quirks
from biorecords.model.codes import EndingPlacement
from biorecords.model.minutiae import FingerMinutiae, Minutiae, MinutiaeRecord, MinutiaScale

MAX_MINUTIAE = 255
LEAST_ISO_PPCM = 99
AMENDMENT_VERSION = b"035\0"
FIVE_BYTE_SCALE = MinutiaScale(256, None)

_ISO_RESOLUTION = Within(range(LEAST_ISO_PPCM, 1 << 16))
_SIZE = ("width" / Field(Int16ub, NOT_ZERO), "height" / Field(Int16ub, NOT_ZERO))
_ISO_PPCM = tuple(f"{axis}_resolution_ppcm" / Field(Int16ub, _ISO_RESOLUTION) for axis in "xy")
_ANSI_PPCM = tuple(f"{axis}_resolution_ppcm" / Field(Int16ub, NOT_ZERO) for axis in "xy")
_PRODUCT = ("product_owner" / Field(Int16ub, PRODUCT_OWNER), "product_type" / Int16ub)
_DEVICE = Bits(Int16ub, device_compliance=(4, Within(0, 8, otherwise=0)), device_type=(12, DEVICE_ID))
_COUNT = ("count" / Int8ub, "reserved" / Field(Int8ub, ZERO))

_ISO_2005 = Layout(*signature(b"FMR", b" 20"), "length" / Int32ub, _DEVICE, *_SIZE, *_ISO_PPCM, *_COUNT)
_ANSI_2004_TAIL = (*_PRODUCT, _DEVICE, *_SIZE, *_ANSI_PPCM, *_COUNT)
_ANSI_2004 = Layout(*signature(b"FMR", b" 20"), "length" / Int16ub, *_ANSI_2004_TAIL)
_ANSI_2004_LONG = Layout(
    *signature(b"FMR", b" 20"), "escape" / Field(Int16ub, ZERO), "length" / Int32ub, *_ANSI_2004_TAIL
)
_ANSI_2009_START = (*signature(b"FMR", b"030", AMENDMENT_VERSION), "length" / Int32ub, *_PRODUCT)
_ANSI_2009 = Layout(
    *_ANSI_2009_START,
    Bits(Int8ub, device_compliance=(4, Within(0, 8, otherwise=0)), spare=(4, ZERO)),
    "device_type" / Int16ub,
    *_COUNT,
)
_ANSI_2007_DRAFT = Layout(*_ANSI_2009_START, _DEVICE, *_COUNT)


def _old_view(allowed_impressions: Codes, quality: OneQuality) -> Layout:
    return Layout(
        "position" / Field(Int8ub, positions(FINGERS)),
        Bits(Int8ub, view=4, impression=(4, allowed_impressions)),
        "qualities" / Field(Int8ub, quality),
        "minutiae_count" / Int8ub,
    )


_VIEWS = {
    "iso19794-2:2005": _old_view(impressions(range(4), [8]), OneQuality(has_unknown=False)),
    "ansi378:2004": _old_view(
        impressions(range(4), [8], renumbered=finger_codes.OLD_CONTACTLESS), OneQuality(has_unknown=True)
    ),
    "ansi378:2009": Layout(
        "position" / Field(Int8ub, positions(FINGERS, SLAPS, GROUPS, severity=Severity.WARNING)),
        "view" / Field(Int8ub, Within(range(16))),
        "impression"
        / Field(Int8ub, impressions(range(4), [8, 10, 11], range(20, 30), severity=Severity.WARNING)),
        "score" / Field(Int8ub, Within(range(101), 254, 255)),
        "vendor"
        / Field(Int16ub, Within(range(1, 1 << 16), otherwise=UNKNOWN_VENDOR, severity=Severity.WARNING)),
        "algorithm" / Int16ub,
        *_SIZE,
        *_ANSI_PPCM,
        "minutiae_count" / Int8ub,
    ),
}
_BODY_2011 = Layout(
    "position" / Field(Int8ub, positions(FINGERS, SLAPS, GROUPS)),
    "view" / Field(Int8ub, Within(range(16))),
    *_ISO_PPCM,
    "impression" / Field(Int8ub, impressions(range(10), [24, 28, 29])),
    "width" / Field(Int16ub, Within(range(1, 1 << 14))),
    "height" / Field(Int16ub, Within(range(1, 1 << 14))),
    Bits(Int8ub, minutia_size=4, ending_placement=(4, Codes(EndingPlacement, range(2)))),
    "minutiae_count" / Field(Int8ub, Within(range(1, 256))),
)
POSITIONS = {id: layout.rule("position") for id, layout in (_VIEWS | {"iso19794-2:2011": _BODY_2011}).items()}
_EXTENDED = Layout("extended_length" / Int16ub)
_NO_QUALITY = Quality(QUALITY_NOT_REPORTED)


def read(reader: Reader, format: str) -> MinutiaeRecord:
    if format == "iso19794-2:2005":
        return _read_views(_ISO_2005, format, reader)
    if format == "ansi378:2004":
        is_long = reader.data[reader.start + 8 : reader.start + 10] == b"\0\0"
        return _read_views(_ANSI_2004_LONG if is_long else _ANSI_2004, format, reader)
    if format == "ansi378:2009":
        return reader.best_of(
            [partial(_read_views, header, format) for header in (_ANSI_2009, _ANSI_2007_DRAFT)]
        )
    record = MinutiaeRecord(format=format)
    _PART_2011.read(reader, record)
    return record


def write(record: MinutiaeRecord, writer: Writer) -> Parts:
    if record.format == "iso19794-2:2011":
        return _PART_2011.write(record, writer)
    samples, quirks = record.representations, writer.quirks(record)
    parts = [part for sample in samples for part in _write_view(sample, record.format, writer)]
    derived: dict[str, Any] = {"count": len(samples)}
    if record.format == "iso19794-2:2005":
        header = _ISO_2005
    elif record.format == "ansi378:2004":
        is_long = _ANSI_2004.size + size(parts) + quirks.get("length_excess", 0) > 0xFFFF
        header = _ANSI_2004_LONG if is_long or "long_length" in quirks else _ANSI_2004
    else:
        header = _ANSI_2007_DRAFT if "draft_header" in quirks else _ANSI_2009
        if writer.conform and any(sample.position in (*SLAPS, *GROUPS) for sample in samples):
            derived["version"] = AMENDMENT_VERSION
    derived["length"] = header.size + size(parts)
    if not samples and "header" in quirks:
        return [writer.pack(header, record, **quirks["header"], **derived)]
    return [writer.pack_shared(header, samples, record, **derived), *parts]


def _read_views(layout: Layout, format: str, reader: Reader) -> MinutiaeRecord:
    quirks: Quirks = {}
    shared = reader.read(layout, quirks)
    length, count = shared.pop("length"), shared.pop("count")
    if layout is _ANSI_2007_DRAFT:
        quirks["draft_header"] = True
        reader.note(
            Severity.WARNING, "device_type", "a 21-byte header", "the 20-byte header of the 2007 draft"
        )
    elif layout is _ANSI_2004_LONG and length - layout.size + _ANSI_2004.size <= 0xFFFF:
        quirks["long_length"] = True
        if length <= 0xFFFF:
            reader.note(Severity.WARNING, "length", "the 6-byte length form only from 65536", length)
    if not count:
        if reader.data[reader.offset : min(reader.start + length, reader.end)].strip(b"\0"):
            raise UnknownFormatError(
                "not an ISO or ANSI record: its header counts no finger views, and a private layout follows; "
                + EXPORT_ADVICE
            )
        quirks["header"] = shared
    samples = reader.samples(count, partial(_read_view, format, shared, reader.start + length))
    trailing = reader.finish(quirks, length)
    return MinutiaeRecord(format=format, representations=samples, trailing=trailing, quirks=quirks)


def _read_view(format: str, shared: dict[str, Any], record_end: int, reader: Reader) -> FingerMinutiae:
    values = reader.read(_VIEWS[format])
    if format == "ansi378:2009":
        quality = Quality(values.pop("score"), values.pop("vendor"), values.pop("algorithm"))
        values["qualities"] = [] if quality == _NO_QUALITY else [quality]
    return _read_minutiae(reader, format, DIALECTS[format].scale, values | shared, record_end)


def _write_view(sample: FingerMinutiae, format: str, writer: Writer) -> Parts:
    quality = finger_codes.best_quality(sample.qualities, QUALITY_NOT_REPORTED)
    header = writer.pack(_VIEWS[format], sample, minutiae_count=len(sample.minutiae), **quality._asdict())
    return [header, *_write_minutiae(sample, format, DIALECTS[format].scale, writer)]


def _read_body_2011(reader: Reader, values: dict[str, Any], _end: int, record_end: int) -> FingerMinutiae:
    values |= reader.read(_BODY_2011)
    minutia_size = values.pop("minutia_size")
    if minutia_size not in (5, 6):
        reader.offset -= 2
        raise reader.error("minutia_size", f"expected 5 or 6, found {minutia_size}")
    scale = FIVE_BYTE_SCALE if minutia_size == 5 else DIALECTS["iso19794-2:2011"].scale
    return _read_minutiae(reader, "iso19794-2:2011", scale, values, record_end)


def _write_body_2011(sample: FingerMinutiae, writer: Writer) -> Parts:
    scale = FIVE_BYTE_SCALE if sample.minutiae.scale == FIVE_BYTE_SCALE else DIALECTS["iso19794-2:2011"].scale
    header = writer.pack(
        _BODY_2011, sample, minutia_size=scale.row.itemsize, minutiae_count=len(sample.minutiae)
    )
    return [header, *_write_minutiae(sample, "iso19794-2:2011", scale, writer)]


def read_rows(reader: Reader, count: int, scale: MinutiaScale) -> Minutiae:
    row = scale.row
    return Minutiae(np.frombuffer(reader.take("minutiae", count * row.itemsize), row), scale)


def _read_minutiae(
    reader: Reader, format: str, scale: MinutiaScale, values: dict[str, Any], record_end: int
) -> FingerMinutiae:
    minutiae = read_rows(reader, values.pop("minutiae_count"), scale)
    sample = FingerMinutiae(minutiae=minutiae, **values)
    reader.spend(len(minutiae) // 4)
    if length := int.from_bytes(reader.take("extended_length", _EXTENDED.size)):
        _read_extended_data(reader, format, sample, length, record_end)
    return sample


def _read_extended_data(
    reader: Reader, format: str, sample: FingerMinutiae, length: int, record_end: int
) -> None:
    missing = max(reader.offset + length - reader.end, 0)
    if missing > min(LENGTH_SLACK, length - 1) or (missing and record_end > reader.end):
        raise reader.error("areas", f"the record is truncated: {missing} of its {length} bytes are missing")
    present = length - missing
    reader.settle(sample.quirks, "extended_length", length, present)
    # Writers of the 2005 edition disagree on whether an area's length counts its header.
    counted = format != "iso19794-2:2005" or not areas.fills(reader, present, missing, counted_header=False)
    dialect = DIALECTS[format]
    decode = partial(dialect.decode, sample)
    sample.areas += areas.read_areas(
        reader, sample, present, decode, dialect.encode, missing=missing, counted_header=counted
    )
    if counted and format == "iso19794-2:2005" and sample.areas:
        sample.quirks["area_length_counts_header"] = True
        reader.note(
            Severity.INFO, "areas[0].length", "the content's length", "one that counts the header too"
        )


def _write_minutiae(sample: FingerMinutiae, format: str, scale: MinutiaScale, writer: Writer) -> Parts:
    counted = format != "iso19794-2:2005" or "area_length_counts_header" in writer.quirks(sample)
    extended = areas.write_areas(
        sample.areas, sample, writer, DIALECTS[format].encode, counted_header=counted
    )
    rows = sample.minutiae.rescaled(scale).rows.tobytes()
    return [rows, writer.pack(_EXTENDED, sample, extended_length=len(extended)), extended]


_PART_2011 = edition2011.Part(
    edition2011.general_header(b"FMR", b"030", certifiable=True),
    edition2011.representation_start(finger_codes.TECHNOLOGIES),
    _read_body_2011,
    _write_body_2011,
)
