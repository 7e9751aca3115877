"""Encoded pictures, told apart by content. Pillow is imported only when it is needed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

import numpy as np

from biorecords.pictures import jpeg2000, limits, wsq
from biorecords.pictures.header import PictureCodec, PictureError, PictureInfo, Pixels, damaged, sniff
from biorecords.pictures.limits import MAX_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

__all__ = [
    "MAX_PIXELS",
    "Mode",
    "PictureCodec",
    "PictureError",
    "PictureInfo",
    "Pixels",
    "decode",
    "encode",
    "probe",
    "sniff",
]

Mode = Literal["L", "RGB"]

_PILLOW_NAMES = {PictureCodec.PNM: "PPM", PictureCodec.HEIC: "HEIF"}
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


def probe(data: bytes) -> PictureInfo:
    """Read the header alone."""
    codec = _codec_of(data)
    if codec is PictureCodec.WSQ:
        return wsq.probe(data)
    with _opened(data, codec) as image:
        if codec is PictureCodec.JPEG2000:
            lossless = jpeg2000.has_reversible_wavelet(data)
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
        grey = wsq.decode(data)
        return grey if mode == "L" else np.repeat(grey[..., None], 3, axis=2)
    from PIL import Image

    with _opened(data, codec) as image:
        limits.check_work(data, codec, image)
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
        return wsq.encode(pixels)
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
        file = limits.MeteredFile(
            limits.without_compressed_notes(data) if codec is PictureCodec.PNG else data
        )
        with Image.open(file, formats=[name]) as image:
            file.reads_left = None
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise limits.too_large(f"the picture has more than {MAX_PIXELS:,} pixels") from None
    except (PictureError, MemoryError):
        raise
    except Exception:  # Pillow's plugins raise many kinds, and their messages can quote the input.
        raise damaged(codec) from None


def _turn(image: "Image") -> str | None:
    """The transposition that the EXIF orientation asks for. Damaged EXIF data does not spoil a picture."""
    from PIL import Image

    try:
        # A PNG's own `getexif` would decode the whole picture, to look for a late EXIF chunk.
        return _TURNS.get(Image.Image.getexif(image).get(_ORIENTATION_TAG, 1))
    except Exception:
        return None


def _is_deep(image: "Image") -> bool:
    return image.mode.startswith(("I", "F"))


def _to_eight_bits(image: "Image") -> "Image":
    from PIL import Image

    values = np.array(image, np.float32)
    values[~(np.isfinite(values) & (values > 0))] = 0
    # Scanners store 10 or 12 bits in 16 without saying so; take the depth from the brightest pixel.
    peak = float(values.max())
    white = 1 if peak <= 1 else (1 << max(int(peak).bit_length() + 1 & ~1, 8)) - 1
    values *= 255 / white
    return Image.fromarray(np.rint(values, out=values).astype(np.uint8))


def _on_white(image: "Image") -> "Image":
    from PIL import Image

    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
