"""What can be measured of a face without more models, after the components of ISO/IEC 29794-5."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from biokeep.engine.face.geometry import Frame, Points, across_of, as_points, quarter_turns_of
from biokeep.engine.face.photo import Photo

# The landmarks of an average head in eye distances: x to the picture's right, y down, z to the camera.
HEAD = np.array(
    [[-0.5, 0, 0], [0.5, 0, 0], [0, 0.59, 0.5], [-0.43, 1.06, 0.05], [0.43, 1.06, 0.05]], np.float64
)
_UNPROJECT = np.linalg.pinv(HEAD - HEAD.mean(axis=0))

# Light and sharpness are measured from brow to lips, at the resolution that the embedders see.
PATCH_SIDE = 56
PATCH_LAYOUT = as_points(HEAD[:, :2]) * 34 + complex(PATCH_SIDE / 2, 11)
BURNT_OUT = 247
# A moving head blurs one direction only, so sharpness is that of the worst.
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
_SPOTS = as_points([[x, y] for x in (0.1, 0.3, 0.5, 0.7, 0.9) for y in (0.1, 0.3, 0.5, 0.7, 0.9)])


class Measures(NamedTuple):
    """Angles are in degrees. Positive means turned to the subject's left, down, and anticlockwise."""

    eye_distance_px: float
    sharpness: float
    noise: float
    brightness: float
    overexposed: float
    contrast: float
    uniformity: float
    yaw: float
    pitch: float
    roll: float
    offset_x: float
    offset_y: float
    outside: float


def measure(photo: Photo, landmarks: Points) -> Measures:
    frame = Frame.fitted(PATCH_LAYOUT, landmarks)
    grey = cv2.cvtColor(photo.cut(frame, PATCH_SIDE, PATCH_SIDE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    sides = sorted(cv2.mean(side)[0] for side in (grey[:, : PATCH_SIDE // 2], grey[:, PATCH_SIDE // 2 :]))
    fine, medium, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.4, 2.8))
    structure = cv2.norm(medium, coarse) / PATCH_SIDE
    across = across_of(landmarks)
    yaw, pitch, eye_distance = _pose(landmarks / across)
    # Sideways cameras are judged as if they stood upright.
    turn = 1j ** quarter_turns_of(across)
    offset = complex(landmarks.mean()) - photo.centre
    offset = complex(offset.real / photo.width, offset.imag / photo.height) / turn
    outside = ~photo.contains(frame.to_picture(_SPOTS * PATCH_SIDE))
    values = Measures(
        eye_distance_px=min(eye_distance, 60_000),
        # Finer detail than this is mostly noise and JPEG blocks, which would pass for sharpness.
        sharpness=min(_bend(medium, d, 2) / max(_bend(medium, d, 4), 0.1) for d in DIRECTIONS),
        noise=cv2.norm(grey, fine, cv2.NORM_L1) / grey.size / max(structure, 0.1),
        brightness=sum(sides) / 2 / 255,
        overexposed=np.count_nonzero(grey >= BURNT_OUT) / grey.size,
        contrast=structure,
        uniformity=(sides[0] + 1) / (sides[1] + 1),
        yaw=yaw,
        pitch=pitch,
        roll=-math.degrees(np.angle(across / turn)),
        offset_x=offset.real,
        offset_y=offset.imag,
        outside=np.count_nonzero(outside) / outside.size,
    )
    # At the precision that is stored, so that a stored template has the same quality.
    return Measures(*np.array(values, np.float16).tolist())


def _bend(grey: NDArray[Any], direction: tuple[int, int], reach: int) -> float:
    """The root mean square second difference between pixels that lie `reach` apart."""
    down, right = reach * direction[0], reach * direction[1]
    before, middle, after = (
        grey[4 + n * down : PATCH_SIDE - 4 + n * down, 4 + n * right : PATCH_SIDE - 4 + n * right]
        for n in (-1, 0, 1)
    )
    return cv2.norm(cv2.addWeighted(before, 0.5, after, 0.5, 0), middle) / len(middle)


def _pose(upright: Points) -> tuple[float, float, float]:
    """Yaw, pitch, and the eye distance as it would be seen from the front."""
    of_x, of_y, of_z = (_UNPROJECT @ upright).tolist()
    yaw = math.atan2(of_z.real, of_x.real)
    pitch = math.atan2(of_z.imag, of_y.imag)
    eye_distance = abs(upright[1] - upright[0]) / max(math.cos(yaw), 0.5)
    return math.degrees(yaw), math.degrees(pitch), float(eye_distance)
