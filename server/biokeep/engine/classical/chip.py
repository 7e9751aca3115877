"""The grey, upright picture of a head that every method starts from."""

import cv2
import numpy as np

from biokeep.engine.face.geometry import Floats, Frame, Points, as_points
from biokeep.engine.face.measures import HEAD
from biokeep.engine.face.photo import Photo

WIDTH, HEIGHT = 80, 104
EYE_DISTANCE = 34
BETWEEN_EYES = complex(WIDTH / 2, 42)
LAYOUT = as_points(HEAD[:, :2]) * EYE_DISTANCE + BETWEEN_EYES
# The nose stands out from the face, so it strays most when the head turns.
_WEIGHTS = (1, 1, 0.3, 1, 1)


def head(photo: Photo, landmarks: Points) -> tuple[Floats, Points]:
    """The grey levels, and the landmarks among them."""
    frame = Frame.fitted(LAYOUT, landmarks, _WEIGHTS)
    # A black border would be the strongest edge of a tightly cropped picture.
    pixels = photo.cut(frame, WIDTH, HEIGHT, border=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), frame.from_picture(landmarks)


def unit(values: Floats) -> Floats:
    flat = values.ravel()
    return np.asarray(flat / max(float(np.linalg.norm(flat)), 1e-6), np.float32)


def standardised(values: Floats) -> Floats:
    """The product of two of these is their normalised correlation."""
    return unit(values - values.mean())
