"""The formats. A codec's module is imported when it is first used."""

import importlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, cast

from biorecords.errors import UnknownFormatError
from biorecords.model.base import AnyRecord, PlainRecord, Wrapper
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


class WrapperCodec(Codec, Protocol):
    def wrap(self, records: list[PlainRecord[Any]], format: str) -> Wrapper: ...


@dataclass(frozen=True)
class Format:
    """`single` formats hold one sample only. A wrapper holds the `inner` formats, its usual ones first."""

    id: str
    title: str
    kinds: frozenset[Kind]
    extension: str
    module: str
    single: bool = False
    inner: tuple[str, ...] = ()

    @property
    def wrapper(self) -> bool:
        return bool(self.inner)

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

_PLAIN = {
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
    )
}
_ISO_2005, _ISO_2011 = ([f"iso19794-{part}:{year}" for part in (2, 4, 5, 6)] for year in (2005, 2011))
_INCITS = ("ansi378:2004", "ansi381:2004", "ansi385:2004")
# A transaction's records are offered as the plain formats that can hold all their modelled fields.
ITL_MODELS = {
    Kind.MINUTIAE: "ansi378:2009",
    Kind.FINGER_IMAGE: "iso19794-4:2011",
    Kind.FACE: "iso19794-5:2011",
}


def _wrapper(id: str, title: str, extension: str, module: str, *inner: str) -> Format:
    kinds = frozenset(kind for format in inner for kind in _PLAIN[format].kinds)
    return Format(id, title, kinds, extension, module, inner=inner)


FORMATS = _PLAIN | {
    format.id: format
    for format in (
        _wrapper(
            "icao-dg2", "ICAO data group 2 (face)", "bin", "data_group", "iso19794-5:2005", "iso39794-5"
        ),
        _wrapper(
            "icao-dg3", "ICAO data group 3 (finger)", "bin", "data_group", "iso19794-4:2005", "iso39794-4"
        ),
        _wrapper("icao-dg4", "ICAO data group 4 (iris)", "bin", "data_group", "iso19794-6:2005"),
        _wrapper("cbeff-xml", "CBEFF XML", "xml", "cbeff_xml", *_ISO_2011, *_ISO_2005, *_INCITS),
        _wrapper("piv-cbeff", "PIV biometric object", "bin", "piv", *_INCITS, "iso19794-6:2011"),
        _wrapper("ansi-nist-itl", "ANSI/NIST-ITL transaction", "an2", "itl", *ITL_MODELS.values()),
    )
}
NAMES = FORMATS | {"compact-card": FORMATS[COMPACT_CARD], "normal-card": FORMATS[NORMAL_CARD]}


def lookup(format: str) -> Format:
    try:
        return NAMES[format]
    except KeyError:
        raise UnknownFormatError(f"unknown format id; choose from {', '.join(FORMATS)}") from None
