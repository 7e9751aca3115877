"""Finding the data blocks of a CBEFF document, and where they lie. DTDs, and so entities, are refused."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from biorecords.errors import RecordError, UnknownFormatError

MAX_DEPTH = 32
MAX_ELEMENTS = MAX_ATTRIBUTES = 100_000
_MAX_INFO_ENTRIES, _MAX_INFO_SIZE = 40, 100

_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_NOT_UTF8 = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["'](?!utf)""", re.IGNORECASE)
_EPILOGUE = re.compile(rb"(?:\s++|<!--.*?-->)*+", re.DOTALL)


@dataclass
class Span:
    """The text of a BDB, and the values in the BDBInfo beside it."""

    start: int
    end: int
    info: dict[str, str]


@dataclass
class _Open:
    name: str
    offset: int
    info: dict[str, str] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)


class _RootClosedError(Exception):
    """Stops the parser, which would refuse whatever follows the document."""


class Scan:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.spans: list[Span] = []
        self.namespace = ""
        self.end = 0
        self._open: list[_Open] = []
        self._count = 0
        # Only ASCII matters here, so any one-byte encoding may be read as Latin-1.
        # Namespaces are left off, because expat would copy a long one for every element.
        self._parser = parser = expat.ParserCreate("iso-8859-1" if _NOT_UTF8.match(data) else "utf-8")
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.buffer_text = True
        # Expat gathers all of an element's attributes before it reports any.
        if data.count(b"=") > MAX_ATTRIBUTES:
            raise self._error(f"the document has more than {MAX_ATTRIBUTES:,} attributes")
        try:
            parser.Parse(data, True)
        except _RootClosedError:
            epilogue = _EPILOGUE.match(data, self.end)
            self.end = epilogue.end() if epilogue else self.end
        except expat.ExpatError as error:
            raise self._error(f"the XML is truncated or damaged ({expat.ErrorString(error.code)})") from None

    def _error(self, message: str) -> RecordError:
        offset = max(self._parser.CurrentByteIndex, 0)
        return RecordError(f"record at byte {offset}: {message}", path="record", offset=offset)

    def _refuse_doctype(self, *_declaration: object) -> None:
        raise self._error("XML with a DTD or entities is refused")

    def _start(self, qualified_name: str, attributes: dict[str, str]) -> None:
        prefix, _, name = qualified_name.rpartition(":")
        if not self._open:
            if name != "BIR":
                raise UnknownFormatError("this is XML, but not CBEFF: its root element is not BIR")
            self.namespace = attributes.get(f"xmlns:{prefix}" if prefix else "xmlns", "")
        self._count += 1
        if len(self._open) == MAX_DEPTH:
            raise self._error(f"elements are nested more than {MAX_DEPTH} deep")
        if self._count > MAX_ELEMENTS:
            raise self._error(f"the document has more than {MAX_ELEMENTS:,} elements")
        if self._open and self._open[-1].name == "BDB":
            raise self._error("a BDB holds an element instead of base64")
        element = _Open(name[:_MAX_INFO_SIZE], self._parser.CurrentByteIndex)
        self._open.append(element)
        self._parser.CharacterDataHandler = None if name == "BDB" else element.text.append

    def _end(self, _name: str) -> None:
        element, closing = self._open.pop(), self._parser.CurrentByteIndex
        self._parser.CharacterDataHandler = None
        if not self._open:
            opened = self._after_tag(element.offset)
            self.end = opened if self._is_empty(opened) else self._after_tag(closing)
            raise _RootClosedError
        parent = self._open[-1]
        if element.name == "BDB" and parent.name == "BIR":
            start = self._after_tag(element.offset)
            if not self._is_empty(start) and start < closing:
                self.spans.append(Span(start, closing, parent.info))
        elif element.name == "BDBInfo" and not parent.info:
            parent.info.update(element.info)
        elif len(parent.info) < _MAX_INFO_ENTRIES and any(
            outer.name == "BDBInfo" for outer in self._open[-3:]
        ):
            inner = {f"{element.name}/{path}": value for path, value in element.info.items()}
            parent.info.update(inner or {element.name: "".join(element.text).strip()[:_MAX_INFO_SIZE]})

    def _after_tag(self, offset: int) -> int:
        tag = _TAG.match(self.data, offset)
        if tag is None:
            raise self._error("the XML is in an encoding that it does not declare")
        return tag.end()

    def _is_empty(self, after_start_tag: int) -> bool:
        return self.data.endswith(b"/>", 0, after_start_tag)
