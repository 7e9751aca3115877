"""Compares templates: seeds, then a pairing grown from each good seed, then the evidence of the best."""

from typing import Any

import numpy as np

from biokeep.engine.finger import evidence, pairing, seeds
from biokeep.engine.finger.arrays import Array
from biokeep.engine.finger.kernels import kernel
from biokeep.engine.finger.template import MAX_MINUTIAE, Template, count_of

FULL_TRIES = 6
NO_MATCH = -1000.0


def similarities(probe: Template, references: Array, tries: int = FULL_TRIES) -> Array:
    """The raw similarity of the probe to each record. Fewer tries give a quicker estimate."""
    return _compare(probe.record, references, tries, evidence.weights())[0]


def explain(probe: Template, reference: Template) -> tuple[Array, Array]:
    """The paired minutiae as rows of (probe index, reference index), and the clues that were weighed."""
    _, state, clues = _compare(probe.record, reference.record, FULL_TRIES, evidence.weights())
    partners = state.reshape(-1, pairing.ROW)[pairing.PARTNER, : len(probe)].astype(np.intp)
    (paired,) = np.nonzero(partners >= 0)
    return np.column_stack([paired, partners[paired]]), clues


@kernel
def screen(probes: Array, references: Array, wanted: int) -> Array:
    """A far rougher and quicker likeness than `similarities`, for the `wanted` records that look best at a
    glance. The others get 0, and those that are empty or of another finger position get -1."""
    probe = probes[0]
    codes, nearest, table = seeds.workspace(probe)
    glanced, likeness = np.zeros(len(references), np.float32), np.zeros(len(references), np.float32)
    for n in range(len(references)):
        if not _comparable(probe, references[n]):
            likeness[n] = -1
        elif wanted < len(references):
            glanced[n] = seeds.find_seeds(probe, references[n], codes, nearest, table, True)
    for n in range(len(references)):
        better = np.int32(0)
        for other in range(len(references)):
            better = np.int32(better + np.int32(glanced[other] > glanced[n]))
        if better < wanted and likeness[n] == 0:
            likeness[n] = seeds.find_seeds(probe, references[n], codes, nearest, table, False)
    return likeness


@kernel
def _comparable(probe: Any, reference: Any) -> bool:
    a, b = probe["position"], reference["position"]
    return bool(reference["count"] > 0 and (a == b or a == 0 or b == 0))


@kernel
def _compare(probes: Array, references: Array, tries: int, networks: Array) -> tuple[Array, Array, Array]:
    """Similarities, and the pairing and clues of the last reference."""
    probe = probes[0]
    codes, nearest, table = seeds.workspace(probe)
    probe_points = np.zeros(pairing.UNPACKED_SIZE, np.float32)
    reference_points = np.zeros(pairing.UNPACKED_SIZE, np.float32)
    state = np.zeros(pairing.PAIRING_ROWS * pairing.ROW, np.float32)
    best = np.full(pairing.PAIRING_ROWS * pairing.ROW, -1, np.float32)
    factors = np.empty(MAX_MINUTIAE * pairing.ROW, np.float32)
    clues, clue_count = np.empty(evidence.CLUES_SHAPE, np.float32), 0
    results = np.full(len(references), NO_MATCH, np.float32)
    pairing.unpack(probe, probe_points)
    for n in range(len(references)):
        reference = references[n]
        if not _comparable(probe, reference):
            continue
        seeds.find_seeds(probe, reference, codes, nearest, table, False)
        pairing.unpack(reference, reference_points)
        counts = count_of(probe), count_of(reference)
        strongest = -np.inf
        for _ in range(tries):
            i, j, turn = seeds.take_best(table)
            if i < 0:
                break
            strength = pairing.grow(probe_points, reference_points, counts, (i, j), turn, state, factors)
            seeds.drop_paired(table, state[pairing.PARTNER * pairing.ROW :])
            if strength > strongest:
                strongest, best, state = strength, state, best
        if strongest > -np.inf:
            clue_count = evidence.gather(probe_points, reference_points, counts, best, clues)
            results[n] = evidence.weigh(clues, clue_count, networks)
    return results, best, clues[:clue_count]
