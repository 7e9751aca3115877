"""Fingerprints of nobody, for demonstrations, tests and training.

A finger is a flow of ridges around cores and deltas, grown from random specks by filtering along the flow.
Minutiae appear by themselves where two growing patches meet. An impression presses part of it on a sensor.
"""

from functools import lru_cache

import cv2
import numpy as np

from biokeep.engine.finger.arrays import Array, Floats, Pixels
from biorecords import pictures

WIDTH, HEIGHT = 320, 400
FINGER_WIDTH, FINGER_HEIGHT = 400, 480
DIRECTIONS = 12
GROWTH_STEPS = 12


def impression(finger_seed: int, impression_seed: int = 0) -> Pixels:
    """A 320x400 grey picture at 500 dpi. The same seeds give the same picture."""
    random = np.random.default_rng([finger_seed, impression_seed, 1])
    y, x = np.mgrid[-HEIGHT // 2 : HEIGHT // 2, -WIDTH // 2 : WIDTH // 2].astype(np.float32)
    shift_x, shift_y = random.uniform(-18, 18, 2)
    placed = (x + 1j * y) * np.exp(1j * random.uniform(-0.25, 0.25))
    source_x = placed.real + FINGER_WIDTH / 2 + shift_x + 2 * smooth_noise(random, x.shape, 130)
    source_y = placed.imag + FINGER_HEIGHT / 2 + shift_y + 2 * smooth_noise(random, x.shape, 130)
    skin = cv2.remap(
        _finger(finger_seed), source_x.astype(np.float32), source_y.astype(np.float32), cv2.INTER_CUBIC
    )
    pressure = random.uniform(-0.2, 0.2) + 0.1 * smooth_noise(random, x.shape, 60)
    outline = np.abs(x / random.uniform(130, 150)) ** 2.5 + np.abs(y / random.uniform(170, 190)) ** 2.5
    height = skin + pressure + 0.2 * smooth_noise(random, x.shape, 2) - 8 * np.maximum(outline - 0.85, 0)
    ink = np.clip(0.5 + height, 0, 1) * (200 + 12 * smooth_noise(random, x.shape, 40))
    picture: Pixels = np.clip(250 - cv2.GaussianBlur(ink, (0, 0), 0.7), 0, 255).astype(np.uint8)
    return picture


def png(finger_seed: int, impression_seed: int = 0) -> bytes:
    """The same impression as a PNG file."""
    return pictures.encode(impression(finger_seed, impression_seed), pictures.PictureCodec.PNG)


def smooth_noise(random: np.random.Generator, shape: tuple[int, ...], grain: float) -> Floats:
    """Noise of about unit spread that changes over `grain` pixels."""
    coarse = random.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def ridge_filters(period: float) -> list[Floats]:
    """Gabor filters for ridges that run at each of DIRECTIONS angles, with unit gain at their period."""
    side = 2 * round(period * 1.2) + 1
    filters = []
    for step in range(DIRECTIONS):
        across = np.pi * step / DIRECTIONS + np.pi / 2
        wave = cv2.getGaborKernel((side, side), period * 0.45, across, period, 1, 0, cv2.CV_32F)
        wave = wave - wave.mean()
        filters.append(np.asarray(wave / np.abs(wave).sum() * 4 / np.pi, np.float32))
    return filters


def filter_along(picture: Array, flow: Array, filters: list[Floats]) -> Floats:
    """Each pixel takes the response of the filter that is nearest to its ridge angle in `flow`."""
    nearest = np.rint(flow / np.pi * DIRECTIONS).astype(np.intp) % DIRECTIONS
    responses = np.stack([cv2.filter2D(picture, cv2.CV_32F, kernel) for kernel in filters])
    return np.asarray(np.take_along_axis(responses, nearest[None], 0)[0], np.float32)


@lru_cache(maxsize=16)
def _finger(seed: int) -> Floats:
    """The whole finger, from -1 in valleys to 1 on ridges. It is grown at half size, which is quicker."""
    random = np.random.default_rng([seed, 0])
    shape = (FINGER_HEIGHT // 2, FINGER_WIDTH // 2)
    flow = _flow(random, shape)
    filters = ridge_filters(random.uniform(4.1, 5.0))
    skin = (random.random(shape) < random.uniform(0.003, 0.008)).astype(np.float32)
    for _ in range(GROWTH_STEPS):
        skin = np.clip(4 * filter_along(skin, flow, filters), -1, 1)
    skin = filter_along(skin, flow, filters)
    return np.asarray(cv2.resize(skin, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), np.float32)


def _flow(random: np.random.Generator, shape: tuple[int, int]) -> Array:
    """Ridge angles of a loop or a whorl: each core turns them by half a turn, each delta turns them back."""
    y, x = np.indices(shape)
    place = x - shape[1] / 2 + 1j * (y - shape[0] / 2)
    core = complex(random.uniform(-12, 12), random.uniform(-30, 0))
    side = random.choice([-1, 1])
    pairs = [(core, core + complex(side * random.uniform(15, 65), random.uniform(40, 80)))]
    if random.random() < 0.4:
        second = core + complex(random.uniform(-10, 10), random.uniform(6, 25))
        pairs.append((second, second + complex(-side * random.uniform(40, 70), random.uniform(35, 65))))
    turns = sum(np.angle(place - core) - np.angle(place - delta) for core, delta in pairs)
    return np.asarray(turns / 2 + 0.1 * smooth_noise(random, shape, 50))
