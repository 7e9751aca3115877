"""Brunelli and Poggio's 35 measurements, read from projections of edges, and Mahalanobis distance."""

from collections.abc import Sequence

import cv2
import numpy as np

from biokeep.engine.classical.basis import Basis
from biokeep.engine.face.geometry import Floats, Points
from biokeep.engine.face.photo import values_at

ARCH = np.linspace(-9, 11, 11)
CHIN_ANGLES = np.radians(np.linspace(0, 180, 11))
CHIN_RADII = np.linspace(0.7, 1.3, 25)
CHIN_HALF_WIDTH, CHIN_DEPTH = 30, 21
# What a bend of the chin's outline costs, for each step of radius, beside the strongest edge.
STIFFNESS = 0.02
SHRINKAGE = 0.1


def features(grey: Floats, landmarks: Points) -> Floats:
    """In pixels of a head of one size. Heights count down from the eyes."""
    smooth = np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.8), np.float32)
    across, down = (np.asarray(cv2.Sobel(smooth, -1, dx, 1 - dx), np.float32) for dx in (1, 0))
    right_eye, left_eye, nose, right_corner, left_corner = landmarks.tolist()
    eyes, mouth = (right_eye + left_eye) / 2, (right_corner + left_corner) / 2

    def brow(profile: Floats, outwards: float) -> Floats:
        """Upwards from both eyes at once, since a face is nearly symmetric."""
        spots = (right_eye - outwards, left_eye + outwards)
        return np.asarray(sum(_projection(profile, spot - 4j, -1j, 14, 3) for spot in spots))

    def breadth(centre: complex, nearest: int, length: int) -> float:
        sides = (_projection(np.abs(across), centre + way * nearest, way, length, 7) for way in (-1, 1))
        return 2 * nearest + sum(map(_peak, sides))

    brow_bottom, brow_top = _peak(brow(down, 0)), _peak(-brow(down, 0))
    lips = _projection(smooth, mouth - 5j, 1j, 11, 13)
    slit = mouth + 1j * (_peak(-lips) - 5)
    measurements = [
        brow_top - brow_bottom,
        brow_bottom,
        *(_peak(-brow(smooth, outwards)) for outwards in ARCH),
        abs(left_eye - right_eye),
        (nose - eyes).imag,
        (nose - eyes).imag + _peak(-_projection(smooth, nose, 1j, 10, 15)),
        breadth(nose + 1j, 6, 10),
        (slit - eyes).imag,
        (mouth - slit).imag,
        abs(left_corner - right_corner),
        _peak(-_projection(down, slit - 1j, -1j, 7, 11)),
        _peak(np.abs(_projection(down, slit + 3j, 1j, 8, 11))),
        *_chin(np.hypot(across, down), mouth),
        breadth(mouth, 20, 17),
        breadth(eyes + 12j, 26, 14),
    ]
    return np.array(measurements, np.float32)


def learn(rows: Floats, people: Sequence[str]) -> Basis:
    """Whitens the variation within a person, pooled over everyone."""
    _, owner = np.unique(people, return_inverse=True)
    means = np.array([rows[owner == each].mean(axis=0) for each in range(owner.max() + 1)])
    within = np.cov(rows - means[owner], rowvar=False)
    # Shrunk towards its diagonal, so that a small folder gives a usable inverse.
    shrunk = (1 - SHRINKAGE) * within + SHRINKAGE * np.diag(within.diagonal() + 1e-3)
    return Basis.along(np.linalg.cholesky(np.linalg.inv(shrunk)).astype(np.float32), rows)


def _projection(image: Floats, start: complex, step: complex, length: int, width: int) -> Floats:
    """The mean across a strip, at each step along it."""
    offsets = np.add.outer(np.arange(length), 1j * (np.arange(width) - width // 2))
    return np.asarray(values_at(image, start + step * offsets).mean(axis=1))


def _peak(profile: Floats) -> float:
    """The centre of the highest values. Unlike the maximum, it does not jump between two like peaks."""
    weights = (profile - profile.min() + 1e-3).astype(np.float64) ** 4
    return float(weights @ np.arange(len(weights)) / weights.sum())


def _chin(edges: Floats, mouth: complex) -> list[float]:
    """The strongest smooth outline about the mouth, by dynamic programming."""
    rays = CHIN_HALF_WIDTH * np.cos(CHIN_ANGLES) + 1j * CHIN_DEPTH * np.sin(CHIN_ANGLES)
    strength = values_at(edges, mouth + np.outer(rays, CHIN_RADII))
    strength /= strength.max(axis=1, keepdims=True) + 1e-3
    steps = np.arange(len(CHIN_RADII))
    bends = STIFFNESS * np.square(np.subtract.outer(steps, steps))
    totals = [strength[0]]
    for along_ray in strength[1:]:
        totals.append(along_ray + (totals[-1] - bends).max(axis=1))
    path = [int(totals.pop().argmax())]
    while totals:
        path.append(int((totals.pop() - bends[path[-1]]).argmax()))
    return list(CHIN_RADII[path[::-1]] * np.abs(rays))
