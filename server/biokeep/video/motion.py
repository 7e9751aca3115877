"""Frame differencing, on a thumbnail."""

import cv2
import numpy as np

from biorecords.pictures import Pixels

COLUMNS = 80
# In grey levels. Each cell is a mean of 16 pixels, which quiets a sensor's noise.
CHANGED = 8
TOGETHER = 4
_SAMPLED = 4


def thumbnail(pixels: Pixels) -> Pixels:
    rows = max(round(COLUMNS * pixels.shape[0] / pixels.shape[1]), 1)
    sampled = cv2.resize(pixels, (_SAMPLED * COLUMNS, _SAMPLED * rows), interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.resize(sampled, (COLUMNS, rows), interpolation=cv2.INTER_AREA))


class Motion:
    """A cell is compared with how it looked when it last changed, so that slow movement adds up."""

    def __init__(self, first: Pixels) -> None:
        self._known = cv2.cvtColor(first, cv2.COLOR_BGR2GRAY)

    def changes(self, small: Pixels) -> Pixels:
        """1 for each cell that has changed."""
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        differs = (cv2.absdiff(grey, self._known) > CHANGED).view(np.uint8)
        # At night, noise alone changes single cells.
        changed = differs * cv2.boxFilter(differs, -1, (3, 3), normalize=False) >= TOGETHER
        self._known[changed] = grey[changed]
        return np.asarray(changed.view(np.uint8))
