"""Weighs a pairing. Each pair speaks for a match, and each minutia left alone where the prints overlap
speaks against it. Two tiny networks say how loudly; their sum is the raw similarity."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from biokeep.engine.finger.arrays import Array
from biokeep.engine.finger.kernels import kernel
from biokeep.engine.finger.pairing import (
    COSINE,
    CROWD,
    DOUBT,
    FAR,
    KIND,
    LOG_COUNT,
    MEAN_TRUST,
    OFF_ANGLE,
    OFF_X,
    OFF_Y,
    OWNER,
    PARTNER,
    PLACE_X,
    PLACE_Y,
    PRIOR_DOUBT,
    ROW,
    SCRATCH,
    SINE,
    TRUST,
    TURNED_COSINE,
    TURNED_SINE,
    X,
    Y,
    least,
)
from biokeep.engine.finger.template import COSINES, MAX_MINUTIAE, SINES, whole_lanes

WEIGHTS = Path(__file__).with_name("evidence.npy")
FEATURES = 13
HIDDEN = 32
# A clue is a row of features, then 1 for the bias, then which network reads it.
BIAS, NETWORK = FEATURES, FEATURES + 1
PAIRED, ALONE = 0, 1
CLUES_SHAPE = (2 * MAX_MINUTIAE, FEATURES + 2)
OUTLINE_SIDES = 16
OUTSIDE = -12.0
SIDE_COSINES, SIDE_SINES = (table[:: len(table) // OUTLINE_SIDES].copy() for table in (COSINES, SINES))
f32 = np.float32


@cache
def weights() -> Array:
    """For each network, a row of hidden weights for each feature and the bias, then the output weights."""
    return np.asarray(np.load(WEIGHTS))


@kernel
def weigh(clues: Array, count: int, networks: Array) -> float:
    total = f32(0)
    hidden = np.empty(networks.shape[2], np.float32)
    for clue in range(count):
        network = np.uint64(clues[clue, NETWORK])
        for unit in range(len(hidden)):
            level = f32(0)
            for feature in range(FEATURES + 1):
                level += clues[clue, feature] * networks[network, feature, unit]
            hidden[unit] = max(level, f32(0)) * networks[network, -1, unit]
        for unit in range(len(hidden)):
            total += hidden[unit]
    return float(total)


@kernel
def gather(probe: Array, reference: Array, counts: tuple[int, int], state: Array, clues: Array) -> int:
    """Write the clues of a pairing, and return how many there are."""
    count: Any = np.int64(0)  # With a plain 0, numba would compile each callee a second time.
    moved = probe.copy()
    for i in range(counts[0]):
        moved[X * ROW + i], moved[Y * ROW + i] = state[PLACE_X * ROW + i], state[PLACE_Y * ROW + i]
        moved[COSINE * ROW + i], moved[SINE * ROW + i] = (
            state[TURNED_COSINE * ROW + i],
            state[TURNED_SINE * ROW + i],
        )
        j = int(state[PARTNER * ROW + i])
        if j < 0:
            continue
        dx, dy, spread = state[OFF_X * ROW + i], state[OFF_Y * ROW + i], state[PRIOR_DOUBT * ROW + i]
        along = abs(dx * reference[COSINE * ROW + j] + dy * reference[SINE * ROW + j])
        across = abs(dx * reference[SINE * ROW + j] - dy * reference[COSINE * ROW + j])
        trusts = probe[TRUST * ROW + i], reference[TRUST * ROW + j]
        kinds = probe[KIND * ROW + i] * reference[KIND * ROW + j]
        clues[count, 0], clues[count, 1] = along / np.sqrt(spread), across / np.sqrt(spread)
        clues[count, 2], clues[count, 3] = np.log(spread) - 3, 6 * abs(state[OFF_ANGLE * ROW + i])
        clues[count, 4], clues[count, 5] = 2 * min(trusts) - 1, 2 * max(trusts) - 1
        clues[count, 6] = 0 if kinds == 0 else -1 if kinds == 2 else 1
        clues[count, 7] = np.sqrt(probe[CROWD * ROW + i] + reference[CROWD * ROW + j])
        clues[count, 8] = min(np.sqrt(state[DOUBT * ROW + i]), 4) - 2
        if trusts[0] < trusts[1]:
            _finish(clues, count, PAIRED, probe, reference)
        else:
            _finish(clues, count, PAIRED, reference, probe)
        count += 1
    count = _gather_lone(moved, reference, counts[0], counts[1], True, state, clues, count)
    return _gather_lone(reference, moved, counts[1], counts[0], False, state, clues, count)


@kernel
def _gather_lone(
    own: Array, other: Array, own_count: int, other_count: int, is_probe: bool,
    state: Array, clues: Array, count: int,
) -> int:  # fmt: skip
    """Clues of the unpaired minutiae that lie within the outline of the other print's minutiae."""
    bits, lanes = state.view(np.int32), whole_lanes(other_count)
    outline = np.full(OUTLINE_SIDES, -FAR, np.float32)
    for k in range(other_count):
        x, y = other[X * ROW + k], other[Y * ROW + k]
        for side in range(OUTLINE_SIDES):
            outline[side] = max(outline[side], x * SIDE_COSINES[side] + y * SIDE_SINES[side])
    for i in range(own_count):
        if state[PARTNER * ROW + i] >= 0 if is_probe else state[OWNER * ROW + i] > 0:
            continue
        x, y = own[X * ROW + i], own[Y * ROW + i]
        depth = f32(60)
        for side in range(OUTLINE_SIDES):
            depth = min(depth, outline[side] - x * SIDE_COSINES[side] - y * SIDE_SINES[side])
        if depth < OUTSIDE:
            continue
        for k in range(lanes):
            dx, dy = other[X * ROW + k] - x, other[Y * ROW + k] - y
            state[SCRATCH * ROW + k] = dx * dx + dy * dy if k < other_count else f32(FAR)
        k = least(bits, lanes)
        alike = own[COSINE * ROW + i] * other[COSINE * ROW + k] + own[SINE * ROW + i] * other[SINE * ROW + k]
        doubt = state[DOUBT * ROW + (i if is_probe else k)]
        clues[count, 0], clues[count, 1] = depth / 30, 2 * own[TRUST * ROW + i] - 1
        clues[count, 2] = min(np.sqrt(state[SCRATCH * ROW + k]) / 25, 3)
        clues[count, 3], clues[count, 4] = 2 * np.sqrt(max(1 - alike * alike, 0)), alike
        clues[count, 5], clues[count, 6] = min(np.sqrt(doubt) / 5, 4), 2 * other[TRUST * ROW + k] - 1
        clues[count, 7] = state[OWNER * ROW + k] > 0 if is_probe else state[PARTNER * ROW + k] >= 0
        clues[count, 8] = np.sqrt(own[CROWD * ROW + i])
        _finish(clues, count, ALONE, own, other)
        count += 1
    return count


@kernel
def _finish(clues: Array, clue: int, network: int, own: Array, other: Array) -> None:
    """Add what the templates are like. Without it, a crowd of doubtful minutiae would pair up for free."""
    clues[clue, 9], clues[clue, 10] = 4 * own[MEAN_TRUST] - 2.5, 4 * other[MEAN_TRUST] - 2.5
    clues[clue, 11], clues[clue, 12] = 2 * own[LOG_COUNT] - 7.5, 2 * other[LOG_COUNT] - 7.5
    clues[clue, BIAS], clues[clue, NETWORK] = 1, network
