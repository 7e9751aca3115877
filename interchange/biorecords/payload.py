"""The picture inside an image representation. Its own header counts for more than the record's claims."""

import numpy as np
from numpy.typing import NDArray

from biorecords import pictures
from biorecords.model.codes import Compression
from biorecords.model.images import ImageRepresentation
from biorecords.pictures import PictureCodec, PictureError, PictureInfo, Pixels
from biorecords.pictures.limits import too_large

RAW = (Compression.RAW, Compression.RAW_PACKED, Compression.RAW_RGB)
JPEG_LS = (Compression.JPEG_LS, Compression.JPEG_LS_RGB)
CODECS = {
    Compression.WSQ: PictureCodec.WSQ,
    Compression.JPEG: PictureCodec.JPEG,
    Compression.JPEG_RGB: PictureCodec.JPEG,
    Compression.JPEG2000: PictureCodec.JPEG2000,
    Compression.JPEG2000_LOSSY: PictureCodec.JPEG2000,
    Compression.JPEG2000_LOSSLESS: PictureCodec.JPEG2000,
    Compression.JPEG2000_RGB: PictureCodec.JPEG2000,
    Compression.PNG: PictureCodec.PNG,
    Compression.PGM: PictureCodec.PNM,
}


def is_raw_colour(sample: ImageRepresentation) -> bool:
    return sample.compression == Compression.RAW_RGB or sample.bit_depth == 24


def raw_sizes(sample: ImageRepresentation) -> tuple[int, ...]:
    """The sizes that raw pixels may have. Packed rows may or may not be filled up to whole bytes."""
    width, height, depth = sample.width, sample.height, sample.bit_depth or 8
    if is_raw_colour(sample):
        return (3 * width * height,)
    if sample.compression == Compression.RAW_PACKED:
        return (-(-width * height * depth // 8), -(-width * depth // 8) * height)
    return (width * height * (1 if depth <= 8 else 2),)


def is_raw(sample: ImageRepresentation) -> bool:
    """Raw pixels may start like any file, so the right size counts for more than a signature."""
    return sample.compression in RAW and (
        len(sample.image) in raw_sizes(sample) or pictures.sniff(sample.image) is None
    )


def check_raw(sample: ImageRepresentation) -> None:
    width, height, depth, sizes = sample.width, sample.height, sample.bit_depth or 8, raw_sizes(sample)
    if len(sample.image) not in sizes or not sample.image or (depth > 16 and not is_raw_colour(sample)):
        raise PictureError(
            f"the raw picture has {len(sample.image)} bytes, but {width}x{height} pixels of {depth} bits "
            f"take {sizes[0]}"
        )
    if width * height > pictures.MAX_PIXELS:
        raise too_large(f"the picture has more than {pictures.MAX_PIXELS:,} pixels")


def raw_pixels(sample: ImageRepresentation) -> Pixels:
    """Scaled to eight bits."""
    check_raw(sample)
    width, height, depth, sizes = sample.width, sample.height, sample.bit_depth or 8, raw_sizes(sample)
    stored = np.frombuffer(sample.image, np.uint8)
    if is_raw_colour(sample):
        return stored.reshape(height, width, 3)
    if depth == 8:
        return stored.reshape(height, width)
    values: NDArray[np.uint8 | np.uint16]
    if sample.compression == Compression.RAW_PACKED:
        rows = 1 if len(stored) == sizes[0] else height
        values = _unpacked(stored.reshape(rows, -1), depth)[:, : width * height // rows]
    else:
        values = stored if depth < 8 else stored.view(">u2")
    levels = np.rint(np.arange(1 << 16) * (255 / ((1 << depth) - 1))).clip(0, 255).astype(np.uint8)
    scaled: Pixels = levels[values].reshape(height, width)
    return scaled


def _unpacked(rows: Pixels, depth: int) -> NDArray[np.uint16]:
    """Each `depth` bytes hold eight pixels, and a pixel lies within three of them."""
    groups = np.pad(rows, ((0, 0), (0, -rows.shape[1] % depth))).reshape(len(rows), -1, depth)
    values = np.empty((*groups.shape[:2], 8), np.uint16)
    for place in range(8):
        first, skipped = divmod(place * depth, 8)
        word = np.zeros(groups.shape[:2], np.uint32)
        for byte in range(first, min(first + 3, depth)):
            word |= groups[..., byte].astype(np.uint32) << 8 * (first + 2 - byte)
        values[..., place] = word >> 24 - skipped - depth & (1 << depth) - 1
    return values.reshape(len(rows), -1)


def as_file(sample: ImageRepresentation) -> bytes:
    return pictures.encode(raw_pixels(sample), PictureCodec.PNG) if is_raw(sample) else sample.image


def pixels(sample: ImageRepresentation, mode: pictures.Mode) -> Pixels:
    """As stored: a record's coordinates take no account of an EXIF orientation."""
    if not is_raw(sample):
        return pictures.decode(sample.image, mode, upright=False)
    return pictures.decode(pictures.encode(raw_pixels(sample), PictureCodec.BMP), mode)


def header(image: bytes) -> PictureInfo | None:
    try:
        return pictures.probe(image)
    except PictureError:
        return None
