"""Each sample's nearest stranger and farthest mate: the Min/Max ratio, and the pairs worth a look."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from biokeep.evaluation.pairs import Pairs

WORST_PAIRS = 6


@dataclass(frozen=True)
class Pair:
    """Two rows of the score matrix."""

    probe: int
    reference: int
    score: float


@dataclass(frozen=True)
class Separation:
    """Brunelli and Poggio's ratio of nearest wrong to farthest right distance, averaged over the samples.

    Not every engine has a distance, so 1 / (1 + score) serves as one for all. `separated` is the share of
    samples whose ratio is above 1; it is the same for any choice of distance.
    """

    min_max_ratio: float | None
    separated: float | None
    worst_genuine: list[Pair]
    worst_impostor: list[Pair]


def measure_separation(pairs: Pairs) -> Separation:
    scored = ~np.isnan(pairs.scores)
    mates, strangers = scored & pairs.same, scored & ~pairs.same
    farthest = pairs.scores.min(axis=1, where=mates, initial=np.inf)
    nearest = pairs.scores.max(axis=1, where=strangers, initial=-np.inf)
    both = mates.any(axis=1) & strangers.any(axis=1)
    ratios = (1 + farthest[both].astype(np.float64)) / (1 + nearest[both])
    return Separation(
        min_max_ratio=float(ratios.mean()) if len(ratios) else None,
        separated=float((ratios > 1).mean()) if len(ratios) else None,
        worst_genuine=_worst(pairs, mates, farthest, farthest.argsort(kind="stable")),
        worst_impostor=_worst(pairs, strangers, nearest, (-nearest).argsort(kind="stable")),
    )


def _worst(
    pairs: Pairs, kind: NDArray[np.bool_], extremes: NDArray[np.float32], order: NDArray[np.intp]
) -> list[Pair]:
    """One pair per person, or per two people, so that a single bad picture cannot fill the list."""
    worst: dict[frozenset[int], Pair] = {}
    for row in order[np.isfinite(extremes[order])].tolist():
        other = int(np.argmax(kind[row] & (pairs.scores[row] == extremes[row])))
        people = frozenset(pairs.person[[row, other]].tolist())
        worst.setdefault(people, Pair(min(row, other), max(row, other), float(extremes[row])))
        if len(worst) == WORST_PAIRS:
            break
    return list(worst.values())
