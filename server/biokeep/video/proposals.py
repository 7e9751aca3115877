"""Where to look for new faces, and when.

Moving skin is searched at once. Whatever else moved is searched a moment later, and the whole frame now
and then, so colour and motion make a face be found sooner, and never keep one from being found.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from biokeep.engine.face.geometry import Face
from biokeep.video.motion import COLUMNS, Motion, thumbnail
from biokeep.video.skin import SkinModel
from biorecords.pictures import Pixels

MOTION_SEARCH_S = 0.35
FULL_SEARCH_S = 30.0
# In cells of the thumbnail.
MARGIN, FEWEST_CHANGED = 5, 4

Region = tuple[slice, slice]


class Proposals:
    def __init__(self, first: Pixels) -> None:
        small = thumbnail(first)
        self._cell = first.shape[1] / COLUMNS
        self._motion, self._skin = Motion(small), SkinModel()
        self._unsearched = np.zeros(small.shape[:2], np.uint8)
        self._motion_at = self._full_at = -math.inf

    def region(self, pixels: Pixels, seconds: float, known: Sequence[Face]) -> Region | None:
        small = thumbnail(pixels)
        changed = self._motion.changes(small)
        for face in known:
            changed[self._cells(face, 0.75)] = 0
            self._skin.learn(small[self._cells(face, 0.3)])
        self._unsearched |= changed
        if seconds - self._full_at >= FULL_SEARCH_S:
            self._full_at, self._unsearched[:] = seconds, 1
        if seconds - self._motion_at >= MOTION_SEARCH_S and (region := self._around(self._unsearched)):
            self._motion_at, self._unsearched[:] = seconds, 0
            return region
        return self._around(changed & self._skin.mask(small)) if changed.any() else None

    def revisit(self, face: Face) -> None:
        """A face that was lost may be standing still."""
        self._unsearched[self._cells(face, 1)] = 1

    def _around(self, cells: Pixels) -> Region | None:
        if np.count_nonzero(cells) < FEWEST_CHANGED:
            return None
        x, y, width, height = cv2.boundingRect(cells)
        rows, columns = (
            slice(max(int((start - MARGIN) * self._cell), 0), int((start + length + MARGIN) * self._cell))
            for start, length in ((y, height), (x, width))
        )
        return rows, columns

    def _cells(self, face: Face, reach: float) -> Region:
        return square_about(face.centre / self._cell, reach * face.size / self._cell)


def square_about(centre: complex, reach: float) -> Region:
    rows, columns = (
        slice(max(int(middle - reach), 0), max(math.ceil(middle + reach), 0))
        for middle in (centre.imag, centre.real)
    )
    return rows, columns
