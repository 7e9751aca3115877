"""Tells a face from a flat or bent sheet, by a depth map.

However paper is bent or folded, a straight line of it runs through each of its points. No such line
runs through the tip of a nose.
"""

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

from biokeep.engine.errors import SampleError
from biokeep.engine.face.geometry import Floats, Frame, Points
from biokeep.engine.face.photo import Photo, values_at
from biorecords import RecordError, pictures

MOST_PIXELS = 4_000_000
NEAREST_MM, FARTHEST_MM = 150, 1500
FEWEST_EYE_PIXELS = 20
LEAST_RISE_MM = 5.0
MOST_NOISE_MM = 4.0
LEAST_MEASURED = 0.7

# The face is sampled on a grid about the nose, with this many steps between the eyes.
_STEPS, _HALF = 32, 28
_SMOOTHING = 1.5
_GRID = np.arange(-_HALF, _HALF + 1) + 1j * np.arange(-_HALF, _HALF + 1)[:, None]
# Where the tip may be, and the lines through it: 0.5 eye distances each way.
_TIPS = (_GRID[_HALF - 4 : _HALF + 5 : 2, _HALF - 4 : _HALF + 5 : 2] + (_HALF + 0.5) * (1 + 1j)).reshape(
    -1, 1
)
_ARMS = 0.5 * _STEPS * np.exp(1j * np.radians(np.arange(0, 180, 2)))


def require_relief(png: bytes, photo: Photo, landmarks: Points) -> None:
    rise = rise_mm(png, photo, landmarks)
    if rise < LEAST_RISE_MM:
        raise SampleError("flat_presentation", "the depth map shows a flat or bent sheet, and not a face")


def rise_mm(png: bytes, photo: Photo, landmarks: Points) -> float:
    """How far the nose stands out from the straightest line through it."""
    depth = _decode(png, photo)
    right_eye, left_eye, nose = (landmarks[:3] * depth.shape[1] / photo.width).tolist()
    if abs(left_eye - right_eye) < FEWEST_EYE_PIXELS:
        raise _unusable(f"has under {FEWEST_EYE_PIXELS} pixels between the eyes; come closer")
    # A straight line in space is straight in inverse depth, whatever the lens.
    inverse, distance_mm = _inverse_depth(depth, Frame((left_eye - right_eye) / _STEPS, nose))
    ends = (values_at(inverse, _TIPS + _ARMS) + values_at(inverse, _TIPS - _ARMS)) / 2
    rises = (values_at(inverse, _TIPS) - ends).min(axis=1)
    # A gap could hide the straight line, so a tip with a gap on any line does not count.
    if np.isnan(rises).all():
        raise _unusable("has gaps about the nose")
    return float(np.nanmax(rises)) * distance_mm**2


def _inverse_depth(depth: Floats, frame: Frame) -> tuple[Floats, float]:
    """Smoothed, with NaN in the gaps; and the face's distance."""
    points = frame.to_picture(_GRID)
    rows, columns = np.floor(points.imag).astype(int), np.floor(points.real).astype(int)
    inside = (rows >= 0) & (rows < depth.shape[0]) & (columns >= 0) & (columns < depth.shape[1])
    sampled = np.zeros(_GRID.shape, np.float32)
    sampled[inside] = depth[rows[inside], columns[inside]]
    if np.mean(sampled > 0) < LEAST_MEASURED:
        raise _unusable("has no readings for much of the face")
    distance_mm = float(np.median(sampled[sampled > 0]))
    if not NEAREST_MM <= distance_mm <= FARTHEST_MM:
        raise _unusable(
            f"puts the face at {distance_mm:.0f}; it must be in mm, from {NEAREST_MM} to {FARTHEST_MM}"
        )
    # A wall seen past the edge of a sheet would make the sheet stand out.
    known = np.abs(sampled - distance_mm) < min(100, distance_mm / 2)
    raw = np.divide(1, sampled, out=np.zeros_like(sampled), where=known)
    total, weight = (cv2.GaussianBlur(each, (0, 0), _SMOOTHING) for each in (raw, known.astype(np.float32)))
    smooth: Any = np.divide(total, weight, out=np.full_like(raw, np.nan), where=weight > 0.3)
    deviations = np.abs(raw - smooth)[known & (weight > 0.3)] * distance_mm**2
    # The median deviation of normal noise is two thirds of its standard deviation.
    if not deviations.size or 1.5 * np.median(deviations) > MOST_NOISE_MM:
        raise _unusable("is too noisy to show a nose; come closer")
    return smooth, distance_mm


def _decode(png: bytes, photo: Photo) -> Floats:
    try:
        info = pictures.probe(png)
        if (info.codec, info.bits, info.grey) != (pictures.PictureCodec.PNG, 16, True):
            raise _unusable("must be a 16-bit grey PNG")
        if info.width * info.height > MOST_PIXELS:
            raise _unusable(f"may have {MOST_PIXELS:,} pixels")
        if abs(info.width * photo.height / (info.height * photo.width) - 1) > 0.01:
            raise _unusable(f"is {info.width}x{info.height}, and the picture {photo.width}x{photo.height}")
        with Image.open(io.BytesIO(png)) as image:
            return np.asarray(image, np.float32)
    except (RecordError, OSError, SyntaxError, ValueError):
        raise _unusable("must be an intact 16-bit grey PNG") from None


def _unusable(cause: str) -> SampleError:
    return SampleError("bad_depth", f"the depth map {cause}")
