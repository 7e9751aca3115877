"""95% confidence intervals for rates whose trials share people.

Errors come in clumps: one poor picture fails with all its mates, and two look-alikes match in every pair.
So the spread between people sets an effective number of trials, and Wilson's interval is taken on that.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from biokeep.engine.calibration import wilson_interval
from biokeep.evaluation.rates import Floats

_NORMAL_95 = 1.96


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def complement(self) -> "Estimate":
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)


@dataclass(frozen=True)
class Tally:
    """Errors and trials per person.

    Few errors say little about how they clump, so the effective number of trials never exceeds
    `independent`. `people_per_trial` is 2 when each trial is tallied under both of its people.
    """

    errors: Floats
    trials: Floats
    independent: float
    people_per_trial: int = 1

    @property
    def rate(self) -> float:
        return float(self.errors.sum() / self.trials.sum())

    def estimate(self) -> Estimate:
        low, high = self.bounds(self.rate)
        return Estimate(self.rate, min(float(low), self.rate), max(float(high), self.rate))

    def bounds(self, rates: ArrayLike) -> tuple[Floats, Floats]:
        """The intervals of nearby rates, whose errors are taken to clump as these do."""
        freedom = max(int(np.count_nonzero(self.trials)) - 1, 1)
        total = self.trials.sum() / self.people_per_trial
        variance = np.square(self.errors - self.rate * self.trials).sum() / total**2 * (1 + 1 / freedom)
        effective = self.rate * (1 - self.rate) / variance if variance else np.inf
        # Student's t, by its series in the degrees of freedom.
        quantile = _NORMAL_95 + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3
        return wilson_interval(rates, min(effective, self.independent), quantile)
