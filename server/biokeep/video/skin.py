"""Yang and Waibel's adaptive skin model: a Gaussian in normalised red and green."""

import numpy as np
from numpy.typing import NDArray

from biorecords.pictures import Pixels

# Broad enough for most skin under most light, until faces have taught it better.
FIRST_MEAN = (0.44, 0.31)
FIRST_COVARIANCE = ((0.0025, -0.0004), (-0.0004, 0.0004))
LEARNING_RATE = 0.2
DEVIATIONS = 2.5
# An infrared picture has one colour, and no spread at all.
_LEAST_SPREAD = 1e-4 * np.eye(2)


class SkinModel:
    def __init__(self) -> None:
        self._mean, self._covariance = np.array(FIRST_MEAN), np.array(FIRST_COVARIANCE)

    def mask(self, pixels: Pixels) -> Pixels:
        """1 for each BGR pixel that could be skin."""
        offsets = _chromaticity(pixels) - self._mean
        squared = (offsets @ np.linalg.inv(self._covariance + _LEAST_SPREAD) * offsets).sum(axis=-1)
        return np.asarray(squared < DEVIATIONS**2, np.uint8)

    def learn(self, face: Pixels) -> None:
        colours = _chromaticity(face).reshape(-1, 2)
        if len(colours) > 1:
            shift = colours.mean(axis=0) - self._mean
            spread = np.cov(colours, rowvar=False) + (1 - LEARNING_RATE) * np.outer(shift, shift)
            self._mean += LEARNING_RATE * shift
            self._covariance += LEARNING_RATE * (spread - self._covariance)


def _chromaticity(pixels: Pixels) -> NDArray[np.float64]:
    lifted = pixels + 1.0
    return np.asarray(lifted[..., :0:-1] / lifted.sum(axis=-1, keepdims=True))
