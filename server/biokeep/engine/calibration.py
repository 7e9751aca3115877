"""From raw similarity to a score: -log10 of the chance that two different people match this well."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biokeep.errors import BiokeepError

FEWEST_IMPOSTORS = 1000
# The last knot rests on this many impostors; a few wrong labels then cannot bend it.
FEWEST_AT_A_KNOT = 30
KNOTS_PER_DECADE = 4
STANDARD_ERRORS = 2.0
DEFAULT_SAFETY = 1.5
TAIL_DISCOUNT = 0.9


class CalibrationError(BiokeepError):
    """The knots are not a rising curve, or the impostors cannot support a fit."""


@dataclass(frozen=True)
class Calibration:
    """A rising, piecewise linear map. It is 0 up to the first knot and climbs at `tail_slope` past the last.

    A straight tail means that false matches thin out exponentially. Similarities that are bounded or
    roughly normal thin out faster, so the extrapolated scores are too low rather than too high.
    """

    similarities: tuple[float, ...]
    scores: tuple[float, ...]
    tail_slope: float

    def __post_init__(self) -> None:
        if not (
            len(self.similarities) == len(self.scores) >= 2
            and self.scores[0] == 0
            and _rises(self.similarities)
            and _rises(self.scores)
            and 0 < self.tail_slope < math.inf
        ):
            raise CalibrationError(
                "bad_calibration",
                "A calibration needs two or more knots that rise from score 0, and a positive tail slope.",
            )

    @property
    def measured_up_to(self) -> float:
        """Scores above this one are extrapolated."""
        return self.scores[-1]

    def score(self, similarity: float) -> float:
        if not similarity > self.similarities[0]:  # Written this way round so that NaN scores 0.
            return 0.0
        return _follow(self.similarities, self.scores, self.tail_slope, float(similarity))

    def score_all(self, similarities: ArrayLike) -> NDArray[np.float64]:
        """`score` for every element of an array."""
        raw = np.fmax(np.asarray(similarities, dtype=np.float64), self.similarities[0])
        beyond = np.maximum(raw - self.similarities[-1], 0.0)
        return np.asarray(np.interp(raw, self.similarities, self.scores) + self.tail_slope * beyond)

    def similarity(self, score: float) -> float:
        """The raw similarity at which `score` is reached."""
        return _follow(self.scores, self.similarities, 1 / self.tail_slope, max(score, 0.0))

    def to_json(self) -> dict[str, Any]:
        return {
            "similarities": list(self.similarities),
            "scores": list(self.scores),
            "tail_slope": self.tail_slope,
        }

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        try:
            return cls(
                tuple(map(float, document["similarities"])),
                tuple(map(float, document["scores"])),
                float(document["tail_slope"]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise CalibrationError(
                "bad_calibration",
                "A calibration holds the lists 'similarities' and 'scores', and the number 'tail_slope'.",
            ) from error


@runtime_checkable
class Calibratable(Protocol):
    """An engine that may run a user's own model, whose scale `biokeep evaluate` fits."""

    @property
    def calibration_file(self) -> Path | None:
        """Where the fit is kept, whether or not it exists yet. None if the calibration is built in."""

    def similarity_matrix(self, probes: Sequence[Any], references: Sequence[Any]) -> NDArray[np.float32]:
        """The raw similarity of every probe (row) to every reference (column)."""


def fit(impostors: ArrayLike, safety: float = DEFAULT_SAFETY) -> Calibration:
    """Fit to the raw similarities of pairs of different people. Higher must mean more alike.

    Each knot takes the upper confidence bound of the observed false match rate, and multiplies its odds
    by `safety` to allow for populations more alike than this one.
    """
    ordered = np.sort(np.asarray(impostors), axis=None)
    total = len(ordered)
    if total < FEWEST_IMPOSTORS or not np.isfinite(ordered[[0, -1]]).all():
        raise CalibrationError(
            "too_few_impostors",
            f"A calibration needs at least {FEWEST_IMPOSTORS:,} impostor pairs with finite similarities; "
            f"{total:,} were given.",
        )
    steps = math.ceil(KNOTS_PER_DECADE * math.log10(total / FEWEST_AT_A_KNOT))
    ranks = np.geomspace(total, FEWEST_AT_A_KNOT, steps + 1).round().astype(np.int64)
    lower_half = (total * np.array([0.999, 0.99, 0.9, 0.75])).astype(np.int64)
    knots = np.unique(ordered[total - np.concatenate([ranks, lower_half])])
    reached = total - np.searchsorted(ordered, knots)
    _, rate = wilson_interval(reached / total, total, STANDARD_ERRORS)
    scores = -np.log10(safety * rate / (1 + (safety - 1) * rate))
    scores[0] = 0.0
    if scores[-1] < 0.5:
        raise CalibrationError(
            "flat_similarities", "The impostor similarities are nearly all equal, so no scale can be fitted."
        )
    similarities = knots.astype(np.float64)
    return Calibration(
        tuple(similarities.tolist()), tuple(scores.tolist()), _tail_slope(similarities, scores)
    )


def lowest(calibrations: Sequence[Calibration]) -> Calibration:
    """One calibration that never scores above any of these, such as one fit per sensor or population."""
    start = max(each.similarities[0] for each in calibrations)
    knots = np.unique(np.concatenate([each.similarities for each in calibrations]))
    knots = knots[knots >= start]
    scores = np.min([each.score_all(knots) for each in calibrations], axis=0)
    tail_slope = min(each.tail_slope for each in calibrations)
    return Calibration(tuple(knots.tolist()), tuple(scores.tolist()), tail_slope)


def wilson_interval(
    rates: ArrayLike, trials: float, standard_errors: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The lower and upper confidence bounds of rates seen in independent trials."""
    rate = np.asarray(rates, dtype=np.float64)
    pull = standard_errors**2 / trials
    centre, spread = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.maximum((centre - spread) / (1 + pull), 0), np.minimum((centre + spread) / (1 + pull), 1)


def _rises(values: Sequence[float]) -> bool:
    return all(-math.inf < low < high < math.inf for low, high in pairwise(values))


def _follow(xs: Sequence[float], ys: Sequence[float], tail_slope: float, x: float) -> float:
    left = bisect_right(xs, x) - 1
    slope = tail_slope if left == len(xs) - 1 else (ys[left + 1] - ys[left]) / (xs[left + 1] - xs[left])
    return slope * (x - xs[left]) + ys[left]


def _tail_slope(similarities: NDArray[np.float64], scores: NDArray[np.float64]) -> float:
    """The gentler of the slopes over the last decade and the last two, discounted."""
    starts = np.maximum(scores[-1] - np.array([1.0, 2.0]), scores[-1] / 4)
    slopes = (scores[-1] - starts) / (similarities[-1] - np.interp(starts, scores, similarities))
    return TAIL_DISCOUNT * float(slopes.min())
