"""Containers of records: ICAO data groups, PIV objects, CBEFF XML and ANSI/NIST-ITL transactions."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from biorecords.model.base import CaptureTime, Content, Quirks, Wrapper
from biorecords.model.node import Node


@dataclass(slots=True, kw_only=True)
class BiometricTemplate:
    """`before` starts with the header, tag A1."""

    content: Content
    before: tuple[Node, ...] = field(default=(), repr=False)
    after: tuple[Node, ...] = field(default=(), repr=False)
    quirks: Quirks = field(default_factory=dict, repr=False)

    @property
    def header(self) -> dict[int, bytes]:
        """The header's values, by tag."""
        return {child.tag: child.data for node in self.before if node.tag == 0xA1 for child in node.children}


@dataclass(slots=True, kw_only=True)
class DataGroup(Wrapper):
    templates: list[BiometricTemplate] = field(default_factory=list)
    issuer_data: tuple[Node, ...] = field(default=(), repr=False)

    def contents(self) -> Iterator[Content]:
        return (template.content for template in self.templates)


@dataclass(slots=True, kw_only=True)
class PivObject(Wrapper):
    """A time that is not well formed stays bytes. `fascn` identifies the card's holder."""

    content: Content
    format_owner: int
    format_type: int
    biometric_type: int
    data_type: int
    created: CaptureTime | bytes
    valid_from: CaptureTime | bytes
    valid_until: CaptureTime | bytes
    security_options: int = 0
    quality: int = -2
    creator: str = ""
    fascn: bytes = field(default=bytes(25), repr=False)
    signature: bytes = field(default=b"", repr=False)
    # The tags around the header, outermost first, where the object is as a card returns it.
    card_tags: tuple[int, ...] = ()

    def contents(self) -> Iterator[Content]:
        yield self.content


@dataclass(slots=True, kw_only=True)
class DataBlock:
    """A BDB, and the document's text from the last one up to it.

    `info` is read from that text: the values in BDBInfo, by path, such as `Format/Type`.
    """

    content: Content
    markup: bytes = field(repr=False)
    info: dict[str, str] = field(default_factory=dict, repr=False)
    quirks: Quirks = field(default_factory=dict, repr=False)


@dataclass(slots=True, kw_only=True)
class CbeffDocument(Wrapper):
    blocks: list[DataBlock] = field(default_factory=list)
    closing_markup: bytes = field(default=b"", repr=False)
    namespace: str = ""

    def contents(self) -> Iterator[Content]:
        return (block.content for block in self.blocks)


@dataclass(slots=True)
class ItlField:
    """`tag` is as written, such as `14.013`. It is empty for text that has none."""

    tag: str
    value: bytes = field(repr=False)

    @property
    def number(self) -> int:
        return int(self.tag.partition(".")[2] or 0)


@dataclass(slots=True)
class ItlRecord:
    """A logical record without its length. Types 3 to 8 have no tags: they have a `header` and an `image`."""

    type: int
    fields: list[ItlField] = field(default_factory=list, repr=False)
    header: bytes = field(default=b"", repr=False)
    image: bytes = field(default=b"", repr=False)
    quirks: Quirks = field(default_factory=dict, repr=False)

    def __getitem__(self, number: int) -> bytes:
        """A field's value, empty if it is absent."""
        return next((found.value for found in self.fields if found.number == number), b"")

    def __setitem__(self, number: int, value: bytes) -> None:
        self.fields = [found for found in self.fields if found.number != number]
        place = sum(found.number < number for found in self.fields)
        self.fields.insert(place, ItlField(f"{self.type}.{number:03}", value))

    __iter__ = None


@dataclass(slots=True, kw_only=True)
class Transaction(Wrapper):
    """Its samples are worked out from `records` each time, so it is `records` that one edits."""

    records: list[ItlRecord] = field(default_factory=list)

    def contents(self) -> Iterator[Content]:
        from biorecords.formats.itl.samples import contents

        return (content for _, content in contents(self.records))
