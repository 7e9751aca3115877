"""Our own small minutiae network, taught by LEADER. docs/finger-model-card.md describes it."""

from collections.abc import Callable, Mapping
from pathlib import Path

import cv2
import numpy as np

from biokeep.engine.finger.arrays import BIFURCATION, ENDING, Array, Floats, Pixels
from biokeep.engine.finger.graphs import Node, double, from_planes, to_planes
from biokeep.engine.finger.kernels import kernel
from biokeep.engine.runtime import Network, ops, ov

WEIGHTS = Path(__file__).with_name("student.npz")
SIZE_STEP = 32  # Each new input size costs the runtime some milliseconds, so keep the sizes few.
CELL = 2  # Pixels on a side of one cell of the output maps.
PRESENCE, COSINE, SINE, IS_ENDING = range(4)
MIN_PRESENCE = 0.12
LEVELS_PER_DEVIATION = 40
NOISE_FLOOR = 3.0


def wire(x: Node, layer: Callable[..., Node], double: Callable[[Node], Node]) -> Node:
    """The network's shape, for training and for inference. It returns features at a quarter of the size.

    `layer(name, x, width, size=3, stride=1, skip=None)` is relu(convolution(x) + skip).
    """

    def residual(name: str, x: Node, width: int) -> Node:
        return layer(f"{name}b", layer(f"{name}a", x, width), width, skip=x)

    quarter = layer("stem2", layer("stem1", x, 16), 32, stride=2)
    quarter = layer("quarter", quarter, 32)
    eighth = residual("eighth", layer("down8", quarter, 64, stride=2), 64)
    sixteenth = residual("sixteenth", layer("down16", eighth, 96, stride=2), 96)
    eighth = layer("merge8", eighth, 64, size=1, skip=double(layer("up8", sixteenth, 64, size=1)))
    eighth = residual("late", residual("middle", eighth, 64), 64)
    quarter = layer("merge4", quarter, 48, skip=double(layer("up4", eighth, 48, size=1)))
    return layer("last2", layer("last1", quarter, 48), 32)


def prepare(pixels: Pixels) -> Pixels:
    """Even out brightness and contrast, and fold each 2x2 square into four channels."""
    height, width = pixels.shape

    def nearby(values: Array) -> Array:
        small = cv2.resize(values, (width // 8, height // 8), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(small, (7, 7), 1.2)

    centred = pixels.astype(np.float32)
    centred -= cv2.resize(nearby(centred), (width, height))
    gain = LEVELS_PER_DEVIATION / (np.sqrt(nearby(centred * centred)) + NOISE_FLOOR)
    return _fold(centred, cv2.resize(gain, (width, height)))


@kernel
def _fold(centred: Array, gain: Array) -> Pixels:
    height, width = centred.shape
    folded = np.empty((height // 2, width // 2, 4), np.uint8)
    for y in range(height):
        for x in range(width):
            level = centred[y, x] * gain[y, x] + np.float32(128.5)
            folded[y >> 1, x >> 1, (y & 1) * 2 + (x & 1)] = min(max(np.int32(level), 0), 255)
    return folded


class Student:
    """Finds minutiae in a 500 dpi picture."""

    version = "student1"

    def __init__(self, weights: Path = WEIGHTS) -> None:
        with np.load(weights) as arrays:
            self._network = Network(_model(arrays))

    def __call__(self, pixels: Pixels) -> Floats:
        height, width = pixels.shape
        padded = cv2.copyMakeBorder(
            pixels, 0, -height % SIZE_STEP, 0, -width % SIZE_STEP, cv2.BORDER_REPLICATE
        )
        (maps,) = self._network(prepare(np.asarray(padded, np.uint8))[None])
        rows, columns = maps.shape[1:3]
        maps = maps.reshape(rows, columns, 2, 2, 4)
        logits = maps[..., PRESENCE].transpose(0, 2, 1, 3).reshape(2 * rows, 2 * columns)
        presence = 1 / (1 + np.exp(-np.maximum(logits[: height // CELL, : width // CELL], -20)))
        return _peaks(cv2.GaussianBlur(presence, (3, 3), 0.7), maps)


@kernel
def _peaks(presence: Array, maps: Array) -> Floats:
    """Each local maximum, placed and turned by the mean of the nine cells around it."""
    height, width = presence.shape
    found = np.empty((presence.size // 4, 5), np.float32)
    count = 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            peak = presence[y, x]
            if peak < MIN_PRESENCE or count == len(found):
                continue
            highest = True
            cosine = sine = ending = 0.0
            for v in range(y - 1, y + 2):
                for u in range(x - 1, x + 2):
                    weight = presence[v, u]
                    highest &= weight <= peak
                    cosine += weight * maps[v >> 1, u >> 1, v & 1, u & 1, COSINE]
                    sine += weight * maps[v >> 1, u >> 1, v & 1, u & 1, SINE]
                    ending += weight * maps[v >> 1, u >> 1, v & 1, u & 1, IS_ENDING]
            if highest:
                found[count, 0] = (x + _summit(presence[y, x - 1], peak, presence[y, x + 1])) * CELL + 0.5
                found[count, 1] = (y + _summit(presence[y - 1, x], peak, presence[y + 1, x])) * CELL + 0.5
                found[count, 2] = np.arctan2(sine, cosine)
                found[count, 3] = peak
                found[count, 4] = ENDING if ending > 0 else BIFURCATION
                count += 1
    return found[:count]


@kernel
def _summit(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbouring values is highest."""
    return 0.5 * (after - before) / (2 * peak - before - after + 1e-6)


def _model(arrays: Mapping[str, Array]) -> ov.Model:
    def quantised(x: Node, low: float, high: float) -> Node:
        limits = [np.float32(low), np.float32(high)] * 2
        return ops.fake_quantize(x, *limits, 256)

    def convolve(name: str, x: Node, stride: int = 1) -> Node:
        steps = ops.convert(ops.constant(arrays[f"{name}.weights"]), np.float32)
        filters = ops.multiply(steps, arrays[f"{name}.scales"][:, None, None, None])
        pad = [arrays[f"{name}.weights"].shape[-1] // 2] * 2
        x = ops.convolution(x, filters, [stride] * 2, pad, pad, [1, 1])
        return ops.add(x, arrays[f"{name}.bias"][None, :, None, None])

    def layer(name: str, x: Node, width: int, size: int = 3, stride: int = 1, skip: Node = None) -> Node:
        x = convolve(name, x, stride)
        return quantised(ops.relu(x if skip is None else ops.add(x, skip)), 0, arrays[f"{name}.top"].item())

    picture = ops.parameter([1, -1, -1, 4], np.uint8)
    x = ops.convert(to_planes(picture), np.float32)
    x = ops.multiply(ops.subtract(x, np.float32(128)), np.float32(1 / LEVELS_PER_DEVIATION))
    x = quantised(x, -128 / LEVELS_PER_DEVIATION, 127 / LEVELS_PER_DEVIATION)
    return ov.Model([from_planes(convolve("head", wire(x, layer, double)))], [picture])
