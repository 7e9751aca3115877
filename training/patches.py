"""Training patches: a print is warped and spoiled, while its labels stay those of the clean one."""

from dataclasses import dataclass

import cv2
import numpy as np

from biokeep.engine.finger import student
from biokeep.engine.finger.synthetic import filter_along, ridge_filters, smooth_noise

SIDE = 160
CELLS = SIDE // student.CELL
SHAPE = (SIDE, SIDE)
PEAK_SPREAD = 2.6
RIDGE_FILTERS = ridge_filters(4.5)


@dataclass
class Print:
    ink: np.ndarray  # From 0 for paper to 1 for the darkest ridge.
    ridges: np.ndarray  # At half size, from -1 to 1. Learning to redraw them speeds up the rest.
    minutiae: np.ndarray
    paper: float

    @classmethod
    def of(cls, pixels, views):
        ink = _ink(pixels)
        half = cv2.resize(ink[: len(ink) & ~1, : ink.shape[1] & ~1], None, fx=0.5, fy=0.5)
        detail = half - blur(half, 2.5)
        detail /= np.sqrt(blur(detail * detail, 4)) + 0.03
        dx, dy = cv2.Scharr(detail, -1, 1, 0), cv2.Scharr(detail, -1, 0, 1)
        flow = np.arctan2(blur(2 * dx * dy, 4), blur(dx * dx - dy * dy, 4)) / 2 + np.pi / 2
        minutiae = np.concatenate(views)
        minutiae[:, 3] = np.minimum(minutiae[:, 3] / 0.85, 1) / len(views)
        border = np.concatenate([ink[0], ink[-1], ink[:, 0], ink[:, -1]])
        ridges = np.tanh(2 * filter_along(detail, flow, RIDGE_FILTERS))
        return cls(ink, ridges, minutiae, float(np.percentile(border, 30)))


def _ink(pixels):
    dark, light = np.percentile(pixels, [1, 99])
    return ((light - pixels) / max(light - dark, 1)).astype(np.float32)


def spoil(random, pixels):
    """A whole picture, as worse skin on another sensor would give it."""
    return _sense(random, _spoil_skin(random, _ink(pixels)))


def blur(values, sigma):
    return cv2.GaussianBlur(values, (0, 0), sigma)


def patch(random, source, other):
    """The network's input, and maps of presence, cosine, sine, being an ending, and ridges."""
    ink, ridges, minutiae = _warp(random, source)
    if random.random() < 0.85:
        ink = _spoil_skin(random, ink)
    if random.random() < 0.15:
        ink = np.maximum(ink, random.uniform(0.05, 0.3) * _warp(random, other)[0])
    return student.prepare(_sense(random, ink)), np.dstack([_targets(minutiae), ridges])


def _warp(random, source):
    angle = random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.eye(2) + random.normal(0, 0.06, (2, 2))
    to_patch = turn @ stretch @ np.diag([random.choice([-1, 1]), 1]) * np.exp(random.uniform(-0.22, 0.25))
    centre = random.uniform(0.17, 0.83, 2) * source.ink.shape[::-1]
    shift = (SIDE - 1) / 2 - to_patch @ centre
    edge = cv2.BORDER_CONSTANT if random.random() < 0.7 else cv2.BORDER_REPLICATE
    paper = source.paper if random.random() < 0.7 else random.uniform(-0.3, 0.8)
    ink = cv2.warpAffine(source.ink, np.c_[to_patch, shift], SHAPE, None, cv2.INTER_CUBIC, edge, paper)
    half_shift = (shift + to_patch @ [0.5, 0.5] - 0.5) / 2
    ridges = cv2.warpAffine(source.ridges, np.c_[to_patch, half_shift], (CELLS, CELLS))
    minutiae = source.minutiae.copy()
    minutiae[:, :2] = minutiae[:, :2] @ to_patch.T + shift
    pointing = to_patch @ [np.cos(minutiae[:, 2]), np.sin(minutiae[:, 2])]
    minutiae[:, 2] = np.arctan2(pointing[1], pointing[0])
    return ink, ridges, minutiae


def _region(random, shape):
    """From 0 to 1: which part of the patch a fault covers."""
    return np.clip(random.uniform(0, 0.9) + 0.5 * smooth_noise(random, shape, random.uniform(30, 90)), 0, 1)


def _spoil_skin(random, ink):
    chance = random.random(7)
    if chance[0] < 0.3:  # Pressed hard, or wet.
        spread = blur(cv2.dilate(ink, np.ones((3, 3))), random.uniform(0.8, 2.0)) * random.uniform(1, 1.5)
        ink = ink + _region(random, ink.shape) * (np.minimum(spread, 1) - ink)
    elif chance[0] < 0.55:  # Pressed lightly.
        ink = ink + _region(random, ink.shape) * (cv2.erode(ink, np.ones((3, 3))) - ink)
    if chance[1] < 0.4:  # Dry: ridges break into dots.
        gaps = np.clip(random.uniform(0, 0.8) + smooth_noise(random, ink.shape, random.uniform(2, 6)), 0, 1)
        ink = ink * (1 - _region(random, ink.shape) * gaps)
    if chance[2] < 0.25:  # Ragged ridges.
        roughness = random.uniform(0.05, 0.25) * smooth_noise(random, ink.shape, random.uniform(2, 5))
        ragged = ink + roughness * blur(ink, 3)
        ink = np.clip((ragged - random.uniform(0.25, 0.65)) * random.uniform(1.5, 4) + 0.5, 0, 1)
    if chance[3] < 0.3:  # Creases and scars.
        creases = np.zeros(ink.shape, np.float32)
        heading = random.uniform(0, np.pi)
        for _ in range(random.integers(1, 8)):
            middle, angle = random.uniform(0, ink.shape[::-1]), heading + random.normal(0, 0.5)
            reach = random.uniform(10, 70) * np.array([np.cos(angle), np.sin(angle)])
            ends = [tuple(end.astype(int).tolist()) for end in (middle - reach, middle + reach)]
            cv2.line(creases, *ends, random.uniform(0.6, 1), int(random.integers(1, 5)))
        ink = ink * (1 - blur(creases, 0.9))
    if chance[4] < 0.2:  # Drops and dirt.
        spots = np.clip(
            4 * (smooth_noise(random, ink.shape, random.uniform(5, 16)) - random.uniform(1, 1.8)), 0, 1
        )
        ink = ink + spots * _region(random, ink.shape) * (random.choice([0, 0.6, 1, 1.2]) - ink)
    if chance[5] < 0.3:  # Faded.
        ink = ink + random.uniform(0.5, 0.9) * _region(random, ink.shape) * (random.uniform(0, 1) - ink)
    if chance[6] < 0.25:  # Smeared.
        ink = ink + _region(random, ink.shape) * (blur(ink, random.uniform(1, 2.4)) - ink)
    return ink.astype(np.float32)


def _sense(random, ink):
    light = np.clip(1 - ink, 0, 1.3) ** np.float32(np.exp(random.normal(0, 0.3)))
    if random.random() < 0.3:
        light = blur(light, random.uniform(0.5, 1.4))
    if random.random() < 0.4:
        light = light + random.uniform(0, 0.2) * smooth_noise(random, ink.shape, random.uniform(15, 80))
    if random.random() < 0.5:
        light = light + random.exponential(0.035) * smooth_noise(random, ink.shape, random.uniform(1, 3.5))
    if random.random() < 0.1:
        light = light + random.normal(0, 0.04, (1, ink.shape[1]) if random.random() < 0.5 else (len(ink), 1))
    contrast = random.uniform(50, 270)
    return np.clip(light * contrast + random.uniform(-10, 280 - contrast), 0, 255).astype(np.uint8)


def _targets(minutiae):
    near = minutiae[np.all(np.abs(minutiae[:, :2] - SIDE / 2) < SIDE / 2 + 6, axis=1)]
    centres = np.arange(CELLS, dtype=np.float32) * student.CELL + 0.5
    across, down = (
        np.exp(-0.5 * np.minimum(((centres - near[:, [i]]) / PEAK_SPREAD) ** 2, 30)) for i in (0, 1)
    )
    values = [np.ones(len(near)), np.cos(near[:, 2]), np.sin(near[:, 2]), near[:, 4] == 1]
    maps = np.dstack([(down.T * np.float32(value * near[:, 3])) @ across for value in values])
    maps[..., 1:] /= maps[..., :1] + 1e-4
    maps[..., 0] = np.minimum(maps[..., 0], 1)
    return maps
