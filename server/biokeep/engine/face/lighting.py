"""How alike two faces are lit: the luminance term of Wang and Bovik's universal image quality index."""

import cv2
import numpy as np

from biokeep.engine.face.geometry import Frame
from biokeep.engine.face.measures import PATCH_LAYOUT, PATCH_SIDE
from biokeep.engine.face.photo import Photo
from biokeep.engine.face.template import FaceTemplate
from biokeep.engine.samples import Sample

_WINDOWS = PATCH_SIDE // 8


def grid(sample: Sample, template: FaceTemplate) -> bytes:
    """The mean grey level of each 8x8 window of the aligned face, which is all that the term needs."""
    patch = Photo(sample).cut(Frame.fitted(PATCH_LAYOUT, template.landmarks), PATCH_SIDE, PATCH_SIDE)
    grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (_WINDOWS, _WINDOWS), interpolation=cv2.INTER_AREA).tobytes()


def likeness(first: bytes, second: bytes) -> float:
    """1 for the same light, and 0.8 if one is half as bright."""
    a, b = (np.frombuffer(each, np.uint8).astype(np.float64) for each in (first, second))
    energy = a * a + b * b
    return float(np.mean(np.divide(2 * a * b, energy, out=np.ones_like(a), where=energy > 0)))
