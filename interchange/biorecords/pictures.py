"""Encoded pictures, told apart by content. Pillow is imported only when it is needed."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from biorecords import wsq_segments
from biorecords.errors import RecordError

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

Pixels = NDArray[np.uint8]
Mode = Literal["L", "RGB"]

MAX_PIXELS = 70_000_000
# Wavelet codecs take some ten times longer per pixel.
MAX_WAVELET_PIXELS = 25_000_000
_WSQ_RATIO = 12
_MOST_WSQ_RATIO = 200
_LEAST_WSQ_BLOCKS = 3
# Pillow reads a PGM in Python if it is text, or if its white is neither 255 nor 65535.
_MAX_SLOW_PNM_VALUES = 2_500_000
_MAX_JPEG_SCANS = 100
_MAX_JPEG2000_TILES = 8192
_JPEG_SCAN = re.compile(rb"\xff\xda\0[\x08\x0a\x0c\x0e]")
_CODESTREAM = b"\xff\x4f\xff\x51"
_ORIENTATION_TAG = 0x0112
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}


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
_PILLOW_NAMES = {PictureCodec.PNM: "PPM", PictureCodec.HEIC: "HEIF"}


def sniff(data: bytes) -> PictureCodec | None:
    return next((codec for codec, mark in _SIGNATURES.items() if re.match(mark, data, re.DOTALL)), None)


def probe(data: bytes) -> PictureInfo:
    """Read the header alone."""
    codec = _codec_of(data)
    if codec is PictureCodec.WSQ:
        return _probe_wsq(data)
    with _opened(data, codec) as image:
        if codec is PictureCodec.JPEG2000:
            lossless = _has_reversible_wavelet(data)
        else:
            lossless = codec not in (PictureCodec.JPEG, PictureCodec.WEBP, PictureCodec.HEIC)
        deep = _is_deep(image)
        grey = deep or image.mode in ("1", "L", "LA")
        plain = image.mode in ("1", "L", "RGB", "I;16", "I") and not image.has_transparency_data
        bits = 16 if deep else 8
        return PictureInfo(codec, *image.size, grey, bits, lossless, None, plain, not _turn(image))


def decode(data: bytes, mode: Mode, *, upright: bool = True, at_least: int | None = None) -> Pixels:
    """Eight-bit pixels, rows first.

    `upright` applies the EXIF orientation. With `at_least`, a JPEG may come out reduced, down to that
    many pixels on its longer side.
    """
    codec = _codec_of(data)
    if codec is PictureCodec.WSQ:
        grey = _decode_wsq(data)
        return grey if mode == "L" else np.repeat(grey[..., None], 3, axis=2)
    from PIL import Image

    with _opened(data, codec) as image:
        _check_size(codec, *image.size)
        _check_work(data, codec, image)
        if at_least:
            shrink = max(max(image.size) / at_least, 1)
            image.draft(None, (max(int(image.width / shrink), 1), max(int(image.height / shrink), 1)))
        image.load()
        turn = _turn(image) if upright else None
        flat = _to_eight_bits(image) if _is_deep(image) else _on_white(image)
        flat = flat if flat.mode == mode else flat.convert(mode)
        return np.array(flat.transpose(Image.Transpose[turn]) if turn else flat)


def encode(pixels: Pixels, codec: PictureCodec) -> bytes:
    """JPEG is written at quality 95 and WSQ at 12:1. The other codecs lose nothing."""
    if codec is PictureCodec.WSQ:
        return _encode_wsq(pixels)
    from PIL import Image

    options = {"quality": 95} if codec is PictureCodec.JPEG else {"lossless": True}
    output = io.BytesIO()
    Image.fromarray(pixels).save(output, _pillow_name(codec), **options)
    return output.getvalue()


def _codec_of(data: bytes) -> PictureCodec:
    codec = sniff(data)
    if codec is None:
        cause = "the file is not a picture in a known format" if data else "the file is empty"
        raise PictureError(
            f"{cause}; send JPEG, PNG, BMP, TIFF, WebP, JPEG 2000, PGM, WSQ or HEIC", "unknown_format"
        )
    return codec


def _pillow_name(codec: PictureCodec) -> str:
    if codec is PictureCodec.HEIC:
        try:
            import pillow_heif
        except ImportError:
            raise PictureError(
                "HEIC pictures need biokeep's `heic` extra; install it, or send JPEG", "heic_not_installed"
            ) from None
        pillow_heif.register_heif_opener()  # type: ignore[attr-defined, no-untyped-call, unused-ignore]
    return _PILLOW_NAMES.get(codec, codec.name)


@contextmanager
def _opened(data: bytes, codec: PictureCodec) -> Iterator["ImageFile"]:
    from PIL import Image

    name = _pillow_name(codec)
    try:
        with Image.open(io.BytesIO(data), formats=[name]) as image:
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise PictureError(f"the picture has more than {MAX_PIXELS:,} pixels", "picture_too_large") from None
    except (PictureError, MemoryError):
        raise
    except Exception:  # Pillow's plugins raise many kinds, and their messages can quote the input.
        raise _damaged(codec) from None


def _damaged(codec: PictureCodec) -> PictureError:
    return PictureError(f"the {codec.name} picture is truncated or damaged")


def _check_size(codec: PictureCodec, width: int, height: int) -> None:
    limit = MAX_WAVELET_PIXELS if codec in (PictureCodec.JPEG2000, PictureCodec.WSQ) else MAX_PIXELS
    if width * height > limit:
        raise PictureError(
            f"the picture has {width}x{height} pixels; the limit for {codec.name} is {limit:,}",
            "picture_too_large",
        )


def _turn(image: "Image") -> str | None:
    """The transposition that the EXIF orientation asks for. Damaged EXIF data does not spoil a picture."""
    from PIL import Image

    try:
        # A PNG's own `getexif` would decode the whole picture, to look for a late EXIF chunk.
        return _TURNS.get(Image.Image.getexif(image).get(_ORIENTATION_TAG, 1))
    except Exception:
        return None


def _check_work(data: bytes, codec: PictureCodec, image: "ImageFile") -> None:
    """A small file can ask for minutes or gigabytes in other ways than by its size in pixels."""
    if image.info.get("progressive") and len(_JPEG_SCAN.findall(data)) > _MAX_JPEG_SCANS:
        raise PictureError(f"the JPEG picture has more than {_MAX_JPEG_SCANS} scans", "picture_too_large")
    is_slow = codec is PictureCodec.PNM and image.tile[0].codec_name != "raw"
    if is_slow and image.width * image.height * len(image.getbands()) > _MAX_SLOW_PNM_VALUES:
        raise PictureError(
            "a PGM this large must be binary, with 8 or 16 bits; or send PNG", "picture_too_large"
        )
    if codec is PictureCodec.JPEG2000:
        *_, tile_width, tile_height = struct.unpack_from(">6I", data, data.index(_CODESTREAM) + 8)
        if -(-image.width // tile_width) * -(-image.height // tile_height) > _MAX_JPEG2000_TILES:
            message = f"the JPEG 2000 picture has more than {_MAX_JPEG2000_TILES:,} tiles"
            raise PictureError(message, "picture_too_large")


def _is_deep(image: "Image") -> bool:
    return image.mode.startswith(("I", "F"))


def _to_eight_bits(image: "Image") -> "Image":
    from PIL import Image

    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(0)
    # Scanners store 10 or 12 bits in 16 without saying so; take the depth from the brightest pixel.
    peak = float(values.max())
    white = 1 if peak <= 1 else (1 << max(int(peak).bit_length() + 1 & ~1, 8)) - 1
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))


def _on_white(image: "Image") -> "Image":
    from PIL import Image

    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _has_reversible_wavelet(data: bytes) -> bool:
    coding_style = data.find(b"\xff\x52", data.find(_CODESTREAM))
    return coding_style >= 0 and data[coding_style + 13 : coding_style + 14] == b"\x01"


def _probe_wsq(data: bytes) -> PictureInfo:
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
    raise _damaged(PictureCodec.WSQ)


def _wsq_cpu_limit_s(width: int, height: int) -> float:
    return 0.4 + width * height * 2e-7


def _decode_wsq(data: bytes) -> Pixels:
    from biorecords import wsq_worker

    info = _probe_wsq(data)
    _check_size(info.codec, info.width, info.height)
    # The codec would fill a size that the header overstates with noise. Prints compress by 10 to 50.
    if info.width * info.height > 1_000_000 + _MOST_WSQ_RATIO * len(data):
        raise _damaged(info.codec)
    markers = [segment.marker for segment in wsq_segments.segments(data)]
    if wsq_segments.END not in markers or markers.count(wsq_segments.BLOCK) < _LEAST_WSQ_BLOCKS:
        raise _damaged(info.codec)
    result = wsq_worker.call("decompress", _wsq_cpu_limit_s(info.width, info.height), bytes(data))
    if result is None or len(result[0]) != info.width * info.height:
        raise _damaged(info.codec)
    return np.frombuffer(result[0], np.uint8).reshape(info.height, info.width).copy()


def _encode_wsq(pixels: Pixels) -> bytes:
    from biorecords import wsq_worker

    height, width = pixels.shape[:2]
    limit_s = _wsq_cpu_limit_s(width, height)
    encoded = pixels.ndim == 2 and wsq_worker.call(
        "compress", limit_s, pixels.tobytes(), height, width, _WSQ_RATIO
    )
    if not encoded:
        raise PictureError(f"WSQ cannot hold this {width}x{height} picture; it must be grey, and not tiny")
    return bytes(encoded)
