"""The marker segments of a WSQ file, read without decoding it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

END, FRAME, BLOCK, COMMENT = 0xA1, 0xA2, 0xA3, 0xA8
_MAX_SEGMENTS = 1000
# In coded data a 0xFF is followed by a zero, so anything else is the next marker.
_MARKER = re.compile(rb"\xff[^\0]")


class Segment(NamedTuple):
    marker: int
    start: int
    end: int


def segments(data: bytes) -> Iterator[Segment]:
    """Stops after the end mark, or where the file is damaged."""
    start = 2
    for _ in range(_MAX_SEGMENTS):
        head = data[start : start + 4]
        if len(head) < 2 or head[0] != 0xFF or not END <= head[1] <= COMMENT:
            return
        if head[1] == END:
            yield Segment(END, start, start + 2)
            return
        end = start + 2 + int.from_bytes(head[2:])
        if not start + 4 <= end <= len(data):
            return
        yield Segment(head[1], start, end)
        following = _MARKER.search(data, end) if head[1] == BLOCK else None
        start = following.start() if following else end


def end_of(data: bytes) -> int | None:
    """Where the picture ends, if its end mark can be reached."""
    return next((segment.end for segment in segments(data) if segment.marker == END), None)


def with_resolution(data: bytes, width: int, height: int, dpi: int) -> bytes:
    """Replace the NIST comment, which is the only place for a resolution. The coded picture is untouched."""
    for marker, start, end in reversed(list(segments(data))):
        if marker == COMMENT and data.startswith(b"NIST_COM", start + 4):
            data = data[:start] + data[end:]
    lines = [f"PIX_WIDTH {width}", f"PIX_HEIGHT {height}", "PIX_DEPTH 8", f"PPI {dpi}", "LOSSY 1"]
    lines += ["COLORSPACE GRAY", "COMPRESSION WSQ"]
    text = "\n".join([f"NIST_COM {len(lines) + 1}", *lines]).encode()
    return data[:2] + bytes([0xFF, COMMENT]) + (len(text) + 2).to_bytes(2) + text + data[2:]
