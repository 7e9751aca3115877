"""Grows one pair of minutiae into a pairing of two prints, following the stretch of the skin.

The stretch is a Gaussian process. Each step takes the probe minutia whose place in the reference is most
certain and looks for a partner there; each partner found sharpens the prediction for the rest.
"""

from typing import Any

import numpy as np

from biokeep.engine.finger.arrays import Array
from biokeep.engine.finger.kernels import kernel
from biokeep.engine.finger.template import COSINES, CROWDING_STEPS, LANES, MAX_MINUTIAE, SINES, whole_lanes

# Variances, in square pixels unless noted.
JITTER = 9.0
TILT = 0.008  # Of rotation, scale and shear, which have no unit.
STRETCH = 40.0
STRETCH_REACH = 14000.0
ANGLE_JITTER = 0.03  # Square radians.
CHANCE = 0.004  # How often a square pixel holds a minutia that points the right way, times 2 pi.
CROWD_CHANCE = 0.003
MISS_COST = 0.3
PATIENCE = 10

ROW = -(-MAX_MINUTIAE // LANES) * LANES
# Rows of an unpacked template. The last starts with figures about the whole of it.
X, Y, COSINE, SINE, TRUST, CROWD, KIND, WHOLE = range(8)
MEAN_TRUST, LOG_COUNT = WHOLE * ROW, WHOLE * ROW + 1
UNPACKED_SIZE = (WHOLE + 1) * ROW
# Rows of a pairing. All but OWNER are by probe minutia; OWNER is by reference minutia.
PLACE_X, PLACE_Y, DOUBT, PARTNER, OWNER, OFF_X, OFF_Y, OFF_ANGLE, PRIOR_DOUBT = range(9)
TURNED_COSINE, TURNED_SINE, TURNED_X, TURNED_Y, VISITED, SCRATCH = range(9, 15)
PAIRING_ROWS = 15
FAR = 1e9
f32 = np.float32


@kernel
def unpack(record: Any, points: Array) -> None:
    """Vendors scale quality differently, so trust is quality as a share of the template's best."""
    trust = f32(0)
    for i in range(record["count"]):
        points[X * ROW + i], points[Y * ROW + i] = record["x"][i], record["y"][i]
        points[COSINE * ROW + i], points[SINE * ROW + i] = (
            COSINES[record["angle"][i]],
            SINES[record["angle"][i]],
        )
        points[TRUST * ROW + i] = f32(record["quality"][i]) / f32(record["quality"][0])
        points[CROWD * ROW + i] = f32(record["crowding"][i]) / f32(CROWDING_STEPS)
        points[KIND * ROW + i] = record["kind"][i]
        trust += points[TRUST * ROW + i]
    points[MEAN_TRUST], points[LOG_COUNT] = trust / record["count"], np.log(f32(record["count"]))


@kernel
def least(bits: Array, lanes: int) -> int:
    """Where the scratch row is lowest. Positive floats sort as their bits do, which lets this vectorise."""
    lowest = np.int32(0x7FFFFFFF)
    for i in range(lanes):
        lowest = min(lowest, np.int32(bits[SCRATCH * ROW + i] & 0x7FFFFF80 | i))
    return int(lowest & 0x7F)


@kernel
def grow(
    probe: Array, reference: Array, counts: tuple[int, int], seed: tuple[int, int], turn: complex,
    state: Array, factors: Array,
) -> float:  # fmt: skip
    """Fill `state` with the pairing that grows from `seed`, and return a rough log-likelihood ratio."""
    lanes, reference_lanes = whole_lanes(counts[0]), whole_lanes(counts[1])
    bits = state.view(np.int32)
    i, j = seed
    cosine, sine = f32(turn.real), f32(turn.imag)
    x, y, to_x, to_y = probe[X * ROW + i], probe[Y * ROW + i], reference[X * ROW + j], reference[Y * ROW + j]
    for k in range(lanes):
        dx, dy = probe[X * ROW + k] - x, probe[Y * ROW + k] - y
        dx, dy = cosine * dx - sine * dy, sine * dx + cosine * dy
        state[TURNED_X * ROW + k], state[TURNED_Y * ROW + k] = dx, dy
        state[PLACE_X * ROW + k], state[PLACE_Y * ROW + k] = to_x + dx, to_y + dy
        state[TURNED_COSINE * ROW + k] = cosine * probe[COSINE * ROW + k] - sine * probe[SINE * ROW + k]
        state[TURNED_SINE * ROW + k] = sine * probe[COSINE * ROW + k] + cosine * probe[SINE * ROW + k]
        state[DOUBT * ROW + k] = f32(STRETCH) + f32(TILT) * (dx * dx + dy * dy)
        state[PARTNER * ROW + k] = -1
        state[VISITED * ROW + k] = f32(0) if k < counts[0] else f32(FAR)
    for k in range(reference_lanes):
        state[OWNER * ROW + k] = f32(0) if k < counts[1] else f32(FAR)
    total, paired, misses = f32(0), 0, 0
    for step in range(counts[0]):
        if step:
            for k in range(lanes):
                doubt = (state[DOUBT * ROW + k] + f32(JITTER)) * (f32(2) - probe[TRUST * ROW + k])
                state[SCRATCH * ROW + k] = doubt + state[VISITED * ROW + k]
            i = least(bits, lanes)
        state[VISITED * ROW + i] = FAR
        x, y = state[PLACE_X * ROW + i], state[PLACE_Y * ROW + i]
        cosine, sine = state[TURNED_COSINE * ROW + i], state[TURNED_SINE * ROW + i]
        spread = state[DOUBT * ROW + i] + f32(JITTER)
        if step:
            sharpness = f32(0.5) / spread
            for k in range(reference_lanes):
                dx, dy = reference[X * ROW + k] - x, reference[Y * ROW + k] - y
                off = f32(1.001) - cosine * reference[COSINE * ROW + k] - sine * reference[SINE * ROW + k]
                cost = (dx * dx + dy * dy) * sharpness + off * f32(1 / ANGLE_JITTER)
                state[SCRATCH * ROW + k] = cost + state[OWNER * ROW + k]
            j = least(bits, reference_lanes)
            crowd = probe[CROWD * ROW + i] + reference[CROWD * ROW + j]
            gain = (
                -np.log(spread * (f32(CHANCE) + f32(CROWD_CHANCE) * crowd))
                + f32(2)
                - state[SCRATCH * ROW + j]
            )
            if not gain > 0:
                misses += 1
                if misses > PATIENCE:
                    break
                continue
            total += gain - f32(MISS_COST) * f32(misses)
            misses = 0
        dx, dy = reference[X * ROW + j] - x, reference[Y * ROW + j] - y
        state[PARTNER * ROW + i], state[OWNER * ROW + j] = j, FAR
        state[OFF_X * ROW + i], state[OFF_Y * ROW + i], state[PRIOR_DOUBT * ROW + i] = dx, dy, spread
        state[OFF_ANGLE * ROW + i] = cosine * reference[SINE * ROW + j] - sine * reference[COSINE * ROW + j]
        _learn(state, factors, paired, i, lanes)
        paired += 1
    return float(total)


@kernel
def _learn(state: Array, factors: Array, paired: int, i: int, lanes: int) -> None:
    """Condition every prediction on the pair just made, by one more row of a Cholesky factorisation."""
    x, y = state[TURNED_X * ROW + i], state[TURNED_Y * ROW + i]
    for k in range(lanes):
        other_x, other_y = state[TURNED_X * ROW + k], state[TURNED_Y * ROW + k]
        apart = (other_x - x) * (other_x - x) + (other_y - y) * (other_y - y)
        smooth = f32(STRETCH * STRETCH_REACH) / (f32(STRETCH_REACH) + apart)
        state[SCRATCH * ROW + k] = smooth + f32(TILT) * (other_x * x + other_y * y)
    for earlier in range(paired):
        share = factors[earlier * ROW + i]
        for k in range(lanes):
            state[SCRATCH * ROW + k] -= share * factors[earlier * ROW + k]
    scale = f32(1) / np.sqrt(state[PRIOR_DOUBT * ROW + i])
    dx, dy = state[OFF_X * ROW + i] * scale, state[OFF_Y * ROW + i] * scale
    for k in range(lanes):
        factor = state[SCRATCH * ROW + k] * scale
        factors[np.uint64(paired * ROW + k)] = factor
        state[PLACE_X * ROW + k] += factor * dx
        state[PLACE_Y * ROW + k] += factor * dy
        state[DOUBT * ROW + k] = max(state[DOUBT * ROW + k] - factor * factor, f32(0))
