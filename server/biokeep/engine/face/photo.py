"""A picture at every power-of-two reduction, decoded no larger than the work needs."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from biokeep.engine.face.geometry import Floats, Frame, Points
from biokeep.engine.samples import Sample
from biorecords import pictures
from biorecords.pictures import Pixels

# A large JPEG is first decoded at about this size, which is enough when the face fills much of it.
FIRST_LOOK_SIDE = 1000

# Each request has one core; OpenCV's own pool would only spin beside it.
cv2.setNumThreads(1)


class Photo:
    """Level n is the upright RGB picture, reduced 2**n times. Positions are always those of level 0."""

    def __init__(self, sample: Sample | Pixels) -> None:
        if not isinstance(sample, Sample):
            self.height, self.width = sample.shape[:2]
            self._levels = {0: sample}
            return
        self._sample = sample
        first = sample.pixels("RGB", at_least=FIRST_LOOK_SIDE)
        self.height, self.width = first.shape[:2]
        if max(first.shape) >= FIRST_LOOK_SIDE - 1:
            stored = pictures.probe(sample.picture or b"")
            short, long = sorted((stored.width, stored.height))
            self.width, self.height = (long, short) if self.width > self.height else (short, long)
        self._levels = {self._level_of(first): first}

    @property
    def centre(self) -> complex:
        return complex(self.width, self.height) / 2

    def contains(self, points: Points) -> NDArray[np.bool_]:
        offsets = points - self.centre
        return np.asarray((np.abs(offsets.real) < self.width / 2) & (np.abs(offsets.imag) < self.height / 2))

    def level(self, n: int) -> Pixels:
        if n < min(self._levels):
            decoded = self._sample.pixels("RGB", at_least=max(self.width, self.height) >> n if n else None)
            self._levels[self._level_of(decoded)] = decoded
        if n not in self._levels:
            finer = self.level(n - 1)
            rows, columns = max(finer.shape[0] // 2, 1), max(finer.shape[1] // 2, 1)
            even = finer[: 2 * rows, : 2 * columns]
            self._levels[n] = np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
        return self._levels[n]

    def cut(
        self,
        frame: Frame,
        width: int,
        height: int,
        interpolation: int = cv2.INTER_LINEAR,
        border: int = cv2.BORDER_CONSTANT,
    ) -> Pixels:
        """The pixels of `frame`, from the coarsest level that has at least its resolution."""
        n = max(math.floor(math.log2(abs(frame.step))), 0)
        step = frame.step / 2**n
        # OpenCV counts from the centre of the first pixel.
        origin = frame.origin / 2**n + (step - 1) * (0.5 + 0.5j)
        matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(self.level(n), matrix, (width, height), None, flags, border))

    def _level_of(self, pixels: Pixels) -> int:
        return round(math.log2(max(self.width, self.height) / max(pixels.shape[:2])))


def values_at(image: Floats, points: Points) -> Floats:
    """Interpolated, for a table of points."""
    x, y = (np.asarray(part - 0.5, np.float32) for part in (points.real, points.imag))
    return np.asarray(cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.float32)
