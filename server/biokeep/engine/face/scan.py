"""Kernels that shortlist vectors by the signs of their numbers, and score the shortlist exactly."""

import numpy as np
from numpy.typing import NDArray

from biokeep.engine.face.template import Codes, Vectors
from biokeep.engine.runtime import kernel, popcount

Words = NDArray[np.uint64]
Slots = NDArray[np.int64]

WORD_BITS = 64
# A probe's numbers weigh 0 to 3, in steps of this share of their root mean square.
WEIGHT_STEP = 0.65
SAMPLED_SLOTS = 2048


@kernel
def store(new: Codes, slots: Slots, centre: Vectors, codes: Codes, signs: Words) -> None:
    for row, slot in enumerate(slots):
        code = codes[slot]
        for d in range(len(code)):
            code[d] = new[row, d]
        for w in range(len(signs)):
            signs[w, slot] = _signs(code[w * WORD_BITS : -1], centre[w * WORD_BITS :])


@kernel
def shortlist(probe: Vectors, centre: Vectors, signs: Words, live: NDArray[np.bool_], share: float) -> Slots:
    """The live slots whose signs agree best with the probe: about `share` of them."""
    distances = _distances(probe, centre, signs, len(live))
    limit = _quantile(distances, live, share, 3 * len(probe))
    slots = np.empty(len(live), np.int64)
    count = 0
    for start in range(0, len(live), WORD_BITS):
        # Candidates are rare, so a run's are gathered in one word by vector comparisons.
        near = np.uint64(0)
        run = distances[start : start + WORD_BITS]
        for i in range(len(run)):
            near |= np.uint64(run[i] <= limit) << np.uint64(i)
        while near:
            others = near & (near - np.uint64(1))
            slot = start + np.int64(popcount((near ^ others) - np.uint64(1)))
            slots[count] = slot
            count += live[slot]
            near = others
    return slots[:count]


@kernel
def products(probe: Codes, codes: Codes, slots: Slots) -> NDArray[np.int32]:
    totals = np.empty(len(slots), np.int32)
    for n, slot in enumerate(slots):
        code = codes[slot]
        total = np.int32(0)
        for d in range(len(probe)):
            total = np.int32(total + np.int32(probe[d]) * np.int32(code[d]))
        totals[n] = total
    return totals


@kernel
def _signs(values: Vectors, centre: Vectors) -> np.uint64:
    word = np.uint64(0)
    for bit in range(min(len(values), WORD_BITS)):
        word |= np.uint64(values[bit] > centre[bit]) << np.uint64(bit)
    return word


@kernel
def _distances(probe: Vectors, centre: Vectors, signs: Words, count: int) -> NDArray[np.uint16]:
    """For each slot, the weight of the probe's numbers whose sign it does not share."""
    sizes = np.abs(probe.astype(np.float32) - centre)
    step = WEIGHT_STEP * np.sqrt(np.mean(sizes * sizes)) + 1
    weights = np.minimum(sizes / step + 0.5, 3).astype(np.int16)
    odd, high, zeros = (weights & 1).astype(np.int16), (weights >> 1).astype(np.int16), np.zeros_like(weights)
    distances = np.zeros(count, np.uint16)
    for w in range(len(signs)):
        start = w * WORD_BITS
        own = _signs(probe[start:], centre[start:])
        ones, twos = _signs(odd[start:], zeros), _signs(high[start:], zeros)
        stored = signs[w]
        for slot in range(count):
            differing = stored[slot] ^ own
            distances[slot] += popcount(differing & ones) + (popcount(differing & twos) << np.uint64(1))
    return distances


@kernel
def _quantile(distances: NDArray[np.uint16], live: NDArray[np.bool_], share: float, most: int) -> np.uint16:
    counts = np.zeros(most + 1, np.int32)
    for slot in range(0, len(live), len(live) // SAMPLED_SLOTS | 1):
        counts[distances[slot]] += live[slot]
    reached = np.cumsum(counts)
    return np.uint16(min(np.searchsorted(reached, share * reached[-1], side="right"), most))
