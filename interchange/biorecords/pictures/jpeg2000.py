"""What a JPEG 2000 codestream declares, read without decoding it.

Segments are searched for and not walked to, because the decoder also takes them from tiles' headers and from
inside segments that it does not know.
"""

import math
import re
import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from biorecords.pictures.header import PictureCodec, damaged

_CODESTREAM = b"\xff\x4f\xff\x51"
_SIZE = re.compile(_CODESTREAM + rb"(?=(.{38}))", re.DOTALL)
# Levels, a code block's width and height, two more bytes, and then perhaps a precinct size for each level.
_STYLE = rb"([\0-\x20][\0-\x08]{2}..)(.{0,33})"
_MAIN_STYLE = re.compile(rb"\xff\x52(?=\0[\x0c-\x2d]([\0-\x07])[\0-\x04](..)[\0\1]%s)" % _STYLE, re.DOTALL)
_COMPONENT_STYLE = re.compile(rb"\xff\x53(?=\0[\x09-\x2a][\0-\x03](.)()%s)" % _STYLE, re.DOTALL)
_WHOLE_LEVEL = b"\xff"
_MAX_SEGMENTS, _MAX_DECLARATIONS = 50_000, 16


class Counts(NamedTuple):
    tiles: int
    code_blocks: int
    packets: int


def has_reversible_wavelet(data: bytes) -> bool:
    coding_style = data.find(b"\xff\x52", data.find(_CODESTREAM))
    return coding_style >= 0 and data[coding_style + 13 : coding_style + 14] == b"\x01"


def part_counts(data: bytes) -> Iterator[Counts]:
    """Roughly, for each declared size under each declared coding style."""
    sizes, styles, layers = {found[1] for found in _found(_SIZE, data)}, set(), 1
    for pattern in (_MAIN_STYLE, _COMPONENT_STYLE):
        for found in _found(pattern, data):
            flags, layer_count, (levels, across, down, *_), precincts = found.groups()
            layers = max(layers, int.from_bytes(layer_count))
            styles.add(
                (across + 2, down + 2, (precincts if flags[0] & 1 else _WHOLE_LEVEL * 33)[: levels + 1])
            )
    if not styles or max(len(sizes), len(styles)) > _MAX_DECLARATIONS:
        raise damaged(PictureCodec.JPEG2000)
    for size in sizes:
        length, _, right, bottom, left, top, *tile, _, _, components = struct.unpack(">HH8IH", size)
        # Coded data can hold a marker's bytes by chance.
        if length == 38 + 3 * components:
            width, height = right - left, bottom - top
            tiles = math.ceil(width / tile[0]) * math.ceil(height / tile[1])
            for style in styles:
                blocks, precinct_count = _blocks_and_precincts(width, height, *style)
                yield Counts(tiles, components * blocks, components * (precinct_count + tiles) * layers)


def _found(pattern: re.Pattern[bytes], data: bytes) -> list[re.Match[bytes]]:
    found = list(islice(pattern.finditer(data), _MAX_SEGMENTS))
    if len(found) == _MAX_SEGMENTS:
        raise damaged(PictureCodec.JPEG2000)
    return found


def _blocks_and_precincts(width: int, height: int, across: int, down: int, sizes: bytes) -> tuple[int, int]:
    """`across`, `down` and each half of a byte of `sizes` are exponents. No block outgrows its precinct."""

    def cells(level: int, wide: int, high: int) -> int:
        return math.ceil(width / (1 << level + wide)) * math.ceil(height / (1 << level + high))

    blocks = precincts = 0
    for level, size in enumerate(reversed(sizes)):
        high, wide = divmod(size, 16)
        precincts += cells(level, wide, high)
        blocks += 3 * cells(level + 1, min(across, wide - 1), min(down, high - 1))
    return blocks, precincts
