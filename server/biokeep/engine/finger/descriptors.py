"""256 bits for each minutia that describe the edges to its neighbours, whichever way the finger is turned.

A small network turns each edge into features, adds them up and keeps 256 signs. It was trained so that two
sightings of one minutia differ in few bits.
"""

from functools import cache
from pathlib import Path

import numpy as np

from biokeep.engine.finger.arrays import CONFIDENCE, DIRECTION, Array, Floats, X, Y
from biokeep.engine.finger.kernels import kernel

WEIGHTS = Path(__file__).with_name("descriptors.npz")
DESCRIBED = 64
WORDS = 4
NEIGHBOURS = 14
EDGE_FEATURES = 8
UNIT_LENGTH = 50.0
HIDDEN, BITS = 64, 64 * WORDS
_CACHE_LINE = 64


@cache
def layers() -> tuple[Floats, ...]:
    """For each layer, a row of weights for each input, and then a row of biases."""
    with np.load(WEIGHTS) as arrays:
        return tuple(
            _aligned(np.vstack([arrays[f"{name}.weight"].T, arrays[f"{name}.bias"]]))
            for name in ("edge1", "edge2", "code")
        )


def _aligned(values: Array) -> Floats:
    """Vector loads that straddle cache lines take twice as long."""
    room = np.empty(values.size + _CACHE_LINE, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    room[start : start + values.size] = values.ravel()
    return room[start : start + values.size].reshape(values.shape)


@kernel
def describe(minutiae: Floats, network: tuple[Floats, ...], codes: Array) -> None:
    """Write the codes of the first DESCRIBED minutiae, as rows of four 64-bit words.

    Working on one edge at a time stays in the cache. An inference runtime's batch pushes all else out of it.
    """
    features, _ = edges(minutiae, min(len(minutiae), DESCRIBED))
    hidden, active = np.empty(HIDDEN, np.float32), np.empty(BITS, np.uint32)
    levels, total = np.empty(BITS, np.float32), np.empty(BITS, np.float32)
    for i in range(len(features)):
        total[:] = 0
        for edge in range(min(NEIGHBOURS, len(minutiae) - 1)):
            for unit in range(HIDDEN):
                level = network[0][EDGE_FEATURES, unit]
                for feature in range(EDGE_FEATURES):
                    level += features[i, edge, feature] * network[0][feature, unit]
                hidden[unit] = max(level, np.float32(0))
            _sparse_layer(hidden, network[1], active, levels)
            for unit in range(BITS):
                total[unit] += max(levels[unit], np.float32(0))
        _sparse_layer(total, network[2], active, levels)
        for word in range(WORDS):
            code = np.uint64(0)
            for bit in range(64):
                code |= np.uint64(levels[64 * word + bit] > 0) << np.uint64(bit ^ 7)  # High bit first.
            codes[i, word] = code


@kernel
def _sparse_layer(inputs: Floats, layer: Floats, active: Array, outputs: Floats) -> None:
    """Skips the inputs that are 0, as two in three are."""
    count = 0
    for k in range(len(inputs)):
        active[count] = k
        count += inputs[k] != 0
    for unit in range(BITS):
        outputs[unit] = layer[len(inputs), unit]
    # Four inputs at a time. The last may be repeated, and then counts as 0.
    for first in range(0, count, 4):
        a, b = active[first], active[min(first + 1, count - 1)]
        c, d = active[min(first + 2, count - 1)], active[min(first + 3, count - 1)]
        p, q, r, s = inputs[a], inputs[b] * (a != b), inputs[c] * (b != c), inputs[d] * (c != d)
        for unit in range(BITS):
            outputs[unit] += p * layer[a, unit] + q * layer[b, unit] + r * layer[c, unit] + s * layer[d, unit]


@kernel
def edges(minutiae: Floats, rows: int) -> tuple[Floats, Floats]:
    """For each minutia, its nearest neighbours as it sees them, and a mask of the neighbours that exist."""
    features = np.zeros((rows, NEIGHBOURS, EDGE_FEATURES), np.float32)
    present = np.zeros((rows, NEIGHBOURS, 1), np.float32)
    count = len(minutiae)
    cosine, sine = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        cosine[i], sine[i] = np.cos(minutiae[i, DIRECTION]), np.sin(minutiae[i, DIRECTION])
    order = np.empty(count, np.int64)
    for i in range(min(count, rows)):
        for j in range(count):
            squared = (minutiae[j, X] - minutiae[i, X]) ** 2 + (minutiae[j, Y] - minutiae[i, Y]) ** 2
            order[j] = np.int64(squared) << 16 | j
        j = i
        for edge in range(min(NEIGHBOURS, count - 1)):
            order[j] = nearest = 1 << 62
            for k in range(count):
                nearest = min(nearest, order[k])
            j = nearest & 0xFFFF
            dx = (minutiae[j, X] - minutiae[i, X]) / UNIT_LENGTH
            dy = (minutiae[j, Y] - minutiae[i, Y]) / UNIT_LENGTH
            row = features[i, edge]
            row[0], row[1] = dx * cosine[i] + dy * sine[i], dy * cosine[i] - dx * sine[i]
            row[2], row[3] = dx * cosine[j] + dy * sine[j], dy * cosine[j] - dx * sine[j]
            row[4] = cosine[j] * cosine[i] + sine[j] * sine[i]
            row[5] = sine[j] * cosine[i] - cosine[j] * sine[i]
            row[6], row[7] = np.sqrt(dx * dx + dy * dy), minutiae[j, CONFIDENCE]
            present[i, edge, 0] = 1
    return features, present
