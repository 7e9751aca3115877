"""An evaluation's figures as a JSON document, and in words."""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from typing import Any

from biokeep.engine import Modality
from biokeep.engine.classical import LEARNERS
from biokeep.evaluation.intervals import Estimate
from biokeep.evaluation.run import Evaluation
from biokeep.evaluation.separation import Pair

# A calibration fitted on fewer people rests on too few look-alikes.
ENOUGH_PEOPLE_TO_CALIBRATE = 200


@dataclass(frozen=True)
class Figure:
    label: str
    meaning: str
    estimate: Estimate


def percent(rate: float) -> str:
    """With enough digits to tell a small rate from 0%, and a large one from 100%."""
    margin = min(rate, 1 - rate) * 100
    if margin < 1e-9:
        return f"{rate:.0%}"
    digits = max(1, 1 - math.floor(math.log10(margin)))
    return f"{rate * 100:.{digits}f}".rstrip("0").rstrip(".") + "%"


def interval(estimate: Estimate) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}"


def subjects(evaluation: Evaluation) -> str:
    return "fingers" if evaluation.engine.modality is Modality.FINGER else "people"


def headline(evaluation: Evaluation) -> str:
    rates = evaluation.rates
    return (
        f"{len(evaluation.captures):,} samples of {evaluation.people:,} {subjects(evaluation)}: "
        f"{rates.genuine_pairs:,} genuine and {rates.impostor_pairs:,} impostor pairs"
    )


def figures(evaluation: Evaluation) -> dict[str, list[Figure]]:
    """The rates under their headings, as the terminal and the report both show them."""
    verification, search = evaluation.verification, evaluation.identification
    at_default = f"at threshold {verification.threshold:g}"
    groups = {
        "Capture": [
            Figure("Failure to acquire", "samples that gave no template", evaluation.failure_to_acquire),
            Figure(
                "Failure to enrol",
                f"{subjects(evaluation)} with no usable sample",
                evaluation.failure_to_enrol,
            ),
        ],
        "Verification": [
            Figure("EER", "where FMR equals FNMR", verification.eer),
            Figure("FMR", f"strangers accepted {at_default}", verification.fmr),
            Figure("FNMR", f"genuine pairs refused {at_default}", verification.fnmr),
            *(
                Figure(f"FNMR at FMR {percent(point.fmr)}", f"at threshold {point.threshold:.2f}", point.fnmr)
                for point in verification.operating_points
            ),
        ],
    }
    if search:
        at_default = f"at threshold {search.threshold:.2f}"
        groups[f"Identification among {search.gallery_size:,}"] = [
            Figure("Rank-1", "searches that put the right one first", search.rank1),
            Figure("FPIR", f"strangers identified {at_default}", search.fpir),
            Figure("FNIR", f"enrolled ones missed {at_default}", search.fnir),
        ]
    return groups


def notes(evaluation: Evaluation) -> list[str]:
    """What a reader must know before trusting the figures."""
    found = []
    fitted = evaluation.fitted
    if fitted and fitted.file is None:
        learned = "basis and the scale were" if evaluation.engine.name in LEARNERS else "scale was"
        found.append(
            f"The {learned} fitted on these very samples, which flatters the figures. Nothing was kept; "
            "--calibrate makes the engine ready for galleries."
        )
    elif fitted and fitted.file:
        found.append(
            f"The model's calibration was fitted on these samples and saved as {fitted.file.name} in its "
            f"folder; scores above {fitted.calibration.measured_up_to:.1f} are extrapolated. "
            "Evaluate other people's faces to check it."
        )
        if fitted.people < ENOUGH_PEOPLE_TO_CALIBRATE:
            found.append(
                f"It rests on {fitted.people} people. Before guarding a door with it, refit it with "
                f"--calibrate on {ENOUGH_PEOPLE_TO_CALIBRATE} or more."
            )
    if broken := [promise for promise in evaluation.verification.promises if promise.verdict == "broken"]:
        found.append(
            f"Strangers reach score {broken[-1].score} in {percent(broken[-1].observed.value)} of pairs, "
            f"where {percent(broken[-1].promised)} is promised. Look for wrong labels among the worst pairs; "
            "if there are none, raise the threshold."
        )
    codes = Counter(capture.error.code for capture in evaluation.captures if capture.error)
    if codes:
        causes = ", ".join(f"{count:,} {code}" for code, count in codes.most_common())
        found.append(f"Samples with no template ({causes}) count as misses.")
    if codes["several_faces"]:
        found.append("To use pictures with several faces, pass --face-choice center or largest.")
    files = {capture.item.path: capture.item.name for capture in evaluation.captures}
    stems = Counter(PurePosixPath(name).with_suffix("") for name in files.values())
    if twins := [stem for stem, count in stems.items() if count > 1]:
        found.append(
            f"Some files differ only in their ending, such as {twins[0]}.*; if they hold the same capture, "
            "the miss rates are too low."
        )
    return found


def to_text(evaluation: Evaluation) -> str:
    lines = [f"{evaluation.engine.name} on {headline(evaluation)}"]
    for heading, group in figures(evaluation).items():
        lines += ["", f"{heading:<36}95% interval"]
        for figure in group:
            value, spread = percent(figure.estimate.value), interval(figure.estimate)
            lines.append(f"  {figure.label:<22}{value:>9}   {spread:<23}{figure.meaning}")
    separation = evaluation.separation
    if separation.min_max_ratio is not None and separation.separated is not None:
        lines += [
            "",
            f"{'Min/Max ratio':<24}{separation.min_max_ratio:>9.2f}   "
            f"{percent(separation.separated)} of samples are nearer to every mate than to any stranger",
        ]
    remarks = notes(evaluation)
    if left_out := evaluation.left_out:
        examples = "; ".join(f"{each.name!r}, {each.reason}" for each in left_out[:3])
        remarks.append(f"Left out ({len(left_out):,}): {examples}{'; ...' if len(left_out) > 3 else '.'}")
    return "\n".join([*lines, "", *remarks]).rstrip()


def to_json(evaluation: Evaluation) -> dict[str, Any]:
    """Rates are fractions, each with its 95% interval under the same key plus `_interval`."""
    verification, search, fitted = evaluation.verification, evaluation.identification, evaluation.fitted

    def named(pair: Pair) -> dict[str, Any]:
        probe, reference = evaluation.captures[pair.probe], evaluation.captures[pair.reference]
        return {"probe": probe.item.name, "reference": reference.item.name, "score": pair.score}

    return {
        "engine": evaluation.engine.name,
        "engine_version": evaluation.engine.version,
        "modality": str(evaluation.engine.modality),
        "samples": len(evaluation.captures),
        "people": evaluation.people,
        "genuine_pairs": evaluation.rates.genuine_pairs,
        "impostor_pairs": evaluation.rates.impostor_pairs,
        **_rate("failure_to_acquire", evaluation.failure_to_acquire),
        **_rate("failure_to_enrol", evaluation.failure_to_enrol),
        **_rate("eer", verification.eer),
        "eer_threshold": _finite(verification.eer_threshold),
        "threshold": verification.threshold,
        **_rate("fmr", verification.fmr),
        **_rate("fnmr", verification.fnmr),
        "fnmr_without_failures": verification.fnmr_without_failures,
        "fnmr_at_fmr": [
            {"fmr": point.fmr, "threshold": _finite(point.threshold), **_rate("fnmr", point.fnmr)}
            for point in verification.operating_points
        ],
        "promises": [
            {
                "score": promise.score,
                "promised_fmr": promise.promised,
                **_rate("fmr", promise.observed),
                "false_matches": promise.false_matches,
                "verdict": promise.verdict,
            }
            for promise in verification.promises
        ],
        "gallery_size": search and search.gallery_size,
        "mated_searches": search and search.mated_searches,
        "non_mated_searches": search and search.non_mated_searches,
        "identify_threshold": search and search.threshold,
        **_rate("rank1", search.rank1 if search else None),
        **_rate("fpir", search.fpir if search else None),
        **_rate("fnir", search.fnir if search else None),
        "min_max_ratio": evaluation.separation.min_max_ratio,
        "separated": evaluation.separation.separated,
        "extract_cpu_ms": evaluation.extract_cpu_ms,
        "calibration_file": str(fitted.file) if fitted and fitted.file else None,
        "worst_genuine": [named(pair) for pair in evaluation.separation.worst_genuine],
        "worst_impostor": [named(pair) for pair in evaluation.separation.worst_impostor],
        "failures": [
            {"name": capture.item.name, "code": capture.error.code, "message": str(capture.error)}
            for capture in evaluation.captures
            if capture.error
        ],
        "left_out": [asdict(each) for each in evaluation.left_out],
        "notes": notes(evaluation),
    }


def _rate(key: str, estimate: Estimate | None) -> dict[str, Any]:
    return {key: estimate and estimate.value, f"{key}_interval": estimate and [estimate.low, estimate.high]}


def _finite(threshold: float) -> float | None:
    return threshold if math.isfinite(threshold) else None
