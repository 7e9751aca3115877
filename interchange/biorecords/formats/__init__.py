"""The formats. A codec's module is imported when it is first used."""

import importlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, cast

from biorecords.errors import UnknownFormatError
from biorecords.model.base import AnyRecord
from biorecords.model.codes import Kind

if TYPE_CHECKING:
    from biorecords.binary.reader import Reader
    from biorecords.binary.writer import Parts, Writer

COMPACT_CARD = "iso19794-2:2005:compact-card"
NORMAL_CARD = "iso19794-2:2005:normal-card"
CARDS = (COMPACT_CARD, NORMAL_CARD)


class Codec(Protocol):
    def read(self, reader: "Reader", format: str) -> AnyRecord: ...
    def write(self, record: Any, writer: "Writer") -> "Parts": ...


@dataclass(frozen=True)
class Format:
    """`single` formats hold one sample only."""

    id: str
    title: str
    kinds: frozenset[Kind]
    extension: str
    module: str
    single: bool = False
    wrapper: bool = False

    @property
    def media_type(self) -> str:
        return "application/xml" if self.extension == "xml" else "application/octet-stream"

    @cached_property
    def codec(self) -> Codec:
        return cast(Codec, importlib.import_module(f"{__name__}.{self.module}"))


_MINUTIAE = frozenset({Kind.MINUTIAE})
_FINGER = frozenset({Kind.FINGER_IMAGE})
_FACE = frozenset({Kind.FACE})
_IRIS = frozenset({Kind.IRIS})
_FACE_OR_FINGER = _MINUTIAE | _FINGER | _FACE

FORMATS = {
    format.id: format
    for format in (
        Format("iso19794-2:2005", "ISO/IEC 19794-2:2005 finger minutiae", _MINUTIAE, "fmr", "minutiae"),
        Format("iso19794-2:2011", "ISO/IEC 19794-2:2011 finger minutiae", _MINUTIAE, "fmr", "minutiae"),
        Format(COMPACT_CARD, "ISO/IEC 19794-2 compact card minutiae", _MINUTIAE, "bin", "cards", single=True),
        Format(NORMAL_CARD, "ISO/IEC 19794-2 normal card minutiae", _MINUTIAE, "bin", "cards", single=True),
        Format("ansi378:2004", "INCITS 378-2004 finger minutiae", _MINUTIAE, "fmr", "minutiae"),
        Format("ansi378:2009", "INCITS 378-2009 finger minutiae", _MINUTIAE, "fmr", "minutiae"),
        Format("iso19794-4:2005", "ISO/IEC 19794-4:2005 finger image", _FINGER, "fir", "finger_image"),
        Format("iso19794-4:2011", "ISO/IEC 19794-4:2011 finger image", _FINGER, "fir", "finger_image"),
        Format("ansi381:2004", "INCITS 381-2004 finger image", _FINGER, "fir", "finger_image"),
        Format("iso39794-4", "ISO/IEC 39794-4 finger image", _FINGER, "der", "iso39794"),
        Format("wsq", "WSQ finger image", _FINGER, "wsq", "wsq", single=True),
        Format("iso19794-5:2005", "ISO/IEC 19794-5:2005 face image", _FACE, "fac", "face_image"),
        Format("iso19794-5:2011", "ISO/IEC 19794-5:2011 face image", _FACE, "fac", "face_image"),
        Format("ansi385:2004", "INCITS 385-2004 face image", _FACE, "fac", "face_image"),
        Format("iso39794-5", "ISO/IEC 39794-5 face image", _FACE, "der", "iso39794"),
        Format("iso19794-6:2005", "ISO/IEC 19794-6:2005 iris image", _IRIS, "iir", "iris_image"),
        Format("iso19794-6:2011", "ISO/IEC 19794-6:2011 iris image", _IRIS, "iir", "iris_image"),
        Format("icao-dg2", "ICAO data group 2 (face)", _FACE, "bin", "data_group", wrapper=True),
        Format("icao-dg3", "ICAO data group 3 (finger)", _FINGER, "bin", "data_group", wrapper=True),
        Format("icao-dg4", "ICAO data group 4 (iris)", _IRIS, "bin", "data_group", wrapper=True),
        Format("cbeff-xml", "CBEFF XML", frozenset(Kind), "xml", "cbeff_xml", wrapper=True),
        Format("piv-cbeff", "PIV biometric object", frozenset(Kind), "bin", "piv", wrapper=True),
        Format("ansi-nist-itl", "ANSI/NIST-ITL transaction", _FACE_OR_FINGER, "an2", "itl", wrapper=True),
    )
}
_NAMES = FORMATS | {"compact-card": FORMATS[COMPACT_CARD], "normal-card": FORMATS[NORMAL_CARD]}


def lookup(format: str) -> Format:
    try:
        return _NAMES[format]
    except KeyError:
        raise UnknownFormatError(f"unknown format id; choose from {', '.join(FORMATS)}") from None


def kinds(format: str) -> frozenset[Kind]:
    """The kinds of sample that a format can hold."""
    return lookup(format).kinds
