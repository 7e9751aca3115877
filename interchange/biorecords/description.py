"""A record as plain data, for JSON. Pictures and opaque bytes are given by their size only."""

from dataclasses import fields, is_dataclass
from enum import IntFlag
from typing import Any

from biorecords import payload
from biorecords.findings import shown
from biorecords.formats import lookup
from biorecords.model.base import AnyRecord, CaptureTime, PlainRecord, Representation
from biorecords.model.codes import Code
from biorecords.model.images import FaceRecord, ImageRepresentation
from biorecords.model.minutiae import NO_QUALITY, Minutia, Minutiae
from biorecords.model.node import Node
from biorecords.model.wrappers import CbeffDocument, DataGroup, PivObject, Transaction

_LEFT_OUT = {"quirks", "losses", "trailing", "format", "content", "fascn", "image"}


def describe(record: AnyRecord) -> dict[str, Any]:
    """`representations` lists the samples in the order of `split`, inside wrappers too."""
    contents = list(record.contents())
    return {
        "format": record.format,
        "title": lookup(record.format).title,
        **_own_fields(record),
        "representations": [
            _sample(sample, content.format)
            for content in contents
            if isinstance(content, PlainRecord)
            for sample in content.representations
        ],
        "unreadable": [content.reason for content in contents if not isinstance(content, PlainRecord)],
        "trailing_bytes": len(record.trailing),
    }


def _own_fields(record: AnyRecord) -> dict[str, Any]:
    if isinstance(record, FaceRecord):
        return {"temporal_relation": record.temporal_relation}
    if isinstance(record, DataGroup):
        headers = (template.header.items() for template in record.templates)
        return {"templates": [{f"{tag:02X}": value[:16].hex() for tag, value in items} for items in headers]}
    if isinstance(record, PivObject):
        return {"header": _plain(record)}
    if isinstance(record, CbeffDocument):
        return {"namespace": record.namespace, "blocks": [block.info for block in record.blocks]}
    if isinstance(record, Transaction):
        version, type = (record.records[0][number][:32].decode("latin-1") for number in (2, 4))
        types = [logical.type for logical in record.records]
        return {"version": version, "transaction_type": type, "record_types": types}
    return {}


def _sample(sample: Representation, format: str) -> dict[str, Any]:
    described = {"kind": sample.kind.value, "format": format, "dpi": sample.dpi, "quality": sample.quality}
    described |= _plain(sample)
    if not isinstance(sample, ImageRepresentation):
        return described
    picture: dict[str, Any] = {"bytes": len(sample.image), "codec": None}
    if payload.is_raw(sample):
        picture |= {"codec": "raw", "width": sample.width, "height": sample.height}
    elif info := payload.header(sample.image):
        picture |= {"codec": info.codec.value, "width": info.width, "height": info.height}
    return described | {"picture": picture}


def _plain(value: Any) -> Any:
    if isinstance(value, IntFlag):
        return [shown(flag) for flag in value if flag.name]
    if isinstance(value, Code):
        return shown(value)
    if isinstance(value, CaptureTime):
        return str(value) or None
    if isinstance(value, bytes):
        return {"bytes": len(value)}
    if isinstance(value, Node):
        return {"tags": [f"{child.tag:02X}" for child in value.children]}
    if isinstance(value, Minutia) and value.quality == NO_QUALITY:
        return _plain(value._asdict() | {"quality": None})
    if is_dataclass(value):
        named = {
            field.name: getattr(value, field.name) for field in fields(value) if field.name not in _LEFT_OUT
        }
        is_area = not isinstance(value, Representation | PivObject)
        return ({"area": type(value).__name__} if is_area else {}) | _plain(named)
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple | Minutiae) else value
