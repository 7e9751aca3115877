"""Google's face mesh: 468 points of a face."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from biokeep.engine.face.geometry import Floats, Frame, Points, as_points
from biokeep.engine.face.measures import HEAD
from biokeep.engine.face.photo import Photo
from biokeep.engine.runtime import Network, core

SIDE = 192
# The network wants a quarter of the face's size free on each side.
LAYOUT = as_points(HEAD[:, :2]) * 52 + complex(SIDE / 2, 72)
# Eyes place the crop, since a mouth that opens would move it.
_WEIGHTS = (1, 1, 0.3, 0.3, 0.3)
RIGHT_EYE_OUTER, LEFT_EYE_OUTER, FOREHEAD, BELOW_NOSE = 33, 263, 10, 2


class Mesh(NamedTuple):
    """`points` lie in `grey`. `frontal` has them seen from the front, the eyes' outer corners 1 apart."""

    grey: Floats
    points: Points
    frontal: Points


class FaceMesh:
    def __init__(self, path: Path) -> None:
        self._network = Network(core.read_model(path))

    def __call__(self, photo: Photo, landmarks: Points) -> Mesh | None:
        """None if the network sees no face there."""
        chip = photo.cut(Frame.fitted(LAYOUT, landmarks, _WEIGHTS), SIDE, SIDE, border=cv2.BORDER_REPLICATE)
        points, presence = self._network(chip[None].astype(np.float32) / 255)
        if presence.item() < 0:
            return None
        in_space = points.reshape(-1, 3).astype(np.float64)
        grey = cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY).astype(np.float32)
        return Mesh(grey, as_points(in_space[:, :2]), _frontal(in_space))


def _frontal(points: NDArray[np.float64]) -> Points:
    across = points[LEFT_EYE_OUTER] - points[RIGHT_EYE_OUTER]
    width = np.linalg.norm(across)
    across /= width
    down = points[BELOW_NOSE] - points[FOREHEAD]
    down -= across * (down @ across)
    return as_points(points @ np.column_stack([across, down / np.linalg.norm(down)]) / width)
