"""A detector that learns nothing: skin or edges for an outline, then dark symmetric regions for the eyes."""

import cv2
import numpy as np

from biokeep.engine.classical.boxes import EYE_DISTANCE, EYES_ABOVE, BoxDetector
from biokeep.engine.face.finder import strongest
from biokeep.engine.face.geometry import Face, Floats
from biorecords.pictures import Pixels

# The picture is scaled until a face's eyes would be this far apart. Offsets below are from between them.
APART = 10
SIZES = 24 * 2 ** (np.arange(4) / 4)
MARGIN = 16
# Chai and Ngan's box of skin colours, in YCrCb.
SKIN = np.array([0, 133, 77]), np.array([255, 173, 127])
# In standard deviations of the face's grey levels, but for the share of skin.
LEAST_EDGE, LEAST_SKIN, LEAST_DARKNESS = 0.12, 0.6, 0.3
CONVINCING = 0.72
_FLAT = 6


class FeatureDetector(BoxDetector):
    smallest = 24
    coarsest_side = 48

    def scan(self, pixels: Pixels) -> list[Face]:
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
        skin = cv2.inRange(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb), *SKIN).clip(0, 1).astype(np.float32)
        found = np.vstack([_faces_of_size(grey, skin, size) for size in SIZES.tolist()])
        return [Face.boxed(found[i, :4], found[i, 4]) for i in strongest(found[:, :4], found[:, 4], 0.3)]


def _faces_of_size(grey: Floats, skin: Floats, size: float) -> Floats:
    """Rows of centre x, centre y, width, height and confidence."""
    scale = APART / (EYE_DISTANCE * size)
    grey, skin = (_scaled(each, scale) for each in (grey, skin))
    mean, square = (_mean(each, 17, 17) for each in (grey, grey * grey))
    spread = np.sqrt(np.maximum(_at(square, 0, 4) - _at(mean, 0, 4) ** 2, 0)) + _FLAT

    sides = _mean(np.abs(cv2.Sobel(grey, -1, 1, 0, ksize=1)), 5, 11)
    edged = np.maximum(_at(sides, -11, 4), _at(sides, 11, 4)) > LEAST_EDGE * spread
    outlined = edged | (_at(_mean(skin, 17, 17), 0, 4) > LEAST_SKIN)

    spot, bar = _mean(grey, 3, 3), _mean(grey, 7, 1)
    eyes, cheeks = ([_at(spot, x, y) for x in (-APART // 2, APART // 2)] for y in (0, 5))
    darkness = np.minimum(cheeks[0] - eyes[0], cheeks[1] - eyes[1]) / spread
    y, x = np.nonzero(outlined & (darkness > LEAST_DARKNESS))

    def seen(image: Floats, right: int, down: int) -> Floats:
        return np.asarray(_at(image, right, down)[y, x] / spread[y, x])

    eye_level = (seen(spot, -5, 0) + seen(spot, 5, 0)) / 2
    lips = np.minimum.reduce([seen(bar, 0, down) for down in (10, 11, 12)])
    roughness = _mean(np.abs(grey - spot), 3, 3)
    rough_eyes, rough_cheeks = (seen(roughness, -5, down) + seen(roughness, 5, down) for down in (0, 4))
    cues = [
        darkness[y, x],
        seen(spot, 0, 0) - eye_level,
        seen(spot, 0, 3) - eye_level,
        seen(bar, 0, -6) - eye_level,
        np.maximum(seen(bar, 0, 8), seen(bar, 0, 9)) - lips,
        np.maximum(seen(bar, 0, 13), seen(bar, 0, 14)) - lips,
        1 - rough_cheeks / (rough_eyes + 1e-3),
        _symmetry(grey, x + MARGIN, y + MARGIN),
    ]
    # A geometric mean, so that every part must be there and none can make up for the rest.
    evidence = np.prod(np.clip(cues, 0, 1), axis=0) ** (1 / len(cues))
    centres = np.column_stack([x + 0.5, y + 0.5]) / scale + [0, EYES_ABOVE * size]
    rows = np.column_stack([centres, np.full((len(x), 2), size), evidence / (evidence + CONVINCING)])
    return np.asarray(rows[evidence > CONVINCING], np.float32)


def _symmetry(grey: Floats, x: np.ndarray, y: np.ndarray) -> Floats:
    """The correlation of each face's halves, once the slope of the light is taken out."""
    detail = grey - _mean(grey, 9, 9)
    down, out = np.mgrid[-3:13, 1:9].reshape(2, 1, -1)
    left, right = (detail[y[:, None] + down, x[:, None] + way * out] for way in (-1, 1))
    return np.asarray(2 * (left * right).sum(axis=1) / ((left**2 + right**2).sum(axis=1) + 1))


def _scaled(image: Floats, scale: float) -> Floats:
    reduced = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.asarray(np.pad(reduced, MARGIN, "edge"), np.float32)


def _mean(image: np.ndarray, width: int, height: int) -> Floats:
    return np.asarray(cv2.blur(image, (width, height)), np.float32)


def _at(padded: Floats, right: int, down: int) -> Floats:
    """For every pixel, the value that lies so far from it."""
    rows, columns = padded.shape
    return padded[MARGIN + down : rows - MARGIN + down, MARGIN + right : columns - MARGIN + right]
