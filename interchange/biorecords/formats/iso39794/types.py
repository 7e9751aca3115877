"""The ASN.1 types of ISO/IEC 39794, each with a conversion to the model and back.

Tags and values follow the schemas of ISO/IEC 39794-1 and -5, copyright ISO/IEC, in ICAO's profile.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, NamedTuple

from asn1crypto.util import int_from_bytes, int_to_bytes

from biorecords.binary.rules import Codes
from biorecords.binary.writer import Writer
from biorecords.errors import RecordError
from biorecords.model.base import QUALITY_FAILED, UNKNOWN_VENDOR, CaptureTime, Certification, Quality
from biorecords.model.node import Node

SEQUENCE = 0x30
_CODE, _EXTENSION = 0x80, 0xA1

Value = bytes | tuple[Node, ...]


class MalformedError(Exception):
    """Its arguments are what was expected and what was found."""


class UnmodelledError(Exception):
    """A valid item of a list has no counterpart in the model."""


class Style(NamedTuple):
    """An enumeration is a plain code or, in ICAO's profile, an extension block with a fallback."""

    writer: Writer
    extension_blocks: bool


class Type:
    """`encode` gives None for a value that is written by leaving the field out."""

    constructed = True

    def decode(self, node: Node) -> Any:
        raise NotImplementedError

    def encode(self, value: Any, style: Style) -> Value | None:
        raise NotImplementedError

    def tag(self, number: int) -> int:
        return (0xA0 if self.constructed else 0x80) + number


def required(node: Node, *path: int) -> Node:
    found = node.find(*path)
    if found is None:
        raise MalformedError(f"an element with the tag {path[-1]:02X}", "none")
    return found


def nested(path: Sequence[int], value: Value | None) -> tuple[Node, ...]:
    for tag in reversed(path):
        value = (Node(tag, value or b""),)
    assert isinstance(value, tuple)
    return value


class Octets(Type):
    constructed = False

    def decode(self, node: Node) -> bytes:
        return node.data

    def encode(self, value: bytes, style: Style) -> Value:
        return value


@dataclass
class Integer(Type):
    """The model's value is the stored one divided by `per_unit`."""

    low: int = 0
    high: int = 0xFFFF
    per_unit: int = 1
    constructed = False

    def decode(self, node: Node) -> Any:
        number = int_from_bytes(node.data, signed=True) if 1 <= len(node.data) <= 8 else None
        if number is None or not self.low <= number <= self.high:
            found = f"{len(node.data)} bytes" if number is None else number
            raise MalformedError(f"an integer in {self.low}..{self.high}", found)
        return number if self.per_unit == 1 else number / self.per_unit

    def encode(self, value: float | None, style: Style) -> Value | None:
        if value is None:
            return None
        if not self.low <= (number := round(value * self.per_unit)) <= self.high:
            raise RecordError(f"expected {self.low}..{self.high}, found {number}")
        return bytes(int_to_bytes(number, signed=True))


NUMBER = Integer()


@dataclass
class Coded(Type):
    """A bare ENUMERATED. `absent` is what it means when the field is left out."""

    codes: Codes
    absent: int | None = None
    constructed = False

    def decode(self, node: Node) -> Any:
        return self.codes.member(NUMBER.decode(node))

    def encode(self, value: Any, style: Style) -> Value | None:
        if style.writer.conform and value != self.absent:
            value = self.codes.nearest(value)
        return (
            None
            if value == self.absent
            else NUMBER.encode(style.writer.encode("code", self.codes, value), style)
        )


@dataclass
class Enumerated(Coded):
    """Read in either form."""

    always_code: bool = False
    constructed = True

    def decode(self, node: Node) -> Any:
        return super().decode(_code_in(node))

    def encode(self, value: Any, style: Style) -> Value | None:
        code = super().encode(value, style)
        return code and _as_choice(code, style.extension_blocks and not self.always_code)


class EnumeratedNumber(Type):
    def decode(self, node: Node) -> Any:
        return NUMBER.decode(_code_in(node))

    def encode(self, value: int, style: Style) -> Value:
        return _as_choice(NUMBER.encode(value, style), style.extension_blocks)


def _code_in(node: Node) -> Node:
    return node.find(_EXTENSION, _CODE) or required(node, _CODE)


def _as_choice(code: Value | None, extension_block: bool) -> Value:
    return nested((_EXTENSION, _CODE) if extension_block else (_CODE,), code)


class Fields(Type):
    """A SEQUENCE whose tags count from 0, as a tuple. Those from `needed` on may be absent, as None."""

    def __init__(self, *types: Type, needed: int | None = None) -> None:
        self.types, self.needed = types, len(types) if needed is None else needed

    def decode(self, node: Node) -> Any:
        values = []
        for number, type in enumerate(self.types):
            child = required(node, type.tag(number)) if number < self.needed else node.find(type.tag(number))
            values.append(child and type.decode(child))
        return tuple(values)

    def encode(self, value: Sequence[Any], style: Style) -> Value | None:
        children = []
        for number, (type, item) in enumerate(zip(self.types, value, strict=True)):
            content = None if item is None else type.encode(item, style)
            if content is not None:
                children.append(Node(type.tag(number), content))
            elif number < self.needed:
                return None
        return tuple(children)


@dataclass
class Mapped(Type):
    """Another type, with a function each way."""

    type: Type
    to_model: Callable[[Any], Any]
    from_model: Callable[[Any], Any]

    def __post_init__(self) -> None:
        self.constructed = self.type.constructed

    def decode(self, node: Node) -> Any:
        return self.to_model(self.type.decode(node))

    def encode(self, value: Any, style: Style) -> Value | None:
        return self.type.encode(self.from_model(value), style)


@dataclass
class ListOf(Type):
    item: Type
    item_tag: int = SEQUENCE

    def decode(self, node: Node) -> list[Any]:
        items = []
        for child in node.each(self.item_tag):
            with suppress(UnmodelledError):
                items.append(self.item.decode(child))
        return items

    def encode(self, value: Sequence[Any], style: Style) -> Value:
        contents = (self.item.encode(item, style) for item in value)
        return tuple(Node(self.item_tag, content) for content in contents if content is not None)


class Booleans(Type):
    """A SEQUENCE of optional booleans, as flags. `specified` is set whenever the block is there."""

    def __init__(self, *flags: IntFlag, specified: int = 0) -> None:
        self.flags, self.specified = flags, specified

    def decode(self, node: Node) -> IntFlag:
        found = ((flag, node.find(0x80 + number)) for number, flag in enumerate(self.flags))
        return type(self.flags[0])(
            self.specified + sum(flag for flag, child in found if child and any(child.data))
        )

    def encode(self, value: int, style: Style) -> Value | None:
        if not value & (self.specified + sum(self.flags)):
            return None
        return tuple(Node(0x80 + n, b"\xff" if value & flag else b"\0") for n, flag in enumerate(self.flags))


class _ScoreOrError(Type):
    _SCORE = Integer(0, 100)

    def decode(self, node: Node) -> Any:
        return QUALITY_FAILED if node.find(0xA1) else self._SCORE.decode(required(node, 0x80))

    def encode(self, value: int, style: Style) -> Value:
        if value == QUALITY_FAILED:
            return nested([0xA1], EnumeratedNumber().encode(0, style))
        return nested([0x80], self._SCORE.encode(value, style))


_ID = Integer(1)
# An id of 0 does not exist here.
REGISTRY_ID = Mapped(Fields(_ID, _ID), tuple, lambda ids: (ids[0] or UNKNOWN_VENDOR, ids[1] or 1))
CERTIFICATIONS = ListOf(Mapped(REGISTRY_ID, Certification._make, tuple))
QUALITIES = ListOf(
    Mapped(
        Fields(REGISTRY_ID, _ScoreOrError()),
        lambda block: Quality(block[1], *block[0]),
        lambda quality: ((quality.vendor, quality.algorithm), quality.score),
    )
)
_TIME_PARTS = [(0, 9999), (1, 12), (1, 31), (0, 23), (0, 59), (0, 59), (0, 999)]
TIME = Mapped(Fields(*(Integer(*bounds) for bounds in _TIME_PARTS), needed=1), CaptureTime._make, tuple)
