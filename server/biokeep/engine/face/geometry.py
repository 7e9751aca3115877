"""Points are complex numbers, x + iy, measured from the picture's top left corner with y downwards."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]
Floats = NDArray[np.float32]

# The landmarks, in the order that every detector gives them. Left and right are the subject's own.
LANDMARKS = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")


@dataclass(frozen=True)
class Frame:
    """Where a cut-out lies in a picture: its point z is the picture's `step * z + origin`."""

    step: complex
    origin: complex

    @classmethod
    def fitted(cls, layout: Points, landmarks: Points, weights: Sequence[float] | None = None) -> "Frame":
        """The frame in which `landmarks` come nearest to `layout`, by least squares."""
        shares = np.array(weights or [1] * len(layout), np.float64)
        shares /= shares.sum()
        middle = shares @ landmarks
        spread = landmarks - middle
        step = complex(np.vdot(spread, shares * spread) / np.vdot(spread, shares * layout))
        return cls(step, complex(middle - step * (shares @ layout)))

    def to_picture(self, points: Points) -> Points:
        return np.asarray(self.step * points + self.origin)

    def from_picture(self, points: Points) -> Points:
        return np.asarray((points - self.origin) / self.step)


@dataclass(frozen=True, eq=False)
class Face:
    """A box about `centre`. `across` is the unit vector from the face's right side to its left."""

    centre: complex
    width: float
    height: float
    confidence: float
    across: complex = 1

    @classmethod
    def boxed(cls, box: Floats, confidence: float, across: complex = 1) -> "Face":
        """From centre x, centre y, width and height."""
        x, y, width, height = box.tolist()
        return cls(complex(x, y), width, height, float(confidence), across)

    @property
    def size(self) -> float:
        return float((self.width * self.height) ** 0.5)

    @property
    def quarter_turns(self) -> int:
        return quarter_turns_of(self.across)

    def covers(self, point: complex) -> bool:
        offset = (point - self.centre) / self.across
        return abs(offset.real) < self.width / 2 and abs(offset.imag) < self.height / 2

    def is_same_as(self, other: "Face") -> bool:
        """Two boxes on one head, as opposed to a small face beside a large one."""
        return abs(self.centre - other.centre) < 0.4 * max(self.size, other.size)

    def box(self, picture_width: int, picture_height: int) -> dict[str, int]:
        """The upright box, clipped to the picture."""
        width, height = (self.height, self.width) if self.quarter_turns % 2 else (self.width, self.height)
        left, right = np.clip(self.centre.real + np.array([-width, width]) / 2, 0, picture_width).round()
        top, bottom = np.clip(self.centre.imag + np.array([-height, height]) / 2, 0, picture_height).round()
        return {"x": int(left), "y": int(top), "width": int(right - left), "height": int(bottom - top)}


@dataclass(frozen=True, eq=False, kw_only=True)
class MarkedFace(Face):
    landmarks: Points


def as_points(pairs: object) -> Points:
    """From an array whose last axis is (x, y)."""
    return np.ascontiguousarray(pairs, dtype=np.float64).view(np.complex128)[..., 0]


def unmirrored(landmarks: Points, width: int) -> Points:
    """Where the landmarks that were found in a mirror image lie in the original."""
    return width - landmarks[[1, 0, 2, 4, 3]].conj()


def quarter_turns_of(across: complex) -> int:
    """The nearest number of right angles, clockwise."""
    return round(cmath.phase(across) / (cmath.pi / 2)) % 4


def across_of(landmarks: Points) -> complex:
    """The direction of the eye line, steadied by the line from the eyes to the mouth."""
    right_eye, left_eye, _, right_mouth, left_mouth = landmarks.tolist()
    down = (right_mouth + left_mouth - right_eye - left_eye) / 2
    across: complex = left_eye - right_eye - 1j * down
    return across / abs(across) if across else 1
