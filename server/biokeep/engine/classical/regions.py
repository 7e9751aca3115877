"""Brunelli and Poggio's templates: normalised correlations of gradient images, summed over four regions."""

from typing import NamedTuple

import cv2
import numpy as np

from biokeep.engine.classical.chip import standardised, unit
from biokeep.engine.face.geometry import Floats, Points

SMOOTHING = 0.8
# Blurring the gradient lets a feature lie a pixel or two off, in place of a search over shifts.
TOLERANCE = 1.5
STEP = 3


class Region(NamedTuple):
    """A box of the chip that lies `drop` pixels below the middle of some landmarks."""

    landmarks: list[int]
    drop: int
    width: int
    height: int


REGIONS = {
    "eyes": Region([0, 1], -4, 68, 28),
    "nose": Region([2], -5, 32, 28),
    "mouth": Region([3, 4], 1, 44, 24),
    "face": Region([0, 1, 3, 4], -8, 76, 96),
}


def features(grey: Floats, landmarks: Points) -> Floats:
    """The product of two of these is the mean of the four correlations."""
    return unit(np.concatenate(list(patches(grey, landmarks).values())))


def patches(grey: Floats, landmarks: Points) -> dict[str, Floats]:
    smooth = cv2.GaussianBlur(grey, (0, 0), SMOOTHING)
    # The paper adds the two directions up; apart, they tell more.
    gradients = (np.abs(cv2.Sobel(smooth, -1, dx, 1 - dx, ksize=1)) for dx in (0, 1))
    # The root keeps a hairline or a pair of glasses from drowning the weaker edges.
    blurred = [cv2.GaussianBlur(np.sqrt(gradient), (0, 0), TOLERANCE) for gradient in gradients]

    def patch(region: Region) -> Floats:
        centre = landmarks[region.landmarks].mean() + 1j * region.drop
        size = region.width, region.height
        cuts = [cv2.getRectSubPix(each, size, (centre.real, centre.imag)) for each in blurred]
        return standardised(np.array(cuts, np.float32)[:, ::STEP, ::STEP])

    return {name: patch(region) for name, region in REGIONS.items()}
