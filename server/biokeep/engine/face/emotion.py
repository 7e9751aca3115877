"""The six basic expressions, by Arriaga's mini-Xception. They name a look, and not what a person feels."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from biokeep.engine.face import files
from biokeep.engine.face.geometry import Frame, Points, as_points
from biokeep.engine.face.measures import HEAD
from biokeep.engine.face.photo import Photo
from biokeep.engine.runtime import Network, core

EMOTIONS = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
SIDE = 64
# As the faces of FER2013, on which it was trained, lie in their pictures.
LAYOUT = as_points(HEAD[:, :2]) * 25 + complex(SIDE / 2, 24)


class Emotion(NamedTuple):
    label: str
    probabilities: dict[str, float]


def read(photo: Photo, landmarks: Points) -> Emotion:
    """Averaged with the mirror image."""
    chip = photo.cut(Frame.fitted(LAYOUT, landmarks), SIDE, SIDE, border=cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY).astype(np.float32) / 127.5 - 1
    (both,) = files.loaded(files.MINI_XCEPTION, _network)(np.stack([grey, grey[:, ::-1]])[:, None])
    shares = both.mean(axis=0, dtype=np.float64)
    return Emotion(EMOTIONS[shares.argmax()], dict(zip(EMOTIONS, shares.round(3).tolist(), strict=True)))


def _network(path: Path) -> Network:
    model = core.read_model(path)
    model.reshape([2, 1, SIDE, SIDE])
    return Network(model)
