"""The quick first look at two templates: which minutiae look alike, and how well those pairs agree.

Inner loops run over whole rows of plain arrays, so that the compiler turns them into vector instructions.
"""

from typing import Any

import numpy as np

from biokeep.engine.finger.arrays import Array
from biokeep.engine.finger.descriptors import DESCRIBED, WORDS
from biokeep.engine.finger.kernels import kernel
from biokeep.engine.finger.template import COSINES, LANES, SINES, count_of, whole_lanes
from biokeep.engine.runtime import popcount

SEEDS = 32
GLANCED = 32
UNRELATED_BITS = 108.0
PLACE_SLACK = 120.0  # Square pixels that an edge's far end may be off,
STRETCH_SLACK = 0.05  # and more for each square pixel of its length.
TURN_SLACK = 0.25

# Rows of the table of seeds.
PROBE, REFERENCE, PROBE_X, PROBE_Y, REFERENCE_X, REFERENCE_Y, COSINE, SINE, LIKENESS, SUPPORT = range(10)
ROW = SEEDS + LANES
f32 = np.float32


@kernel
def workspace(probe: Any) -> tuple[Array, Array, Array]:
    """The probe's codes word by word, room for each one's nearest code, and a table of seeds."""
    codes = np.empty(WORDS * DESCRIBED, np.uint64)
    for i in range(DESCRIBED):
        for word in range(WORDS):
            codes[word * DESCRIBED + i] = probe["codes"][i, word]
    return codes, np.empty(2 * DESCRIBED, np.uint32), np.zeros((SUPPORT + 1) * ROW, np.float32)


@kernel
def find_seeds(probe: Any, reference: Any, codes: Array, nearest: Array, table: Array, glance: bool) -> float:
    """Fill the table with the likeliest pairs and the support that each has from the others.

    A glance reads half the bits of fewer minutiae, and keeps half the seeds.
    """
    depth, seeds = (GLANCED, SEEDS // 2) if glance else (DESCRIBED, SEEDS)
    count = min(count_of(probe), depth)
    lanes = whole_lanes(count)
    for i in range(DESCRIBED):
        nearest[i], nearest[DESCRIBED + i] = 256 << 16, 0
    for j in range(min(count_of(reference), depth)):
        a, b = reference["codes"][j, 0], reference["codes"][j, 1]
        c, d = reference["codes"][j, 2], reference["codes"][j, 3]
        for i in range(lanes):
            bits = popcount(codes[i] ^ a) + popcount(codes[DESCRIBED + i] ^ b)
            if glance:
                bits += bits
            else:
                bits += popcount(codes[2 * DESCRIBED + i] ^ c) + popcount(codes[3 * DESCRIBED + i] ^ d)
            nearest[i] = min(nearest[i], np.uint32(np.uint32(bits) << 16 | i << 8 | j))
    for k in range(count):
        other = nearest[k]
        for i in range(depth):
            nearest[DESCRIBED + i] += np.uint32(other < nearest[i])
    for seed in range(SEEDS):
        table[LIKENESS * ROW + seed] = table[SUPPORT * ROW + seed] = 0
    for i in range(count):
        j = nearest[i] & np.uint32(DESCRIBED - 1)
        turn = np.uint8(reference["angle"][j] - probe["angle"][i])
        column = np.uint64(min(nearest[DESCRIBED + i], np.uint32(SEEDS)))
        table[np.uint64(PROBE * ROW) + column], table[np.uint64(REFERENCE * ROW) + column] = i, j
        table[np.uint64(PROBE_X * ROW) + column] = probe["x"][i]
        table[np.uint64(PROBE_Y * ROW) + column] = probe["y"][i]
        table[np.uint64(REFERENCE_X * ROW) + column] = reference["x"][j]
        table[np.uint64(REFERENCE_Y * ROW) + column] = reference["y"][j]
        table[np.uint64(COSINE * ROW) + column] = COSINES[turn]
        table[np.uint64(SINE * ROW) + column] = SINES[turn]
        table[np.uint64(LIKENESS * ROW) + column] = max(f32(UNRELATED_BITS) - f32(nearest[i] >> 16), f32(0))
    for other in range(min(count, seeds)):
        px, py = table[PROBE_X * ROW + other], table[PROBE_Y * ROW + other]
        rx, ry = table[REFERENCE_X * ROW + other], table[REFERENCE_Y * ROW + other]
        cosine, sine = table[COSINE * ROW + other], table[SINE * ROW + other]
        likeness = table[LIKENESS * ROW + other]
        for seed in range(seeds):
            ex, ey = table[PROBE_X * ROW + seed] - px, table[PROBE_Y * ROW + seed] - py
            fx, fy = table[REFERENCE_X * ROW + seed] - rx, table[REFERENCE_Y * ROW + seed] - ry
            own_cosine, own_sine = table[COSINE * ROW + seed], table[SINE * ROW + seed]
            mean_cosine, mean_sine = f32(0.5) * (cosine + own_cosine), f32(0.5) * (sine + own_sine)
            dx, dy = mean_cosine * ex - mean_sine * ey - fx, mean_sine * ex + mean_cosine * ey - fy
            length = fx * fx + fy * fy
            misfit = (dx * dx + dy * dy) / (f32(PLACE_SLACK) + f32(STRETCH_SLACK) * length)
            misfit += (f32(1) - cosine * own_cosine - sine * own_sine) * f32(1 / TURN_SLACK)
            table[SUPPORT * ROW + seed] += likeness * max(min(f32(1) - misfit, length), f32(0))
    total = f32(0)
    for seed in range(seeds):
        table[SUPPORT * ROW + seed] = (table[SUPPORT * ROW + seed] + f32(1)) * table[LIKENESS * ROW + seed]
        total += table[SUPPORT * ROW + seed]
    return float(total)


@kernel
def take_best(table: Array) -> tuple[int, int, complex]:
    """Remove the best supported seed. Returns its minutiae, or -1 if none is left, and its rotation."""
    best = 0
    for seed in range(SEEDS):
        if table[SUPPORT * ROW + seed] > table[SUPPORT * ROW + best]:
            best = seed
    if table[SUPPORT * ROW + best] <= 0:
        return -1, -1, 0j
    table[SUPPORT * ROW + best] = 0
    turn = complex(table[COSINE * ROW + best], table[SINE * ROW + best])
    return int(table[PROBE * ROW + best]), int(table[REFERENCE * ROW + best]), turn


@kernel
def drop_paired(table: Array, partners: Array) -> None:
    """Remove the seeds that a pairing already holds, since they would grow into it again."""
    for seed in range(SEEDS):
        if partners[int(table[PROBE * ROW + seed])] == table[REFERENCE * ROW + seed]:
            table[SUPPORT * ROW + seed] = 0
