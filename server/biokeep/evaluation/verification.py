"""One-to-one: how often a person is turned away, and a stranger let in."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from biokeep.evaluation.intervals import Estimate
from biokeep.evaluation.pairs import Pairs
from biokeep.evaluation.rates import FAILED

DEFAULT_THRESHOLD = 4.0


@dataclass(frozen=True)
class OperatingPoint:
    fmr: float
    threshold: float
    fnmr: Estimate


@dataclass(frozen=True)
class Promise:
    """A score promises that strangers reach it at most 10^-score of the time."""

    score: int
    false_matches: int
    pairs: int
    observed: Estimate

    @property
    def promised(self) -> float:
        return 10.0**-self.score

    @property
    def verdict(self) -> Literal["kept", "untested", "unclear", "broken"]:
        if self.observed.value <= self.promised:
            return "kept" if self.pairs * self.promised >= 1 else "untested"
        return "broken" if self.observed.low > self.promised else "unclear"


@dataclass(frozen=True)
class Verification:
    """`fmr` and `fnmr` are taken at `threshold`. A genuine pair with a failed sample is a miss."""

    threshold: float
    fmr: Estimate
    fnmr: Estimate
    fnmr_without_failures: float | None
    eer: Estimate
    eer_threshold: float
    operating_points: list[OperatingPoint]
    promises: list[Promise]


def measure_verification(pairs: Pairs) -> Verification:
    rates = pairs.rates
    fnmr = pairs.misses(DEFAULT_THRESHOLD).estimate()
    failed = rates.fnmr(math.nextafter(FAILED, 0))
    decades = math.log10(rates.impostor_pairs)
    return Verification(
        threshold=DEFAULT_THRESHOLD,
        fmr=pairs.false_matches(DEFAULT_THRESHOLD).estimate(),
        fnmr=fnmr,
        fnmr_without_failures=max(fnmr.value - failed, 0) / (1 - failed) if failed < 1 else None,
        eer=_eer(pairs),
        eer_threshold=rates.eer_threshold(),
        operating_points=[_operating_point(pairs, 10.0**-power) for power in range(2, int(decades) + 1)],
        promises=[_promise(pairs, score) for score in range(1, max(math.ceil(decades), 4) + 1)],
    )


def _eer(pairs: Pairs) -> Estimate:
    """The interval runs from where the lower bounds of FMR and FNMR cross to where the upper ones do."""
    rates = pairs.rates
    eer, threshold = rates.eer(), rates.eer_threshold()
    fmr, fnmr = rates.curve(rates.thresholds())
    fmr_low, fmr_high = pairs.false_matches(threshold).bounds(fmr)
    fnmr_low, fnmr_high = pairs.misses(threshold).bounds(fnmr)
    low, high = np.minimum(fmr_low, fnmr_low).max(), np.maximum(fmr_high, fnmr_high).min()
    return Estimate(eer, min(float(low), eer), max(float(high), eer))


def _operating_point(pairs: Pairs, fmr: float) -> OperatingPoint:
    threshold = pairs.rates.threshold_at_fmr(fmr)
    return OperatingPoint(fmr, threshold, pairs.misses(threshold).estimate())


def _promise(pairs: Pairs, score: int) -> Promise:
    tally = pairs.false_matches(score)
    false_matches = round(tally.errors.sum() / tally.people_per_trial)
    return Promise(score, false_matches, pairs.rates.impostor_pairs, tally.estimate())
