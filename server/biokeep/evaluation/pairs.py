"""The score of every pair of samples, and whose they are. Every measurement starts here."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biokeep.evaluation.intervals import Tally
from biokeep.evaluation.rates import Floats, Rates, split_pairs


class Pairs:
    """Reads `matrix[probe, reference]` above the diagonal, where NaN marks a pair with a failed sample."""

    def __init__(self, matrix: ArrayLike, people: Sequence[str]) -> None:
        self.person = np.unique(people, return_inverse=True)[1]
        self.sizes = np.bincount(self.person)
        self.same = self.person[:, None] == self.person
        self.scores: NDArray[np.float32] = np.array(matrix, dtype=np.float32)
        for row in range(len(people)):
            self.scores[row:, row] = self.scores[row, row:]
        np.fill_diagonal(self.scores, np.nan)
        self.acquired = ~np.isnan(self.scores).all(axis=1)

        self.rates = Rates(*split_pairs(self.scores, self.person))
        self._impostor_trials = self._count(~np.isnan(self.scores) & ~self.same)

    def per_person(self, counts: ArrayLike) -> Floats:
        """Sum a figure of each sample over its person."""
        return np.bincount(self.person, np.asarray(counts, dtype=np.float64)).astype(np.float64)

    @property
    def disjoint_genuine_pairs(self) -> int:
        """How many genuine pairs can be formed without using a sample twice."""
        return int((self.sizes // 2).sum())

    def misses(self, threshold: float) -> Tally:
        trials = self.sizes * (self.sizes - 1) / 2
        accepted = self._count((self.scores >= threshold) & self.same) / 2
        return Tally(trials - accepted, trials, self.disjoint_genuine_pairs)

    def false_matches(self, threshold: float) -> Tally:
        people = int(np.count_nonzero(self._impostor_trials))
        accepted = self._count((self.scores >= threshold) & ~self.same)
        return Tally(accepted, self._impostor_trials, people * (people - 1) / 2, people_per_trial=2)

    def _count(self, chosen: NDArray[np.bool_]) -> Floats:
        return self.per_person(chosen.sum(axis=1, dtype=np.int32))
