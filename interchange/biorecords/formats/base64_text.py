"""Base64 inside XML, as writers really spell it: either alphabet, any padding, broken into lines."""

import binascii
import re
from typing import NamedTuple

import pybase64

_FILLER = re.compile(rb"((?:[ \t\r\n]|&#(?:9|10|13|32|x0?[9aAdD]|x20);|<!\[CDATA\[|\]\]>)++)")
_SHORTEST_LINE = 16
_FROM_URL, _TO_URL = bytes.maketrans(b"-_", b"+/"), bytes.maketrans(b"+/", b"-_")


class Spelling(NamedTuple):
    """Each of `breaks` is a number of digits and the filler after them. They suit `size` bytes only."""

    url_safe: bool
    padding: int
    breaks: tuple[tuple[int, bytes], ...]
    size: int


def decode(text: bytes) -> tuple[bytes, Spelling | None] | None:
    """The data, and its spelling if that is not the plain one. None if the text is not base64."""
    # Searching for single bytes is many times faster than the pattern.
    is_broken = any(byte in text for byte in b" \t\r\n&<]")
    pieces = _FILLER.split(text, len(text) // _SHORTEST_LINE + 8) if is_broken else [text]
    padded = b"".join(pieces[::2])
    digits = padded.rstrip(b"=")
    url_safe = b"-" in digits or b"_" in digits
    usual_padding = -len(digits) % 4
    standard = digits.translate(_FROM_URL) if url_safe else digits
    try:
        data = pybase64.b64decode(standard + b"=" * usual_padding, validate=True)
    except binascii.Error:
        return None
    breaks = tuple(zip(map(len, pieces[::2]), pieces[1::2], strict=False))
    spelling = Spelling(url_safe, len(padded) - len(digits), breaks, len(data))
    if encode(data, spelling) != text:  # Mixed alphabets, or stray bits in the last digit.
        return None
    return data, None if spelling == (False, usual_padding, (), len(data)) else spelling


def encode(data: bytes, spelling: Spelling | None = None) -> bytes:
    text = pybase64.b64encode(data)
    if spelling and spelling.url_safe:
        text = text.translate(_TO_URL)
    if spelling is None or spelling.size != len(data):
        return text
    text = text.rstrip(b"=") + b"=" * spelling.padding
    parts, start = [], 0
    for count, filler in spelling.breaks:
        parts += [text[start : start + count], filler]
        start += count
    return b"".join([*parts, text[start:]])
