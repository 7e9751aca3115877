"""WSQ, the fingerprint codec."""

import re
import struct
from itertools import pairwise

import numpy as np

from biorecords.pictures import wsq_segments
from biorecords.pictures.header import PictureCodec, PictureError, PictureInfo, Pixels, damaged
from biorecords.pictures.limits import check_size

_RATIO = 12
# Prints compress by 10 to 50.
_MOST_RATIO = 200
_LEAST_BLOCKS = 3


def probe(data: bytes) -> PictureInfo:
    sizes, dpi = [], None
    # Segments come in any order before the first block of coefficients.
    for marker, start, end in wsq_segments.segments(data):
        if marker == wsq_segments.FRAME and end - start >= 10:
            sizes.append(struct.unpack_from(">HH", data, start + 6))
        elif marker == wsq_segments.COMMENT and (ppi := re.search(rb"\bPPI (\d{1,5})", data[start:end])):
            dpi = int(ppi[1]) or None
        elif marker == wsq_segments.BLOCK:
            if len(sizes) != 1 or 0 in sizes[0]:
                break
            height, width = sizes[0]
            return PictureInfo(PictureCodec.WSQ, width, height, grey=True, bits=8, lossless=False, dpi=dpi)
    raise damaged(PictureCodec.WSQ)


def is_whole(data: bytes, info: PictureInfo) -> bool:
    """The codec would fill what is missing, or a size that the header overstates, with noise."""
    segments = list(wsq_segments.segments(data))
    coded = [
        after.start - each.end for each, after in pairwise(segments) if each.marker == wsq_segments.BLOCK
    ]
    return (
        segments[-1].marker == wsq_segments.END
        and len(coded) >= _LEAST_BLOCKS
        and info.width * info.height <= 1_000_000 + _MOST_RATIO * sum(coded)
    )


def _cpu_limit_s(width: int, height: int) -> float:
    return 0.4 + width * height * 2e-7


def decode(data: bytes) -> Pixels:
    from biorecords.pictures import wsq_worker

    info = probe(data)
    check_size(info.codec, info.width, info.height)
    if not is_whole(data, info):
        raise damaged(info.codec)
    result = wsq_worker.call("decompress", _cpu_limit_s(info.width, info.height), bytes(data))
    if result is None or len(result[0]) != info.width * info.height:
        raise damaged(info.codec)
    return np.frombuffer(result[0], np.uint8).reshape(info.height, info.width).copy()


def encode(pixels: Pixels) -> bytes:
    from biorecords.pictures import wsq_worker

    height, width = pixels.shape[:2]
    limit_s = _cpu_limit_s(width, height)
    encoded = pixels.ndim == 2 and wsq_worker.call(
        "compress", limit_s, pixels.tobytes(), height, width, _RATIO
    )
    if not encoded:
        raise PictureError(f"WSQ cannot hold this {width}x{height} picture; it must be grey, and not tiny")
    return bytes(encoded)
