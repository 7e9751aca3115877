"""CBEFF in XML, as MOSIP and OASIS BIAS write it. The markup around the records is kept as text."""

import codecs
from dataclasses import replace
from typing import Any

from biorecords.binary.reader import SAMPLE_COST, Reader
from biorecords.binary.writer import Parts, Writer
from biorecords.findings import Report, Severity
from biorecords.formats import base64_text, cbeff
from biorecords.formats.xml_scan import Scan, Span
from biorecords.interchange import read_content
from biorecords.interchange import write as write_content
from biorecords.model.base import PlainRecord, Unreadable
from biorecords.model.codes import Kind
from biorecords.model.wrappers import CbeffDocument, DataBlock

NAMESPACE = "http://standards.iso.org/iso-iec/19785/-3/ed-2/"
_OLDER_NAMESPACE = "http://docs.oasis-open.org/bias/ns/biaspatronformat-1.0/"
_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_TYPES = {Kind.MINUTIAE: "Finger", Kind.FINGER_IMAGE: "Finger", Kind.FACE: "Face", Kind.IRIS: "Iris"}
_SIDES = ("", "Right", "Left")
_FINGERS = ("", "Thumb", "IndexFinger", "MiddleFinger", "RingFinger", "LittleFinger")

_OPENING = f"""<?xml version="1.0" encoding="UTF-8"?>
<BIR xmlns="{NAMESPACE}">
  <BIRInfo><Integrity>false</Integrity></BIRInfo>
"""
_BEFORE_BLOCK = """  <BIR>
    <Version><Major>1</Major><Minor>1</Minor></Version>
    <CBEFFVersion><Major>1</Major><Minor>1</Minor></CBEFFVersion>
    <BIRInfo><Integrity>false</Integrity></BIRInfo>
    <BDBInfo>
      <Format><Organization>{}</Organization><Type>{}</Type></Format>
      <Type>{type}</Type>
      <Subtype>{subtype}</Subtype>
      <Level>{level}</Level>
    </BDBInfo>
    <BDB>"""
_AFTER_BLOCK = "</BDB>\n  </BIR>\n"


def read(reader: Reader, format: str) -> CbeffDocument:
    record, data = CbeffDocument(format=format), reader.data
    if encoding := _WIDE_ENCODINGS.get(data[:2]):
        record.quirks["encoding"] = encoding
        try:
            data = data.decode(encoding).encode()
        except UnicodeError:
            raise reader.error("", "the XML is not valid UTF-16") from None
    scan, done = Scan(data), 0
    document = reader.over(data, reader.report)
    for index, span in enumerate(scan.spans):
        document.offset = span.start
        record.blocks.append(
            _read_block(document.at(f"blocks[{index}]", span.end, SAMPLE_COST), span, data[done : span.start])
        )
        done = span.end
    record.namespace = scan.namespace
    if scan.namespace not in (NAMESPACE, _OLDER_NAMESPACE):
        reader.note(Severity.WARNING, "namespace", NAMESPACE, "another")
    document.offset = len(data) if encoding else scan.end
    record.closing_markup, record.trailing = data[done : document.offset], document.rest()
    return record


def _read_block(reader: Reader, span: Span, markup: bytes) -> DataBlock:
    text = reader.data[span.start : span.end]
    decoded = base64_text.decode(text)
    if decoded is None:
        reader.note(Severity.ERROR, "content", "base64", "other text")
        unreadable = Unreadable(text, "the data block is not valid base64")
        return DataBlock(content=unreadable, markup=markup, info=span.info, quirks={"not_base64": True})
    data, spelling = decoded
    # The record's own offsets count decoded bytes.
    report = reader.report and Report(reader.path)
    content = read_content(reader.over(data, report).at("content"), is_385=_is_385(span.info))
    if reader.report and report:
        moved = (replace(found, offset=span.start + found.offset * 4 // 3) for found in report.findings)
        reader.report.findings += moved
    expected = _TYPES[content.kind] if isinstance(content, PlainRecord) else None
    if expected and span.info.get("Type") in {"Finger", "Face", "Iris"} - {expected}:
        reader.note(Severity.WARNING, "info", f"the Type {expected}, as in the record", span.info["Type"])
    quirks = {"spelling": spelling} if spelling else {}
    return DataBlock(content=content, markup=markup, info=span.info, quirks=quirks)


def _is_385(info: dict[str, str]) -> bool:
    owner = info.get("Format/Organization") or info.get("FormatOwner")
    type = info.get("Format/Type") or info.get("FormatType")
    return (owner, type) == tuple(map(str, cbeff.FORMAT_IDS["ansi385:2004"]))


def write(record: CbeffDocument, writer: Writer) -> Parts:
    parts = []
    for block in record.blocks:
        data = b"".join(write_content(block.content, writer))
        is_text = isinstance(block.content, Unreadable) and "not_base64" in block.quirks
        parts += [block.markup, data if is_text else base64_text.encode(data, block.quirks.get("spelling"))]
    parts.append(record.closing_markup)
    encoding = record.quirks.get("encoding")
    return [b"".join(parts).decode().encode(encoding)] if encoding else parts


def wrap(records: list[PlainRecord[Any]], format: str) -> CbeffDocument:
    blocks = []
    for index, record in enumerate(records):
        side, finger = cbeff.side_and_finger(record)
        markup = (_AFTER_BLOCK if index else _OPENING) + _BEFORE_BLOCK.format(
            *cbeff.format_id(record),
            type=_TYPES[record.kind],
            subtype=f"{_SIDES[side]} {_FINGERS[finger]}".strip(),
            level="Processed" if record.kind is Kind.MINUTIAE else "Raw",
        )
        blocks.append(DataBlock(content=record, markup=markup.encode()))
    return CbeffDocument(format=format, blocks=blocks, closing_markup=f"{_AFTER_BLOCK}</BIR>\n".encode())
