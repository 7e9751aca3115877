"""Telling formats apart by their first bytes, and naming what cannot be read."""

import base64
import binascii
import codecs
import re

from biorecords.errors import RecordError, UnknownFormatError, UnsupportedFormatError

HEAD_SIZE = 1024
_LEAST_2011_VIEW = 39

_BY_MAGIC = {
    b"FMR\x00035\x00": ("ansi378:2009",),
    b"FIR\x00020\x00": ("iso19794-4:2011",),
    b"FAC\x00010\x00": ("iso19794-5:2005",),
    b"FAC\x00030\x00": ("iso19794-5:2011",),
    b"IIR\x00010\x00": ("iso19794-6:2005",),
    b"IIR\x00013\x00": ("iso19794-6:2005",),
    b"IIR\x00020\x00": ("iso19794-6:2011",),
}
_LENGTH = rb"(?:[\0-\x7f]|\x81.|\x82..|\x83...|\x84....)"
_PROLOG = rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->)*+"
_UTF16_XML = rb"\xff\xfe(?:\s\0)*<\0|\xfe\xff(?:\0\s)*\0<"
_BY_PATTERN = {
    "icao-dg2": rb"\x75%s\x7f\x61" % _LENGTH,
    "icao-dg3": rb"\x63%s\x7f\x61" % _LENGTH,
    "icao-dg4": rb"\x76%s\x7f\x61" % _LENGTH,
    "iso39794-4": rb"\x64%s\xa0" % _LENGTH,
    "iso39794-5": rb"\x65%s\xa0" % _LENGTH,
    "piv-cbeff": rb"(?:(?:\x53%s)?\xbc%s)?\x03[\0-\x0f]\0.{5}(?:\0\x1b|\x01\x01)" % (_LENGTH, _LENGTH),
    "wsq": rb"\xff\xa0\xff",
    "ansi-nist-itl": rb"1\.0*1:\d",
    "cbeff-xml": rb"%s(?:<!--|<!DOCTYPE\s+(?!(?i:html|svg))|<(?:[\w.-]+:)?BIR\b)|%s" % (_PROLOG, _UTF16_XML),
}
_NOT_DECODED = {
    rb"FSP\0": "an ISO/IEC 19794-3 spectral finger pattern record",
    rb"FSK\0": "an ISO/IEC 19794-8 skeletal finger pattern record",
    rb"IIR\x00015\0": "NIST's draft 015 of the iris image record",
    rb"\x66%s\xa0" % _LENGTH: "an ISO/IEC 39794-6 iris record",
    rb"FMR\0": "a finger minutiae record of an unknown version",
    rb"FIR\0": "a finger image record of an unknown version",
    rb"FAC\0": "a face image record of an unknown version",
    rb"IIR\0": "an iris image record of an unknown version",
}
_AS_TEXT = re.compile(
    rb"""(?:\xef\xbb\xbf)?[\s"]*(?:data:[^,]{0,80};base64,|[0\\]x)?"""
    rb"(?=(Rk1SA|RklSA|RkFDA|SUlSA)|(?i:46_4d_52|46_49_52|46_41_43|49_49_52)_00)".replace(b"_", b"[ :-]?")
)
EXPORT_ADVICE = "export it from the vendor's software as ISO/IEC 19794-2 or INCITS 378"


def candidates(head: bytes) -> tuple[str, ...]:
    """The formats that start like this, the likeliest first."""
    magic = head[:8]
    if magic in (b"FMR\0 20\0", b"FMR\x00020\0"):
        # ANSI has a 16-bit length here, or 0 and then a 32-bit one; ISO always has a 32-bit one.
        high, low = int.from_bytes(head[8:10]), int.from_bytes(head[10:12])
        return ("ansi378:2004",) if high >= 26 or (high == 0 and low < 24) else ("iso19794-2:2005",)
    if magic == b"FMR\x00030\x00":
        total, count, first = (
            int.from_bytes(head[8:12]),
            int.from_bytes(head[12:14]),
            int.from_bytes(head[15:19]),
        )
        # ISO has a count and the first view's length here; ANSI has its product and device.
        fits = count > 0 and _LEAST_2011_VIEW <= first <= total - (count - 1) * _LEAST_2011_VIEW
        return ("iso19794-2:2011", "ansi378:2009")[:: 1 if fits else -1]
    if magic == b"FIR\x00010\x00":
        # Where ISO has its first image's length, ANSI has the depth, the compression and two zeros.
        fits = 0 < int.from_bytes(head[32:36]) < int.from_bytes(head[8:14])
        return ("iso19794-4:2005", "ansi381:2004")[:: 1 if fits else -1]
    if magic in _BY_MAGIC:
        return _BY_MAGIC[magic]
    return tuple(format for format, pattern in _BY_PATTERN.items() if re.match(pattern, head, re.DOTALL))


def was_decoded_as_text(head: bytes) -> bool:
    """Whether binary data went through a UTF-8 decoder, which replaced the bytes it could not read."""
    if b"\xef\xbf\xbd" not in head or candidates(head) in (("cbeff-xml",), ("ansi-nist-itl",)):
        return False
    # Allow for a character that the end of `head` cuts in two.
    return len(head.decode(errors="ignore").encode()) >= len(head) - 3 * (len(head) == HEAD_SIZE)


def from_text(data: bytes) -> bytes:
    """Decode an ISO or ANSI record that was saved as base64 or hexadecimal. Other data passes through."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", "replace").encode() if is_utf16 else data
    found = _AS_TEXT.match(text)
    if found is None:
        return data
    digits = text[found.end() :].translate(None, b' \t\r\n"' if found[1] else b' \t\r\n":-')
    try:
        return base64.urlsafe_b64decode(digits + b"==") if found[1] else binascii.unhexlify(digits)
    except binascii.Error:
        raise RecordError("the record's base64 or hexadecimal text is truncated or damaged") from None


def refusal(head: bytes) -> RecordError:
    """Say what data is that no format claims."""
    from biorecords.pictures import sniff

    if not head:
        return UnknownFormatError("the file is empty")
    for pattern, name in _NOT_DECODED.items():
        if re.match(pattern, head, re.DOTALL):
            return UnsupportedFormatError(f"this looks like {name}; it is recognised, but not decoded")
    if codec := sniff(head):
        return UnknownFormatError(f"this is a bare {codec.name} picture, not a record")
    if re.match(_PROLOG + rb"<[!a-zA-Z]", head, re.DOTALL):
        return UnknownFormatError("this is XML or HTML, but not CBEFF: its root element is not BIR")
    if _AS_TEXT.match(head):
        return UnknownFormatError("this is a record written as base64 or hexadecimal text; decode it first")
    return UnknownFormatError(
        f"not an ISO or ANSI record. If it is a private template, {EXPORT_ADVICE}; "
        "if it is a list of card minutiae, name the form"
    )
