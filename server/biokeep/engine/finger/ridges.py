"""A quick survey of where a picture has ridges, and how clear they are."""

from dataclasses import dataclass

import cv2
import numpy as np

from biokeep.engine.finger.arrays import Array, Pixels

BLOCK = 8
MIN_CONTRAST = 1.0
SHARE_OF_BEST_CONTRAST = 0.25
CROP_MARGIN_BLOCKS = 1


@dataclass(frozen=True, repr=False)
class Survey:
    """Maps with one value for each block of 8x8 pixels."""

    contrast: Array  # Grey levels of detail at the scale of ridges.
    coherence: Array  # 1 where that detail runs one way, 0 where it has no direction.
    waviness: Array  # Near 1 where dark and light alternate; low at lone edges and in shading.
    inkiness: Array  # Below 0 for thin dark marks on light, above 0 for thin light gaps in dark.
    touched: Array

    def crop(self) -> tuple[slice, slice]:
        """Rows and columns of the picture that hold the print."""
        left, top, width, height = cv2.boundingRect(self.touched.view(np.uint8))
        rows, columns = (
            slice(max(start - CROP_MARGIN_BLOCKS, 0) * BLOCK, (start + size + CROP_MARGIN_BLOCKS) * BLOCK)
            for start, size in ((top, height), (left, width))
        )
        return rows, columns


def survey(pixels: Pixels) -> Survey:
    rows, columns = (side // BLOCK for side in pixels.shape)
    whole_blocks = pixels[: rows * BLOCK, : columns * BLOCK]
    half = cv2.resize(whole_blocks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)

    def around(values: Array) -> Array:
        blocks = cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(blocks, (5, 5), 1.0)

    shading = cv2.GaussianBlur(half, (9, 9), 2.0)
    detail = half - shading
    dx, dy = cv2.Scharr(detail, cv2.CV_32F, 1, 0), cv2.Scharr(detail, cv2.CV_32F, 0, 1)
    xx, yy, xy = around(dx * dx), around(dy * dy), around(dx * dy)
    energy = around(detail * detail)
    coarse = shading - cv2.blur(shading, (11, 11))
    contrast = np.sqrt(energy)
    coherence = np.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-3)
    waviness = energy / (energy + around(coarse * coarse) + 1e-3)
    inkiness = around(detail * detail * detail) / (energy * contrast + 1e-3)
    # Opening removes thin features, such as the edge of the sensor, which may be far stronger than the print.
    broad = cv2.morphologyEx(contrast, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    touched = broad > max(MIN_CONTRAST, SHARE_OF_BEST_CONTRAST * float(broad.max()))
    return Survey(contrast, coherence, waviness, inkiness, touched)
