"""ANSI/NIST-ITL transactions in the traditional encoding."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from biorecords.binary.reader import SAMPLE_COST, Reader
from biorecords.binary.writer import Parts, Writer, size
from biorecords.errors import ConversionError, RecordError
from biorecords.findings import Report, Severity
from biorecords.formats.itl import samples, text
from biorecords.formats.itl.text import END_OF_FIELD, END_OF_RECORD
from biorecords.model.base import PlainRecord
from biorecords.model.wrappers import ItlField, ItlRecord, Transaction

MAX_FIELDS = 1000

# The untagged types, and the size of their headers after the length.
_HEADER_SIZES = {3: 14, 4: 14, 5: 14, 6: 14, 7: 1, 8: 8}
_LENGTH_FIELD = re.compile(rb"(\d{1,3}\.0{0,8}1):(\d{1,12})(?=[\x1c\x1d])")
_TAG = re.compile(rb"(\d{1,3}\.\d{1,9}):")
_IDC, _VERSION, _CONTENTS, _IMAGE = 2, 2, 3, 999
_MOST_IDCS = 99


def read(reader: Reader, format: str) -> Transaction:
    records = reader.each("records", 1, lambda part: _read_tagged(part, 1))
    try:
        types = _listed_types(records[0])
    except RecordError as error:
        reader.offset = reader.start
        raise reader.error("records[0]", str(error)) from None
    for type in types:
        part = reader.at(f"records[{len(records)}]", cost=SAMPLE_COST)
        records.append(_read_binary(part, type) if type in _HEADER_SIZES else _read_tagged(part, type))
        reader.offset = part.offset
    if reader.report:
        _check(records, reader.report)
    return Transaction(format=format, records=records, trailing=reader.rest())


def write(record: Transaction, writer: Writer) -> Parts:
    if not record.records or record.records[0].type != 1:
        raise RecordError("records: a transaction starts with a type-1 record", path="records")
    head, *others = record.records
    if _listed_types(head) != [other.type for other in others]:
        head = ItlRecord(1, list(head.fields), quirks=head.quirks)
        idcs = (other.header[0] if other.header else text.first(other, _IDC) for other in others)
        listed = ((other.type, f"{idc:02}") for other, idc in zip(others, idcs, strict=True))
        head[_CONTENTS] = text.joined([(1, len(others)), *listed])
    return [part for logical in (head, *others) for part in _write_record(logical, writer)]


def wrap(records: list[PlainRecord[Any]], format: str) -> Transaction:
    """The transaction type and the agencies are placeholders, to be replaced as the receiver asks."""
    if len(records) > _MOST_IDCS:
        raise ConversionError(f"{format} holds at most {_MOST_IDCS} samples")
    today = f"{datetime.now(UTC):%Y%m%d}"
    values = {_VERSION: "0400", 4: "MISC", 5: today, 7: samples.AGENCY, 8: samples.AGENCY, 9: uuid4().hex}
    head = samples.tagged(1, values | {11: "00.00", 12: "00.00"})
    logical = [samples.as_logical(record.only(), idc, today) for idc, record in enumerate(records, 1)]
    return Transaction(format=format, records=[head, *logical])


def _listed_types(head: ItlRecord) -> list[int]:
    return [row[0] for row in text.numbers(head, _CONTENTS, 1)[1:]]


def _read_binary(reader: Reader, type: int) -> ItlRecord:
    length = int.from_bytes(reader.take("length", 4))
    header = reader.take("header", _HEADER_SIZES[type])
    return ItlRecord(type, header=header, image=reader.take("image", reader.start + length - reader.offset))


def _read_tagged(reader: Reader, type: int) -> ItlRecord:
    data, record = reader.data, ItlRecord(type)
    found = _LENGTH_FIELD.match(data, reader.offset, reader.end)
    if not found or int(found[1].partition(b".")[0]) != type:
        raise reader.error("length", f"the record is truncated, or does not start with field {type}.001")
    reader.skip("length", int(found[2]))
    offset, end = found.end(), reader.offset - 1
    if end < offset or data[end : reader.offset] != END_OF_RECORD:
        reader.offset = reader.start
        raise reader.error("length", "the record does not end where its length says")
    if found[1].decode() != f"{type}.001":
        record.quirks["length_tag"] = found[1].decode()
    if found[2].startswith(b"0"):
        record.quirks["length_digits"] = len(found[2])
    while offset < end:
        if data[offset : offset + 1] != END_OF_FIELD or len(record.fields) == MAX_FIELDS:
            reader.offset = offset
            raise reader.error("fields", f"expected a separator and at most {MAX_FIELDS:,} fields")
        tag = _TAG.match(data, offset + 1, end)
        field, start = (ItlField(tag[1].decode(), b""), tag.end()) if tag else (ItlField("", b""), offset + 1)
        if reader.report:
            reader.report.mark(f"fields[{len(record.fields)}]", offset + 1)
        # A picture may hold any byte, so it runs to the end. In types 1, 2 and 9 no field is a picture.
        is_picture = field.number == _IMAGE and type > 9
        separator = -1 if is_picture else data.find(END_OF_FIELD, start, end)
        offset = end if separator < 0 else separator
        field.value = data[start:offset]
        record.fields.append(field)
        # Text is parsed later, whenever the samples are asked for.
        reader.spend(2 + (0 if is_picture else sum(map(field.value.count, text.WITHIN_FIELD)) // 2))
    return record


def _write_record(record: ItlRecord, writer: Writer) -> Parts:
    if record.type in _HEADER_SIZES:
        return [(4 + len(record.header) + len(record.image)).to_bytes(4), record.header, record.image]
    quirks, parts = writer.quirks(record), []
    for field in record.fields:
        if not (field.number == _IMAGE and field is record.fields[-1]) and END_OF_FIELD in field.value:
            raise RecordError(f"field {field.tag} holds a field separator", path="fields")
        parts += [END_OF_FIELD + (f"{field.tag}:".encode() if field.tag else b""), field.value]
    tag = quirks.get("length_tag", f"{record.type}.001")
    rest, digits = len(tag) + 1 + size(parts) + 1, quirks.get("length_digits", 1)
    # The length counts its own digits.
    while len(str(rest + digits)) > digits:
        digits += 1
    return [f"{tag}:{rest + digits:0{digits}}".encode(), *parts, END_OF_RECORD]


def _check(records: list[ItlRecord], report: Report) -> None:
    head = records[0]
    if not re.fullmatch(rb"0[2-9]\d\d", head[_VERSION]):
        report.warning(
            _path(records, 0, _VERSION), "a version such as 0400 in field 1.002", head[_VERSION][:8]
        )
    listed = text.table(head, _CONTENTS)
    if not listed or [text.as_number(item) for item in listed[0][1:2]] != [len(records) - 1]:
        report.warning(
            _path(records, 0, _CONTENTS), f"a count of {len(records) - 1} in field 1.003", "another"
        )
    for index, record in enumerate(records):
        for number, count in Counter(field.number for field in record.fields).items():
            if not number:
                report.add(Severity.WARNING, _path(records, index, 0), "a field's tag", "text without one")
            elif count > 1:
                report.warning(
                    _path(records, index, number),
                    f"field {record.type}.{number:03} once",
                    f"it {count} times",
                )
    samples.check(records, report)


def _path(records: list[ItlRecord], index: int, number: int) -> str:
    places = [place for place, field in enumerate(records[index].fields) if field.number == number]
    return f"records[{index}]" + (f".fields[{places[-1]}]" if places else "")
