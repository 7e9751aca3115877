"""Viola and Jones's boosted cascade: scikit-image's, which is trained on local binary patterns."""

from pathlib import Path
from typing import Any

import cv2
import skimage
from skimage.feature import Cascade

from biokeep.engine.classical.boxes import BoxDetector
from biokeep.engine.face.geometry import Face
from biorecords.pictures import Pixels

CASCADE = Path(skimage.__file__).with_name("data") / "lbpcascade_frontalface_opencv.xml"
WINDOW = 24
SCALE_STEP = 1.15
# So many overlapping windows must pass every stage.
NEIGHBOURS = 4


class ViolaJones(BoxDetector):
    smallest = WINDOW
    coarsest_side = 2 * WINDOW

    def __init__(self) -> None:
        self._cascade: Any = Cascade(str(CASCADE))

    def scan(self, pixels: Pixels) -> list[Face]:
        grey, largest = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), int(2.5 * WINDOW)
        found = self._cascade.detect_multi_scale(
            grey, SCALE_STEP, 1, (WINDOW, WINDOW), (largest, largest), NEIGHBOURS
        )
        return [
            Face(complex(box["c"], box["r"]) + box["width"] * (0.5 + 0.5j), box["width"], box["height"], 1.0)
            for box in found
        ]
