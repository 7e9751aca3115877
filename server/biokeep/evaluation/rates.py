"""Verification error rates. A pair is accepted when its score is at or above the threshold."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# The score of a genuine pair with a sample that gave no template: rejected at every threshold.
FAILED = -math.inf
# Keeps a mean of shares from missing an FMR that it equals.
ROUNDING = 1 + 1e-12


class Rates:
    """FMR and FNMR of one set of scores, or of several pooled. All rates are fractions."""

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        self._genuine = [_ordered(genuine, "genuine")]
        self._impostor = [_ordered(impostor, "impostor")]

    @classmethod
    def pooled(cls, sets: Iterable["Rates"]) -> Self:
        """One threshold for all sets, whose rates are averaged with equal weight."""
        members = list(sets)
        if not members:
            raise ValueError("There are no sets to pool.")
        pool = cls.__new__(cls)
        pool._genuine = [scores for member in members for scores in member._genuine]
        pool._impostor = [scores for member in members for scores in member._impostor]
        return pool

    @property
    def genuine_pairs(self) -> int:
        return sum(map(len, self._genuine))

    @property
    def impostor_pairs(self) -> int:
        return sum(map(len, self._impostor))

    def curve(self, thresholds: ArrayLike) -> tuple[Floats, Floats]:
        """FMR and FNMR at each threshold."""
        at = np.asarray(thresholds, dtype=np.float64)
        false_matches = sum(
            (len(scores) - scores.searchsorted(at)) / len(scores) for scores in self._impostor
        )
        misses = sum(scores.searchsorted(at) / len(scores) for scores in self._genuine)
        return np.asarray(false_matches / len(self._impostor)), np.asarray(misses / len(self._genuine))

    def thresholds(self, steps: int = 200) -> Floats:
        """Rising thresholds that trace the whole curve, closest together where errors are rare."""
        picked = [np.array([math.inf])]
        for scores in self._genuine + self._impostor:
            ranks = np.geomspace(1, len(scores), steps).round().astype(np.intp)
            picked += [scores[ranks - 1], scores[-ranks]]
        observed = np.concatenate(picked)
        return np.unique(observed[observed > FAILED])

    def fmr(self, threshold: float) -> float:
        return float(self.curve(threshold)[0])

    def fnmr(self, threshold: float) -> float:
        return float(self.curve(threshold)[1])

    def threshold_at_fmr(self, fmr: float) -> float:
        """The lowest observed score whose FMR does not exceed `fmr`; infinity if there is none."""
        return self._lowest_threshold(lambda threshold: self.fmr(threshold) <= fmr * ROUNDING)

    def fnmr_at_fmr(self, fmr: float) -> float:
        return self.fnmr(self.threshold_at_fmr(fmr))

    def eer_threshold(self) -> float:
        """The lowest observed score at which FMR no longer exceeds FNMR; infinity if there is none."""
        return self._lowest_threshold(lambda threshold: self.fmr(threshold) <= self.fnmr(threshold))

    def eer(self) -> float:
        """The rate where FMR and FNMR cross, interpolated between the thresholds on either side."""
        above = self.eer_threshold()
        fmr, fnmr = self.curve([self._score_below(above), above])
        before, after = fmr - fnmr
        return float(fmr[0] + (fmr[1] - fmr[0]) * before / (before - after))

    def _lowest_threshold(self, holds: Callable[[float], bool]) -> float:
        """`holds` must be false up to some threshold and true from there on."""
        lowest = math.inf
        for scores in self._genuine + self._impostor:
            start, stop = int(scores.searchsorted(FAILED, "right")), int(scores.searchsorted(lowest))
            first = bisect_left(scores.data, True, start, stop, key=holds)
            if first < stop:
                lowest = float(scores[first])
        return lowest

    def _score_below(self, threshold: float) -> float:
        below = (scores[: scores.searchsorted(threshold)] for scores in self._genuine + self._impostor)
        return max((float(scores[-1]) for scores in below if len(scores)), default=FAILED)


def split_pairs(matrix: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats]:
    """Genuine and impostor scores from above the diagonal of `matrix[probe, reference]`.

    NaN marks a pair with a failed sample: a genuine one becomes `FAILED`, an impostor one is dropped.
    """
    scores = np.asarray(matrix)
    people = np.unique(np.asarray(labels), return_inverse=True)[1]
    upper = ~np.tri(len(people), dtype=bool)
    same = people[:, None] == people
    genuine = scores[upper & same].astype(np.float64)
    genuine[np.isnan(genuine)] = FAILED
    return genuine, scores[upper & ~same & ~np.isnan(scores)].astype(np.float64)


def _ordered(scores: ArrayLike, kind: str) -> Floats:
    ordered = np.sort(np.asarray(scores, dtype=np.float64), axis=None)
    if not len(ordered) or np.isnan(ordered[-1]):
        raise ValueError(f"Error rates need at least one {kind} score, and none may be NaN.")
    return ordered
