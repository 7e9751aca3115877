"""ICAO data groups 2, 3 and 4: a passport's faces, fingers and irises."""

from typing import Any

from biorecords.binary import tlv
from biorecords.binary.reader import Reader
from biorecords.binary.writer import Parts, Writer
from biorecords.errors import RecordError
from biorecords.findings import Report, Severity
from biorecords.formats import FORMATS, cbeff
from biorecords.interchange import read_content
from biorecords.interchange import write as write_content
from biorecords.model.base import Content, PlainRecord, Quirks
from biorecords.model.node import Node
from biorecords.model.wrappers import BiometricTemplate, DataGroup

_TAGS = {"icao-dg2": 0x75, "icao-dg3": 0x63, "icao-dg4": 0x76}
_GROUP, _COUNT, _TEMPLATE, _HEADER = 0x7F61, 0x02, 0x7F60, 0xA1
_BLOCK_19794, _BLOCK_39794, _STANDARD_DATA = 0x5F2E, 0x7F2E, 0xA1
_VERSION, _TYPE, _SUBTYPE, _FORMAT_OWNER, _FORMAT_TYPE = 0x80, 0x81, 0x82, 0x87, 0x88


def read(reader: Reader, format: str) -> DataGroup:
    record = DataGroup(format=format)
    outer = _enter(reader, _TAGS[format], "record", record.quirks)
    group = _enter(outer, _GROUP, "templates", record.quirks)
    count = _enter(group, _COUNT, "count", record.quirks)
    if count.end - count.start != 1:
        raise count.error("count", "expected one byte")
    declared = count.take("count", 1)[0]
    while group.offset < group.end:
        if len(record.templates) == 0xFF:
            raise group.error("templates", "there are more than 255")
        quirks: Quirks = {}
        name = f"templates[{len(record.templates)}]"
        record.templates.append(
            _read_template(_enter(group, _TEMPLATE, name, quirks).at(name), quirks, format)
        )
    reader.settle(record.quirks, "count", declared, len(record.templates))
    record.issuer_data = tuple(tlv.leaf(outer, header) for header in tlv.headers(outer))
    record.trailing = reader.rest()
    return record


def write(record: DataGroup, writer: Writer) -> Parts:
    quirks = writer.quirks(record)
    count = len(record.templates) + quirks.get("count_excess", 0)
    if not 0 <= count <= 0xFF:
        raise RecordError(f"templates: expected at most 255, found {count}", path="templates")
    group = _enclose(_COUNT, [bytes([count])], quirks)
    group += (part for template in record.templates for part in _write_template(template, writer))
    parts = _enclose(_GROUP, group, quirks) + _write_nodes(record.issuer_data, writer)
    return _enclose(_TAGS[record.format], parts, quirks)


def wrap(records: list[PlainRecord[Any]], format: str) -> DataGroup:
    templates = []
    for record in records:
        values = {_VERSION: b"\1\1", **_header_values(record)}
        header = Node(_HEADER, tuple(Node(tag, value) for tag, value in values.items()))
        templates.append(BiometricTemplate(content=record, before=(header,)))
    return DataGroup(format=format, templates=templates)


def _header_values(record: PlainRecord[Any]) -> dict[int, bytes]:
    (side, finger), (owner, type) = cbeff.side_and_finger(record), cbeff.format_id(record)
    return {
        _TYPE: bytes([cbeff.BIOMETRIC_TYPES[record.kind]]),
        _SUBTYPE: bytes([finger << 2 | side]),
        _FORMAT_OWNER: owner.to_bytes(2),
        _FORMAT_TYPE: type.to_bytes(2),
    }


def _enter(reader: Reader, tag: int, name: str, quirks: Quirks) -> Reader:
    header = tlv.read_header(reader, name)
    if header.tag != tag:
        reader.offset = header.offset
        raise reader.error(name, f"expected the tag {tag:02X}, found {header.tag:02X}")
    if header.length_size:
        quirks[f"length_size_{tag:X}"] = header.length_size
    return tlv.inside(reader, header)


def _enclose(tag: int, parts: Parts, quirks: Quirks) -> Parts:
    return tlv.enclose(tag, parts, quirks.get(f"length_size_{tag:X}", 0))


def _write_nodes(nodes: tuple[Node, ...], writer: Writer) -> Parts:
    return [part for node in nodes for part in tlv.write_tree(node, writer)]


def _usual_tags(content: Content) -> tuple[int, ...]:
    is_der = isinstance(content, PlainRecord) and content.format.startswith("iso39794")
    return (_BLOCK_39794, _STANDARD_DATA) if is_der else (_BLOCK_19794,)


def _read_template(reader: Reader, quirks: Quirks, format: str) -> BiometricTemplate:
    before = []
    for header in tlv.headers(reader):
        if header.tag in (_BLOCK_19794, _BLOCK_39794):
            break
        before.append(_read_header(reader, header) if header.tag == _HEADER else tlv.leaf(reader, header))
    else:
        raise reader.error("content", "the template holds no biometric data block")
    reader.offset = header.offset
    block, tags = _enter(reader, header.tag, "content", quirks), [header.tag]
    if header.tag == _BLOCK_39794 and tlv.is_one_element(block, _STANDARD_DATA):
        block = _enter(block, _STANDARD_DATA, "content", quirks)
        tags.append(_STANDARD_DATA)
    content = read_content(block.at("content"))
    after = tuple(tlv.leaf(reader, header) for header in tlv.headers(reader))
    template = BiometricTemplate(content=content, before=tuple(before), after=after, quirks=quirks)
    if tuple(tags) != _usual_tags(content):
        quirks["block_tags"] = tuple(tags)
    if reader.report:
        _check(template, format, reader.report)
    return template


def _read_header(reader: Reader, header: tlv.Header) -> Node:
    values = tlv.inside(reader, header, "header")
    return Node(
        header.tag, tuple(tlv.leaf(values, value) for value in tlv.headers(values)), header.length_size
    )


def _write_template(template: BiometricTemplate, writer: Writer) -> Parts:
    quirks, block = writer.quirks(template), write_content(template.content, writer)
    for tag in reversed(quirks.get("block_tags", _usual_tags(template.content))):
        block = _enclose(tag, block, quirks)
    parts = _write_nodes(template.before, writer) + block + _write_nodes(template.after, writer)
    return _enclose(_TEMPLATE, parts, quirks)


def _check(template: BiometricTemplate, format: str, report: Report) -> None:
    header, content = template.header, template.content
    names = {_TYPE: "type", _SUBTYPE: "subtype", _FORMAT_OWNER: "format_owner", _FORMAT_TYPE: "format_type"}
    for tag in (_FORMAT_OWNER, _FORMAT_TYPE):
        if tag not in header:
            report.error(f"header.{names[tag]}", f"the required tag {tag:02X}", "none")
    if not isinstance(content, PlainRecord):
        return
    if content.format not in FORMATS[format].inner:
        severity = Severity.WARNING if content.kind in FORMATS[format].kinds else Severity.ERROR
        report.add(severity, "content", " or ".join(FORMATS[format].inner), content.format)
    if found := template.quirks.get("block_tags"):
        usual, found = (" and ".join(f"{tag:X}" for tag in tags) for tags in (_usual_tags(content), found))
        report.error("content", f"the tag {usual} around {content.format}", found)
    for tag, expected in _header_values(content).items():
        numbers = int.from_bytes(expected), int.from_bytes(header.get(tag, expected))
        if numbers[0] != numbers[1] and (tag != _SUBTYPE or all(numbers)):
            report.warning(
                f"header.{names[tag]}", f"{expected.hex()}, as in the record", header[tag][:4].hex()
            )
