"""The general header and the start of a representation, which all parts of ISO/IEC 19794:2011 share."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from construct import Bytes, Int8ub, Int16ub, Int32ub

from biorecords.binary.layout import Field, Layout
from biorecords.binary.reader import Reader
from biorecords.binary.rules import NOT_ZERO, Codes, Fixed, Rule, Within
from biorecords.binary.writer import Parts, Writer, size
from biorecords.findings import Severity
from biorecords.model.base import (
    QUALITY_FAILED,
    UNKNOWN_TIME,
    CaptureTime,
    Certification,
    PlainRecord,
    Quality,
    Quirks,
    R,
)


class TimeRule(Rule):
    expected = "a valid time with nothing given below an unknown part"

    def allows(self, value: CaptureTime) -> bool:
        return value == value.valid_part()

    def nearest(self, value: CaptureTime) -> CaptureTime:
        return value.valid_part()


class _PackedTime(TimeRule):
    _PARTS = struct.Struct(">H5BH")
    _NOT_GIVEN = _PARTS.unpack(b"\xff" * 9)

    def __init__(self) -> None:
        self.decode = self._time

    def _time(self, data: bytes) -> CaptureTime:
        parts = self._PARTS.unpack(data)
        if parts == self._NOT_GIVEN:
            return UNKNOWN_TIME
        pairs = zip(parts, self._NOT_GIVEN, strict=True)
        return CaptureTime(*(None if part == blank else part for part, blank in pairs))

    def encode(self, value: CaptureTime) -> bytes:
        pairs = zip(value, self._NOT_GIVEN, strict=True)
        try:
            return self._PARTS.pack(*(blank if part is None else part for part, blank in pairs))
        except struct.error:
            raise KeyError(value) from None


COUNT = Layout("count" / Int8ub)
_QUALITY = Layout(
    "score" / Field(Int8ub, Within(range(101), QUALITY_FAILED)), "vendor" / Int16ub, "algorithm" / Int16ub
)
_CERTIFICATION = Layout("authority" / Field(Int16ub, NOT_ZERO), "scheme" / Int8ub)


def signature(magic: bytes, version: bytes, *also: bytes) -> tuple[Any, ...]:
    """The first eight bytes of every ISO/IEC 19794 and INCITS record."""
    return (
        "magic" / Field(Bytes(4), Fixed(magic + b"\0")),
        "version" / Field(Bytes(4), Fixed(version + b"\0", *also, severity=Severity.WARNING)),
    )


def general_header(magic: bytes, version: bytes, *added: Any, certifiable: bool) -> Layout:
    return Layout(
        *signature(magic, version),
        "length" / Int32ub,
        "count" / Field(Int16ub, NOT_ZERO),
        "certification_flag" / Field(Int8ub, Within(range(1 + certifiable))),
        *added,
    )


def representation_start(technologies: Codes) -> Layout:
    return Layout(
        "length" / Int32ub,
        "capture_time" / Field(Bytes(9), _PackedTime()),
        "technology" / Field(Int8ub, technologies),
        "device_vendor" / Int16ub,
        "device_type" / Int16ub,
        "quality_count" / Int8ub,
    )


@dataclass(frozen=True)
class Part(Generic[R]):
    """One part of the standard.

    `read_body` gets the values read so far, and the offsets at which the representation and the record say
    that they end.
    """

    header: Layout
    start: Layout
    read_body: Callable[[Reader, dict[str, Any], int, int], R]
    write_body: Callable[[R, Writer], Parts]

    def read(self, reader: Reader, record: PlainRecord[R]) -> dict[str, Any]:
        """Fill `record`, and return the general header's values."""
        header = reader.read(self.header, record.quirks)
        flag, record_end = header["certification_flag"], reader.start + header["length"]
        if not header["count"]:
            raise reader.error("count", "the record holds no representation")
        samples = reader.samples(header["count"], lambda at: self._read(at, flag, record_end))
        if flag != any(sample.certifications for sample in samples):
            record.quirks["certification_flag"] = flag
        record.representations = samples
        record.trailing = reader.finish(record.quirks, header["length"])
        return header

    def _read(self, reader: Reader, flag: int, record_end: int) -> R:
        quirks: Quirks = {}
        values = reader.read(self.start)
        length = values.pop("length")
        values["quirks"] = quirks
        values["qualities"] = reader.read_list("qualities", values.pop("quality_count"), _QUALITY, Quality)
        if flag == 1:
            count = reader.take("certifications", 1)[0]
            values["certifications"] = reader.read_list(
                "certifications", count, _CERTIFICATION, Certification
            )
        sample = self.read_body(reader, values, reader.start + length, record_end)
        reader.settle(quirks, "length", length, reader.offset - reader.start)
        return sample

    def write(self, record: PlainRecord[R], writer: Writer, **added: int) -> Parts:
        samples = record.representations
        certified = any(sample.certifications for sample in samples)
        flag = int(certified) or writer.quirks(record).get("certification_flag", 0)
        parts = [part for sample in samples for part in self._write(sample, writer, flag)]
        length = self.header.size + size(parts)
        derived = {"length": length, "count": len(samples), "certification_flag": flag, **added}
        return [writer.pack_shared(self.header, samples, record, **derived), *parts]

    def _write(self, sample: R, writer: Writer, flag: int) -> Parts:
        parts = [writer.pack_list(_QUALITY, sample.qualities)]
        if flag == 1:
            parts.append(writer.pack(COUNT, None, count=len(sample.certifications)))
            parts.append(writer.pack_list(_CERTIFICATION, sample.certifications))
        parts += self.write_body(sample, writer)
        length = self.start.size + size(parts)
        return [writer.pack(self.start, sample, length=length, quality_count=len(sample.qualities)), *parts]
