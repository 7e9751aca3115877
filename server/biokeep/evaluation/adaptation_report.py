"""An adaptation run as JSON, as text and as one HTML file."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from biokeep.evaluation.adaptation import PRUNED_TO, PRUNING_POLICIES, Adaptation, Replay
from biokeep.evaluation.charts import Axis, Chart, round_steps
from biokeep.evaluation.report import render_page
from biokeep.evaluation.summary import percent

_COLUMNS = (
    "policy",
    "FNMR",
    "FMR",
    "FNMR at off's FMR",
    "FNMR at FMR 0.1%",
    "templates",
    "impostors",
    "in worst ten",
)
_PLOTS = {
    "fnmr": ("Misses", "FNMR"),
    "fmr": ("False matches", "FMR"),
    "templates_per_subject": ("Gallery size", "Templates per subject"),
    "impostor_share": ("Impostors' templates", "Share of all templates"),
    "impostor_share_worst": ("In the ten worst galleries", "Share of their templates"),
}


def to_json(adaptation: Adaptation) -> dict[str, Any]:
    return {
        "engine": adaptation.engine.name,
        "people": adaptation.people,
        "samples": adaptation.samples,
        "threshold": adaptation.threshold,
        "policies": {
            name: _figures(adaptation, replay) | {"batches": list(map(asdict, replay.batches))}
            for name, replay in adaptation.replays.items()
        },
    }


def to_rows(adaptation: Adaptation) -> tuple[tuple[str, ...], list[list[str]]]:
    rows = []
    for name, replay in adaptation.replays.items():
        figures = _figures(adaptation, replay)
        cells = [
            f"{value:.1f}" if key == "templates_per_subject" else percent(value)
            for key, value in figures.items()
        ]
        rows.append([f"plain, {name} to {PRUNED_TO}" if name in PRUNING_POLICIES else name, *cells])
    return _COLUMNS, rows


def write_report(adaptation: Adaptation, path: Path, title: str) -> None:
    updating = [name for name in adaptation.replays if name not in PRUNING_POLICIES]
    sections = {
        "Update policies": _charts(adaptation, updating),
        f"Pruning to {PRUNED_TO}": _charts(adaptation, PRUNING_POLICIES),
    }
    page = render_page(
        "adaptation.html", title=title, adaptation=adaptation, table=to_rows(adaptation), sections=sections
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _figures(adaptation: Adaptation, replay: Replay) -> dict[str, float]:
    rates, last = replay.rates, replay.batches[-1]
    return {
        "fnmr": rates.fnmr(adaptation.threshold),
        "fmr": rates.fmr(adaptation.threshold),
        "fnmr_at_baseline_fmr": rates.fnmr_at_fmr(adaptation.baseline_fmr),
        "fnmr_at_fmr_0.001": rates.fnmr_at_fmr(1e-3),
        "templates_per_subject": last.templates_per_subject,
        "impostor_share": last.impostor_share,
        "impostor_share_worst": last.impostor_share_worst,
    }


def _charts(adaptation: Adaptation, names: Iterable[str]) -> list[Chart]:
    drawn = []
    for measure, (title, unit) in _PLOTS.items():
        series = {
            name: [getattr(batch, measure) for batch in adaptation.replays[name].batches] for name in names
        }
        numbers = range(1, len(adaptation.replays["off"].batches) + 1)
        highest = max(max(values) for values in series.values())
        label = "{:g}".format if measure == "templates_per_subject" else percent
        x = Axis("Batch, oldest first", {number: str(number) for number in (*numbers, 2)})
        chart = Chart(
            title,
            "" if highest else "None under any policy.",
            x,
            Axis(unit, {step: label(step) for step in round_steps(highest or 0.01)}),
        )
        for place, (name, values) in enumerate(series.items()):
            chart.line(numbers, values, f"s{place}", name)
        drawn.append(chart)
    return drawn
