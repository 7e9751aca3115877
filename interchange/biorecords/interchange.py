"""Bytes to records and back."""

from dataclasses import replace
from functools import partial
from typing import Any

from biorecords.binary.reader import Reader, misfit
from biorecords.binary.writer import Parts, Writer
from biorecords.errors import RecordError
from biorecords.findings import READABLE, Finding, Report, Severity
from biorecords.formats import CARDS, FORMATS, detection, lookup
from biorecords.model.base import AnyRecord, Content, PlainRecord, Unreadable, Wrapper
from biorecords.model.wrappers import CbeffDocument, DataGroup, PivObject, Transaction

Bytes = bytes | bytearray | memoryview

_WRAPPER_MODELS = {"data_group": DataGroup, "piv": PivObject, "cbeff_xml": CbeffDocument, "itl": Transaction}


def loads(data: Bytes, format: str | None = None) -> AnyRecord:
    """Read leniently. Only the card forms and INCITS 385 need `format`: their bytes do not identify them."""
    return _read(Reader(_immutable(data)), format)


def dumps(record: AnyRecord) -> bytes:
    """Write the record as it is, with its quirks. `convert` makes a strictly conformant one."""
    return b"".join(write(record, Writer()))


def validate(data: Bytes, format: str | None = None) -> list[Finding]:
    """Findings in the order of their offsets. Data that cannot be read gives an error finding."""
    return examine(data, format)[1]


def examine(data: Bytes, format: str | None = None) -> tuple[AnyRecord | None, list[Finding]]:
    """Read and validate in one pass. The record is None if the data cannot be read."""
    format = format and lookup(format).id
    report, record = Report(), None
    try:
        record = _read(Reader(_immutable(data), report=report), format)
    except RecordError as error:
        report.findings.append(_as_finding(error, "record", 0))
    return record, sorted(report.findings, key=lambda finding: finding.offset)


def detect(data: Bytes) -> str | None:
    """The format's id, or None. Look-alike formats are told apart by reading them."""
    found = detection.candidates(bytes(data[: detection.HEAD_SIZE]))
    if len(found) > 1:
        try:
            return loads(data).format
        except RecordError:
            pass
    return found[0] if found else None


def split(record: AnyRecord) -> list[PlainRecord[Any]]:
    """One plain record for each readable sample, without the source's quirks or the bytes after its end."""
    return [
        type(content)(format=content.format, representations=[replace(sample, view=0, quirks={})])
        for content in record.contents()
        if isinstance(content, PlainRecord)
        for sample in content.representations
    ]


def checked_index(record: AnyRecord, index: int) -> int:
    """`index`, if the record has such a sample."""
    count = len(record.representations)
    if not 0 <= index < count:
        raise RecordError(f"index: the record has {count} readable sample(s), counted from 0", path="index")
    return index


def read_content(reader: Reader, *, is_385: bool = False) -> Content:
    """The record inside a wrapper, which fails alone. `is_385` is the wrapper's word."""
    found = detection.candidates(_head(reader))
    try:
        if found and FORMATS[found[0]].wrapper:
            raise RecordError("a wrapper inside a wrapper is not read")
        record = _read(reader, "ansi385:2004" if is_385 and found == ("iso19794-5:2005",) else None)
    except RecordError as error:
        if reader.report:
            reader.report.findings.append(_as_finding(error, reader.path, reader.start))
        return Unreadable(reader.data[reader.start : reader.end], str(error))
    assert not isinstance(record, Wrapper)
    return record


def write(record: AnyRecord | Unreadable, writer: Writer) -> Parts:
    if isinstance(record, Unreadable):
        return [record.data]
    format = lookup(record.format)
    if isinstance(record, PlainRecord):
        found = {record.kind, *(sample.kind for sample in record.representations)}
        if format.wrapper or found != format.kinds:
            raise _needs_conversion(format.id)
    elif not isinstance(record, _WRAPPER_MODELS.get(format.module, ())):
        raise _needs_conversion(format.id)
    return [*format.codec.write(record, writer), writer.trailing(record)]


def _needs_conversion(format: str) -> RecordError:
    return RecordError(f"this record cannot be written as {format} as it is; use convert")


def _immutable(data: Bytes) -> bytes:
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def _head(reader: Reader) -> bytes:
    return reader.data[reader.start : min(reader.start + detection.HEAD_SIZE, reader.end)]


def _read(reader: Reader, format: str | None) -> AnyRecord:
    record = _read_detected(reader) if format is None else _read_named(reader, lookup(format).id)
    if reader.report and isinstance(record, PlainRecord):
        from biorecords.checks import check

        check(record, reader.report)
    return record


def _read_as(format: str, reader: Reader) -> AnyRecord:
    return FORMATS[format].codec.read(reader, format)


def _candidates(reader: Reader) -> tuple[str, ...]:
    head = _head(reader)
    if detection.was_decoded_as_text(head):
        raise RecordError(
            "the data was passed through a text decoder, and is beyond repair; send it as binary"
        )
    found = detection.candidates(head)
    if not found:
        raise detection.refusal(head)
    return found


def _read_detected(reader: Reader) -> AnyRecord:
    found = _candidates(reader)
    if len(found) == 1:
        return _read_as(found[0], reader)
    return reader.best_of([partial(_read_as, format) for format in found])


def _read_named(reader: Reader, format: str) -> AnyRecord:
    """The caller's word decides between look-alikes, unless the bytes plainly say otherwise."""
    if format in CARDS:
        if _head(reader)[:4] == b"FMR\0":
            raise RecordError("this is a minutiae record with a header, not a card form")
        return _read_as(format, reader)
    found = _candidates(reader)
    if found == (format,) or (format, *found) == ("ansi385:2004", "iso19794-5:2005"):
        return _read_as(format, reader)
    actual = found[0]
    if format in found or {format, *found} == {"iso19794-2:2005", "ansi378:2004"}:
        try:
            guess = _read_detected(reader.window(reader.start, reader.end, checked=False))
        except RecordError:
            return _read_as(format, reader)
        if guess.format == format or misfit(guess):
            return _read_as(format, reader)
        actual = guess.format
    raise RecordError(f"expected {format}, found {actual}")


def _as_finding(error: RecordError, path: str, offset: int) -> Finding:
    path, offset = error.path or path, offset if error.offset is None else error.offset
    cause = str(error).removeprefix(f"{path} at byte {offset}: ")
    return Finding(Severity.ERROR, path, offset, READABLE, cause)
