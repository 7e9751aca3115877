"""From a picture to a template: scale it, find the print, refuse what is none, and find its minutiae."""

from typing import Protocol

import cv2
import numpy as np

from biokeep.engine.errors import SampleError
from biokeep.engine.finger import quality
from biokeep.engine.finger.arrays import CONFIDENCE, DPI, Floats, Pixels, X, Y
from biokeep.engine.finger.ridges import survey
from biokeep.engine.finger.template import Template, build
from biokeep.engine.samples import Sample
from biorecords import pictures

MIN_DPI, MAX_DPI = 250, 1000
# Sides in pixels at 500 dpi.
MIN_PICTURE_SIDE, MAX_PICTURE_SIDE, MAX_PRINT_SIDE = 64, 2000, 1024
MIN_WAVINESS = 0.72  # Below it, a picture is a photograph.
# A picture below either of these may be a photograph or noise, and must prove itself by its minutiae.
PLAIN_WAVINESS, PLAIN_COHERENCE = 0.92, 0.2
MIN_TOTAL_CONFIDENCE, MIN_CONFIDENCE_PER_BLOCK = 7.0, 0.005


class Extractor(Protocol):
    version: str

    def __call__(self, pixels: Pixels) -> Floats: ...


def pixels_at_500_dpi(sample: Sample) -> Pixels:
    if not MIN_DPI <= sample.dpi <= MAX_DPI:
        raise SampleError(
            "unsupported_dpi",
            f"A fingerprint picture must have {MIN_DPI} to {MAX_DPI} dpi, not {sample.dpi}.",
        )
    scale = DPI / sample.dpi
    try:
        header = pictures.probe(sample.picture or b"")
    except pictures.PictureError as error:
        raise SampleError(error.code, str(error)) from None
    described = f"The picture is {header.width}x{header.height} pixels at {sample.dpi} dpi"
    if max(header.width, header.height) * scale > MAX_PICTURE_SIDE:
        raise SampleError(
            "finger_too_large",
            f"{described}, too large for a fingerprint: the limit is {MAX_PICTURE_SIDE / scale:.0f} a side. "
            "Send a sensor's picture of one finger, with its true dpi.",
        )
    if min(header.width, header.height) * scale < MIN_PICTURE_SIDE:
        raise SampleError(
            "finger_too_small",
            f"{described}, too small for a fingerprint: the least is {MIN_PICTURE_SIDE / scale:.0f} a side.",
        )
    pixels = sample.pixels("L")
    if sample.dpi == DPI:
        return pixels
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LANCZOS4
    return np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=method), np.uint8)


def from_pixels(extractor: Extractor, pixels: Pixels, position: int = 0) -> Template:
    ridges = survey(pixels)
    if not ridges.touched.any():
        raise SampleError("blank_picture", "The picture is blank: it shows no fingerprint ridges.")
    waviness = float(np.median(ridges.waviness[ridges.touched]))
    if waviness < MIN_WAVINESS:
        raise _not_a_fingerprint()
    rows, columns = ridges.crop()
    if max(pixels[rows, columns].shape) > MAX_PRINT_SIDE:
        raise SampleError(
            "finger_too_large",
            f"The picture has detail over more than {MAX_PRINT_SIDE / DPI * 25.4:.0f} mm, too large for a "
            "fingerprint. Send a sensor's picture of one finger, with its true dpi.",
        )
    minutiae = extractor(pixels[rows, columns])
    doubtful = waviness < PLAIN_WAVINESS or np.median(ridges.coherence[ridges.touched]) < PLAIN_COHERENCE
    proof = max(MIN_TOTAL_CONFIDENCE, MIN_CONFIDENCE_PER_BLOCK * np.count_nonzero(ridges.touched))
    if doubtful and minutiae[:, CONFIDENCE].sum() < proof:
        raise _not_a_fingerprint()
    minutiae[:, X] += columns.start
    minutiae[:, Y] += rows.start
    template = build(minutiae, (pixels.shape[1], pixels.shape[0]), position)
    quality.assess(template, ridges)
    return template


def _not_a_fingerprint() -> SampleError:
    return SampleError(
        "not_a_fingerprint",
        "The picture shows no fingerprint ridges; it may be a face or another photograph. "
        "If it is a fingerprint, check its dpi.",
    )
