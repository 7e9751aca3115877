"""Ahonen, Hadid and Pietikäinen's block histograms of uniform local binary patterns."""

import numpy as np
from skimage.feature import local_binary_pattern

from biokeep.engine.classical.chip import HEIGHT, WIDTH, unit
from biokeep.engine.face.geometry import Floats, Points

NEIGHBOURS, RADIUS = 8, 2
PATTERNS = 59
ROWS, COLUMNS = 5, 4

_BLOCK = np.add.outer(np.arange(HEIGHT) * ROWS // HEIGHT * COLUMNS, np.arange(WIDTH) * COLUMNS // WIDTH)


def features(grey: Floats, landmarks: Points) -> Floats:
    """Square roots of counts, whose distance is Hellinger's: the chi-square distance to second order."""
    patterns = local_binary_pattern(grey.astype(np.uint8), NEIGHBOURS, RADIUS, "nri_uniform")  # type: ignore[no-untyped-call]
    bins = _BLOCK * PATTERNS + patterns.astype(np.int64)
    return unit(np.sqrt(np.bincount(bins.ravel(), minlength=ROWS * COLUMNS * PATTERNS), dtype=np.float32))
