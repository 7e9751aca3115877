"""A small file can ask for minutes or gigabytes. Such a one is refused before it is decoded."""

import io
import re
import struct
from typing import TYPE_CHECKING

from biorecords.pictures import jpeg2000
from biorecords.pictures.header import PictureCodec, PictureError

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

MAX_PIXELS = 70_000_000
# Wavelet codecs take some ten times longer per pixel.
MAX_WAVELET_PIXELS = 25_000_000
# No record can state more, and each row costs memory of its own.
MAX_SIDE = 65_535
# Pillow reads a PGM in Python if it is text, or if its white is neither 255 nor 65535.
_MAX_SLOW_PNM_VALUES = 2_500_000
_MAX_HEADER_PARTS = 20_000
_MAX_JPEG_SCANS = 100
_MAX_JPEG2000 = {"tiles": 8192, "code blocks": 300_000, "packets": 3_000_000}
_JPEG_SCAN = re.compile(rb"\xff\xda\0[\x08\x0a\x0c\x0e]")
_PNG_SIGNATURE_SIZE = 8


def too_large(message: str) -> PictureError:
    return PictureError(message, "picture_too_large")


def check_size(codec: PictureCodec, width: int, height: int) -> None:
    limit = MAX_WAVELET_PIXELS if codec in (PictureCodec.JPEG2000, PictureCodec.WSQ) else MAX_PIXELS
    if width * height > limit:
        raise too_large(f"the picture has {width}x{height} pixels; the limit for {codec.name} is {limit:,}")
    if max(width, height) > MAX_SIDE:
        raise too_large(f"the picture has {width}x{height} pixels; the limit is {MAX_SIDE:,} a side")


def check_work(data: bytes, codec: PictureCodec, image: "ImageFile") -> None:
    check_size(codec, *image.size)
    if image.info.get("progressive") and len(_JPEG_SCAN.findall(data)) > _MAX_JPEG_SCANS:
        raise too_large(f"the JPEG picture has more than {_MAX_JPEG_SCANS} scans")
    is_slow = codec is PictureCodec.PNM and image.tile[0].codec_name != "raw"
    if is_slow and image.width * image.height * len(image.getbands()) > _MAX_SLOW_PNM_VALUES:
        raise too_large("a PGM this large must be binary, with 8 or 16 bits; or send PNG")
    if codec is PictureCodec.JPEG2000:
        for counts in jpeg2000.part_counts(data):
            for (name, limit), count in zip(_MAX_JPEG2000.items(), counts, strict=True):
                if count > limit:
                    raise too_large(f"the JPEG 2000 picture has more than {limit:,} {name}")


class MeteredFile(io.BytesIO):
    """Pillow parses a header in Python, a few reads for each part. `reads_left` is None after it."""

    reads_left: int | None = 3 * _MAX_HEADER_PARTS

    def read(self, size: int | None = -1) -> bytes:
        if self.reads_left == 0:
            raise _long_header()
        self.reads_left = self.reads_left and self.reads_left - 1
        return super().read(size)


def without_compressed_notes(png: bytes) -> bytes:
    """Pillow would inflate a header's text and colour profiles, to 64 MB for each look at it."""
    kept: list[bytes] = []
    start, offset = 0, _PNG_SIGNATURE_SIZE
    for _ in range(_MAX_HEADER_PARTS):
        length, kind = struct.unpack_from(">I4s", png, offset)
        if kind == b"IDAT":
            return b"".join([*kept, memoryview(png)[start:]]) if kept else png
        end = offset + length + 12
        # In iTXt, a flag follows the keyword.
        if kind in (b"zTXt", b"iCCP") or (kind == b"iTXt" and png[png.index(0, offset + 8, end) + 1]):
            kept.append(png[start:offset])
            start = end
        offset = end
    raise _long_header()


def _long_header() -> PictureError:
    return too_large("the picture's header has tens of thousands of parts")
