"""Giving a picture a codec that the target has. One that it can hold is never compressed again."""

from collections.abc import Container, Sequence

from biorecords import payload, pictures
from biorecords.errors import ConversionError
from biorecords.model.codes import Compression
from biorecords.model.images import FaceImage, ImageRepresentation, IrisImage
from biorecords.pictures import PictureCodec, PictureInfo, limits

MAX_RECODED_PIXELS = 200_000_000
_BEST_FIRST = (
    Compression.PNG,
    Compression.JPEG2000_LOSSLESS,
    Compression.JPEG2000,
    Compression.WSQ,
)
_COLOUR_IRIS = {
    PictureCodec.JPEG: Compression.JPEG_RGB,
    PictureCodec.JPEG2000: Compression.JPEG2000_RGB,
}


def fit_pictures(samples: Sequence[ImageRepresentation], allowed: Container[int]) -> None:
    check_work(samples, allowed)
    for sample in samples:
        _fit_picture(sample, allowed)


def check_work(samples: Sequence[ImageRepresentation], allowed: Container[int]) -> None:
    """A small record can hold hundreds of huge, blank pictures. One alone has its own limit."""
    if len(samples) > 1 and sum(_pixels_to_recode(each, allowed) for each in samples) > MAX_RECODED_PIXELS:
        raise limits.too_large(
            f"over {MAX_RECODED_PIXELS:,} pixels would have to be coded again; convert fewer samples at once"
        )


def _pixels_to_recode(sample: ImageRepresentation, allowed: Container[int]) -> int:
    if sample.compression in payload.JPEG_LS:
        return 0
    info, code = _as_it_is(sample, allowed)
    return (info or sample).width * (info or sample).height if code is None else 0


def _as_it_is(
    sample: ImageRepresentation, allowed: Container[int]
) -> tuple[PictureInfo | None, Compression | None]:
    """The picture's header unless it is raw, and its code if the target has one for it."""
    info = None if payload.is_raw(sample) else pictures.probe(sample.image)
    return info, next((code for code in _true_codes(sample, info) if code in allowed), None)


def _fit_picture(sample: ImageRepresentation, allowed: Container[int]) -> None:
    """Leave `sample` with an allowed codec, and with the code, size and depth that its picture really has."""
    if sample.compression in payload.JPEG_LS:
        if sample.compression not in allowed:
            raise ConversionError("the target has no JPEG-LS, and there is no decoder for it here")
        return
    info, code = _as_it_is(sample, allowed)
    if code is None:
        code = _encode(sample, info, allowed)
        info = pictures.probe(sample.image)
    sample.compression = code
    if info is None:
        sample.bit_depth = 24 if code == Compression.RAW_RGB else sample.bit_depth or 8
        return
    sample.width, sample.height = info.width, info.height
    if not info.grey:
        sample.bit_depth = 24
    elif not info.bits - 8 < sample.bit_depth <= info.bits:
        sample.bit_depth = info.bits


def _true_codes(sample: ImageRepresentation, info: PictureInfo | None) -> list[Compression]:
    """The codes that describe the picture, the most exact first. Only faces and irises may have colour."""
    if info is None:
        payload.check_raw(sample)
        return [Compression.RAW_RGB if payload.is_raw_colour(sample) else sample.compression]
    if not info.plain_colours:
        return []
    if not info.grey and not isinstance(sample, FaceImage):
        is_iris = isinstance(sample, IrisImage) and info.codec in _COLOUR_IRIS
        return [_COLOUR_IRIS[info.codec]] if is_iris else []
    if info.codec is PictureCodec.JPEG2000:
        # The reversible wavelet is lossy too when layers were cut off, so a record's "lossy" is believed.
        lossless = info.lossless and sample.compression != Compression.JPEG2000_LOSSY
        return [
            Compression.JPEG2000_LOSSLESS if lossless else Compression.JPEG2000_LOSSY,
            Compression.JPEG2000,
        ]
    if info.codec is PictureCodec.PNM and not sample.image.startswith(b"P5"):
        return []
    return [code for code, codec in payload.CODECS.items() if codec is info.codec][:1]


def _encode(sample: ImageRepresentation, info: PictureInfo | None, allowed: Container[int]) -> Compression:
    """Lossless where the target allows. A photograph that was lossy already would only grow tenfold."""
    choices: tuple[Compression, ...]
    colour = not info.grey if info else payload.is_raw_colour(sample)
    width, height = (info or sample).width, (info or sample).height
    if isinstance(sample, FaceImage):
        has_no_lossless = Compression.PNG not in allowed and width * height > limits.MAX_WAVELET_PIXELS
        lossy = has_no_lossless or (info is not None and not info.lossless)
        choices = (Compression.JPEG,) if lossy else _BEST_FIRST
    elif colour and Compression.JPEG2000_RGB in allowed:
        choices = (Compression.JPEG2000_RGB,)
    else:
        choices, colour = _BEST_FIRST, False
    code = next(code for code in choices if code in allowed)
    limits.check_size(payload.CODECS[code], width, height)
    sample.image = pictures.encode(payload.pixels(sample, "RGB" if colour else "L"), payload.CODECS[code])
    sample.bit_depth = 8
    return code
