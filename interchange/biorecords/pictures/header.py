"""What a picture's first bytes say."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from biorecords.errors import RecordError

Pixels = NDArray[np.uint8]


class PictureCodec(StrEnum):
    JPEG = "jpeg"
    JPEG2000 = "jpeg2000"
    PNG = "png"
    WSQ = "wsq"
    BMP = "bmp"
    TIFF = "tiff"
    WEBP = "webp"
    PNM = "pnm"
    HEIC = "heic"
    GIF = "gif"


class PictureError(RecordError):
    """A picture cannot be read. `code` is stable."""

    def __init__(self, message: str, code: str = "damaged_picture") -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class PictureInfo:
    """What the header says, before any EXIF rotation. Only WSQ has a `dpi` that can be trusted."""

    codec: PictureCodec
    width: int
    height: int
    grey: bool
    bits: int
    lossless: bool
    dpi: int | None = None
    # Grey or RGB, with no palette, alpha or CMYK.
    plain_colours: bool = True
    upright: bool = True


_SIGNATURES = {
    PictureCodec.JPEG: rb"\xff\xd8\xff",
    PictureCodec.JPEG2000: rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    PictureCodec.PNG: rb"\x89PNG",
    PictureCodec.WSQ: rb"\xff\xa0\xff",
    PictureCodec.BMP: rb"BM.{13}\0\0\0",
    PictureCodec.TIFF: rb"II[*+]\0|MM\0[*+]",
    PictureCodec.WEBP: rb"RIFF....WEBP",
    PictureCodec.PNM: rb"P[1-6]\s",
    PictureCodec.HEIC: rb"....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1)",
    PictureCodec.GIF: rb"GIF8[79]a",
}
_ANY_SIGNATURE = re.compile(
    b"|".join(b"(?P<%s>%s)" % (codec.name.encode(), mark) for codec, mark in _SIGNATURES.items()), re.DOTALL
)


def sniff(data: bytes) -> PictureCodec | None:
    found = _ANY_SIGNATURE.match(data)
    return PictureCodec[found.lastgroup] if found and found.lastgroup else None


def damaged(codec: PictureCodec) -> PictureError:
    return PictureError(f"the {codec.name} picture is truncated or damaged")
