"""256 bits for each minutia that describe the edges to its neighbours, whichever way the finger is turned.

A small network turns each edge into features, adds them up and keeps 256 signs. It was trained so that two
sightings of one minutia differ in few bits.
"""

from functools import cache
from pathlib import Path

import numpy as np

from biokeep.engine.finger.arrays import CONFIDENCE, DIRECTION, Array, Floats, X, Y
from biokeep.engine.finger.kernels import kernel
from biokeep.engine.runtime import Network, ops, ov

WEIGHTS = Path(__file__).with_name("descriptors.npz")
DESCRIBED = 64
WORDS = 4
NEIGHBOURS = 14
EDGE_FEATURES = 8
UNIT_LENGTH = 50.0


def describe(minutiae: Floats) -> Array:
    """Codes of the first DESCRIBED minutiae, as rows of four 64-bit words."""
    (signs,) = _network()(*edges(minutiae, DESCRIBED))
    return np.packbits(signs[: len(minutiae)] > 0, axis=1).view("<u8")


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


@cache
def _network() -> Network:
    features = ops.parameter([DESCRIBED, NEIGHBOURS, EDGE_FEATURES], np.float32)
    present = ops.parameter([DESCRIBED, NEIGHBOURS, 1], np.float32)
    with np.load(WEIGHTS) as arrays:

        def dense(name: str, x: ov.Node) -> ov.Node:
            weights, bias = (arrays[f"{name}.{part}"].astype(np.float32) for part in ("weight", "bias"))
            return ops.add(ops.matmul(x, weights, False, True), bias)

        x = ops.relu(dense("edge2", ops.relu(dense("edge1", features))))
        signs = dense("code", ops.reduce_sum(ops.multiply(x, present), np.array([1]), False))
    return Network(ov.Model([signs], [features, present]))
