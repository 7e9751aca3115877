"""The biometric objects of a PIV card: an 88-byte CBEFF header, a record and a signature."""

from datetime import UTC, datetime
from typing import Any

from construct import Bytes, Int8ub, Int16ub, Int24ub, Int32ub

from biorecords.binary import tlv
from biorecords.binary.layout import Field, Layout
from biorecords.binary.reader import Reader
from biorecords.binary.rules import ZERO, Fixed, Scaled
from biorecords.binary.writer import Parts, Writer, size
from biorecords.findings import Severity
from biorecords.formats import cbeff
from biorecords.interchange import read_content
from biorecords.interchange import write as write_content
from biorecords.model.base import CaptureTime, PlainRecord, Quirks
from biorecords.model.codes import Kind
from biorecords.model.wrappers import PivObject

_RESPONSE, _OBJECT, _ERROR_DETECTION = 0x53, 0xBC, b"\xfe\0"
_RAW, _PROCESSED = 0x20, 0x80
_CREATOR_SIZE = 18
_NO_EXPIRY = CaptureTime(9999, 12, 31, 23, 59, 59)


def _time(data: bytes) -> CaptureTime | bytes:
    time = CaptureTime(100 * data[0] + data[1], *data[2:7])
    return time if data[1] < 100 and data[7:] == b"Z" and time == time.valid_part() else data


def _time_bytes(time: CaptureTime | bytes) -> bytes:
    if isinstance(time, bytes):
        return time
    return bytes([*divmod(time.year or 0, 100), *(part or 0 for part in time.valid_part()[1:6]), ord("Z")])


_TIME = Scaled(_time, _time_bytes, "a valid time ending in Z", lambda time: not isinstance(time, bytes))
_QUALITY = Scaled(
    lambda byte: byte - 256 if byte > 127 else byte,
    lambda score: score % 256,
    "-2..100",
    range(-2, 101).__contains__,
)
_CREATOR = Scaled(
    lambda text: text.rstrip(b"\0").decode("latin-1"),
    lambda text: text.encode("latin-1", "replace").ljust(_CREATOR_SIZE, b"\0"),
)
_TIME.severity = Severity.WARNING
_HEADER = Layout(
    "header_version" / Field(Int8ub, Fixed(3)),
    "security_options" / Int8ub,
    "content_length" / Int32ub,
    "signature_length" / Int16ub,
    "format_owner" / Int16ub,
    "format_type" / Int16ub,
    *(name / Field(Bytes(8), _TIME) for name in ("created", "valid_from", "valid_until")),
    "biometric_type" / Int24ub,
    "data_type" / Int8ub,
    "quality" / Field(Int8ub, _QUALITY),
    "creator" / Field(Bytes(_CREATOR_SIZE), _CREATOR),
    "fascn" / Bytes(25),
    "reserved" / Field(Int32ub, ZERO),
)


def read(reader: Reader, format: str) -> PivObject:
    quirks: Quirks = {}
    levels, tags = [reader], []
    for tag in (_RESPONSE, _OBJECT):
        if reader.data.startswith(bytes([tag]), levels[-1].offset, levels[-1].end):
            header = tlv.read_header(levels[-1])
            levels.append(tlv.inside(reader, header))
            tags.append(tag)
            if header.length_size:
                quirks[f"length_size_{tag:X}"] = header.length_size
    record = PivObject(format=format, card_tags=tuple(tags), quirks=quirks, **_read_body(levels[-1], quirks))
    for tag, inside, outside in zip(tags[::-1], levels[:0:-1], levels[-2::-1], strict=True):
        if rest := inside.rest():
            quirks[f"rest_of_{tag:X}"] = rest
        if tag == _OBJECT and reader.data.startswith(_ERROR_DETECTION, outside.offset, outside.end):
            outside.offset += len(_ERROR_DETECTION)
        elif tag == _OBJECT:
            quirks["no_error_detection"] = True
    record.trailing = reader.rest()
    if isinstance(record.content, PlainRecord) and reader.report:
        _check(record, record.content, reader)
    return record


def _read_body(reader: Reader, quirks: Quirks) -> dict[str, Any]:
    values = reader.read(_HEADER, quirks)
    start = reader.skip("content", values.pop("content_length"))
    part = reader.window(start, reader.offset).at("content")
    is_385 = cbeff.declares_385(values["format_owner"], values["format_type"])
    values["content"] = read_content(part, is_385=is_385)
    values["signature"] = reader.take("signature", values.pop("signature_length"))
    return values


def _check(record: PivObject, content: PlainRecord[Any], reader: Reader) -> None:
    owner, type = cbeff.FORMAT_IDS.get(content.format, (record.format_owner, record.format_type))
    if (record.format_owner, record.format_type) not in ((owner, type), cbeff.format_id(content)):
        found = f"{record.format_owner:#06x} {record.format_type:#06x}"
        reader.note(Severity.WARNING, "format_owner", f"{owner:#06x} {type:#06x} for {content.format}", found)
    if record.biometric_type != (expected := cbeff.BIOMETRIC_TYPES[content.kind]):
        reader.note(
            Severity.WARNING, "biometric_type", f"{expected}, as in the record", record.biometric_type
        )
    if not record.signature:
        reader.note(Severity.INFO, "signature_length", "the issuer's signature, before use on a card", "none")


def write(record: PivObject, writer: Writer) -> Parts:
    quirks, content = writer.quirks(record), write_content(record.content, writer)
    header = writer.pack(
        _HEADER, record, content_length=size(content), signature_length=len(record.signature)
    )
    parts = [header, *content, record.signature]
    for tag in reversed(record.card_tags):
        parts.append(quirks.get(f"rest_of_{tag:X}", b""))
        parts = tlv.enclose(tag, parts, quirks.get(f"length_size_{tag:X}", 0))
        if tag == _OBJECT and "no_error_detection" not in quirks:
            parts.append(_ERROR_DETECTION)
    return parts


def wrap(records: list[PlainRecord[Any]], format: str) -> PivObject:
    """Unsigned and without a FASC-N, both of which are the issuer's to add."""
    (record,), now = records, CaptureTime.from_datetime(datetime.now(UTC))
    owner, type = cbeff.format_id(record)
    return PivObject(
        format=format,
        content=record,
        format_owner=owner,
        format_type=type,
        biometric_type=cbeff.BIOMETRIC_TYPES[record.kind],
        data_type=_PROCESSED if record.kind is Kind.MINUTIAE else _RAW,
        created=now,
        valid_from=now,
        valid_until=_NO_EXPIRY,
    )
