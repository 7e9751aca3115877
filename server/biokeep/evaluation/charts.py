"""The report's charts, as coordinates for the template to draw in SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from biokeep.evaluation.identification import Identification
from biokeep.evaluation.rates import Floats, Rates
from biokeep.evaluation.run import Evaluation
from biokeep.evaluation.summary import percent

# The plotting area, in SVG units.
WIDTH, HEIGHT = 400, 250
_MOST_TICKS = 6
_HISTOGRAM_BINS = 60


@dataclass(frozen=True)
class Axis:
    """Runs from its first tick to its last. Values beyond, such as 0 on a log scale, lie on the edge."""

    title: str
    ticks: dict[float, str]
    log: bool = False

    @property
    def ends(self) -> tuple[float, float]:
        return min(self.ticks), max(self.ticks)

    def share(self, values: ArrayLike) -> Floats:
        scale = np.log if self.log else np.positive
        low, high = scale(self.ends)
        return np.asarray((scale(np.clip(np.asarray(values, np.float64), *self.ends)) - low) / (high - low))


@dataclass
class Chart:
    """Each line and dot has a style, which is a CSS class of the template."""

    title: str
    caption: str
    x: Axis
    y: Axis
    lines: list[tuple[str, str]] = field(default_factory=list)
    dots: list[tuple[float, float]] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)

    def line(self, xs: ArrayLike, ys: ArrayLike, style: str = "curve", label: str = "") -> None:
        points = dict.fromkeys(f"{x:.1f},{y:.1f}" for x, y in self._place(xs, ys))
        self.lines.append((style, " ".join(points)))
        if label:
            self.legend[style] = label

    def dot(self, x: float, y: float, label: str) -> None:
        self.dots += self._place([x], [y])
        self.legend["dot"] = label

    def _place(self, xs: ArrayLike, ys: ArrayLike) -> list[tuple[float, float]]:
        across, down = self.x.share(xs) * WIDTH, (1 - self.y.share(ys)) * HEIGHT
        return list(zip(across.round(1).tolist(), down.round(1).tolist(), strict=True))


def draw_charts(evaluation: Evaluation) -> list[Chart]:
    charts = [_histograms(evaluation), _promised(evaluation), _det(evaluation), _roc(evaluation)]
    if search := evaluation.identification:
        charts += [_cmc(search), _open_set(search)]
    return charts


def _histograms(evaluation: Evaluation) -> Chart:
    rates, threshold = evaluation.rates, evaluation.verification.threshold
    thresholds = rates.thresholds()
    _, below = rates.curve(thresholds)
    # A few near-identical pictures must not squeeze the rest into a corner.
    top = max([threshold * 1.5, *thresholds[:-1][below[:-1] <= 0.99]])
    x = Axis("Score", {score: f"{score:g}" for score in round_steps(top)})
    edges = np.linspace(*x.ends, _HISTOGRAM_BINS + 1)
    fmr, fnmr = rates.curve([*edges[:-1], math.inf])
    shares = {"impostor": -np.diff(fmr), "genuine": np.diff(fnmr)}
    chart = Chart(
        "Score distributions",
        "Less overlap is better. The last bar includes all higher scores.",
        x,
        _rate_axis("Share of pairs", min(rates.impostor_pairs, rates.genuine_pairs * 100)),
    )
    for style, share in shares.items():
        chart.line(edges.repeat(2), [0, *share.repeat(2), 0], style, f"{style.capitalize()} pairs")
    chart.line([threshold, threshold], [0, 1], "guide", "Default threshold")
    return chart


def _promised(evaluation: Evaluation) -> Chart:
    rates = evaluation.rates
    y = _rate_axis("False match rate", max(rates.impostor_pairs, 10**evaluation.verification.threshold))
    decades = round(-math.log10(y.ends[0]))
    x = Axis("Threshold", {score: str(score) for score in range(decades + 1)})
    chart = Chart("Promised against observed FMR", "On or under the dashed line, the promise is kept.", x, y)
    thresholds = np.linspace(0, decades, WIDTH)
    chart.line(thresholds, 10**-thresholds, "guide", "Promised")
    chart.line(thresholds, rates.curve(thresholds)[0], label="Observed")
    return chart


def _det(evaluation: Evaluation) -> Chart:
    chart = _trade_off("Detection error trade-off (DET)", evaluation.rates, "FMR", "FNMR")
    corner = max(chart.x.ends[0], chart.y.ends[0])
    chart.line([corner, 1], [corner, 1], "guide", "Equal errors")
    chart.dot(evaluation.verification.fmr.value, evaluation.verification.fnmr.value, "Default threshold")
    return chart


def _open_set(search: Identification) -> Chart:
    chart = _trade_off("Open-set identification", search.open_set, "FPIR", "FNIR")
    chart.dot(search.fpir.value, search.fnir.value, "Default threshold")
    return chart


def _trade_off(title: str, rates: Rates, false_alarms: str, misses: str) -> Chart:
    chart = Chart(
        title,
        "Lower left is better.",
        _rate_axis(false_alarms, rates.impostor_pairs),
        _rate_axis(misses, rates.genuine_pairs),
    )
    chart.line(*rates.curve(rates.thresholds()), label="All thresholds")
    return chart


def _roc(evaluation: Evaluation) -> Chart:
    rates, verification = evaluation.rates, evaluation.verification
    fmr, fnmr = rates.curve(rates.thresholds())
    x = _rate_axis("FMR", rates.impostor_pairs)
    lowest = 1 - max(rates.fnmr_at_fmr(x.ends[0]), verification.fnmr.value)
    chart = Chart(
        "Receiver operating characteristic (ROC)",
        "Upper left is better.",
        x,
        _success_axis("Genuine pairs accepted", lowest),
    )
    chart.line(fmr, 1 - fnmr, label="All thresholds")
    chart.dot(verification.fmr.value, 1 - verification.fnmr.value, "Default threshold")
    return chart


def _cmc(search: Identification) -> Chart:
    size = search.gallery_size
    rounds = [digit * 10**power for power in range(5) for digit in ((1, 2, 5) if size < 200 else (1,))]
    # The last eighth of the axis is kept clear for the last label.
    ranks = [rank for rank in rounds if rank <= size ** (7 / 8)] + [size]
    chart = Chart(
        "Cumulative match characteristic (CMC)",
        "How often the right one is among the first few, at any score.",
        Axis("Rank", {rank: f"{rank:,}" for rank in ranks}, log=True),
        _success_axis("Searches that find it", search.rank1.value),
    )
    chart.line(np.arange(1, size + 1), search.cmc, label="All ranks")
    chart.dot(1, search.rank1.value, "Rank-1")
    return chart


def _rate_axis(title: str, trials: float) -> Axis:
    """Reaches below the smallest rate that so many trials can show, so only zero lies on its edge."""
    decades = max(math.ceil(math.log10(trials * 1.5)), 2)
    rates = [10.0**-power for power in range(decades + 1)]
    crowded = decades > _MOST_TICKS - 1
    labels = ["" if crowded and power % 2 else percent(rate) for power, rate in enumerate(rates)]
    return Axis(title, dict(zip(rates, [*labels[:-1], "0"], strict=True)), log=True)


def _success_axis(title: str, lowest: float) -> Axis:
    shortfalls = round_steps(min(max((1 - lowest) * 1.05, 0.01), 1))
    return Axis(title, {1 - each: percent(1 - each) for each in shortfalls})


def round_steps(top: float) -> Sequence[float]:
    """Round numbers from 0 that just cover `top`."""
    decade = 10.0 ** math.floor(math.log10(top / _MOST_TICKS))
    step = next(decade * digit for digit in (1, 2, 5, 10) if decade * digit * _MOST_TICKS >= top)
    return [step * count for count in range(math.ceil(round(top / step, 9)) + 1)]
