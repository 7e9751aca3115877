"""An evaluation from start to finish."""

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biokeep.engine import Engine
from biokeep.engine.calibration import Calibratable
from biokeep.engine.samples import FaceChoice
from biokeep.evaluation.captures import Capture, extract_all
from biokeep.evaluation.copies import distinct
from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.fitting import Fitted, fit_scale, needs_fitting
from biokeep.evaluation.folder import Item, Labels, LeftOut, read_folder
from biokeep.evaluation.identification import Identification, measure_identification
from biokeep.evaluation.intervals import Estimate, Tally
from biokeep.evaluation.pairs import Pairs
from biokeep.evaluation.rates import Rates
from biokeep.evaluation.scoring import score_all
from biokeep.evaluation.separation import Separation, measure_separation
from biokeep.evaluation.verification import Verification, measure_verification
from biokeep.evaluation.workers import Workers


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Row `i` of `pairs.scores` belongs to `captures[i]`. `identification` is None if it has no trials."""

    engine: Engine[Any]
    captures: list[Capture]
    left_out: list[LeftOut]
    pairs: Pairs
    failure_to_acquire: Estimate
    failure_to_enrol: Estimate
    verification: Verification
    identification: Identification | None
    separation: Separation
    extract_cpu_ms: float
    fitted: Fitted | None

    @property
    def rates(self) -> Rates:
        return self.pairs.rates

    @property
    def people(self) -> int:
        return len(self.pairs.sizes)


def evaluate(
    engine: Engine[Any],
    samples: str | os.PathLike[str] | Sequence[Item],
    *,
    dpi: int | None = None,
    face_choice: FaceChoice | None = None,
    landmarks: tuple[complex, ...] | None = None,
    labels: Labels | None = None,
    calibrate: bool = False,
    trial: bool = False,
    workers: Workers | None = None,
) -> Evaluation:
    """Compare every pair of a folder's samples, or of a list's; the earlier one is the probe.

    A user's own model gets its calibration fitted and saved if it has none, or if `calibrate` is set.
    In a `trial`, the calibration is fitted and not saved.
    """
    workers = workers or Workers()
    calibration_file = engine.calibration_file if isinstance(engine, Calibratable) else None
    if calibrate and not calibration_file:
        raise EvaluationError(
            "built_in_calibration", f"The calibration of {engine.name} is built in, and cannot be refitted."
        )
    items, unused = (
        read_folder(Path(samples), labels) if isinstance(samples, str | os.PathLike) else (samples, [])
    )
    if len({item.person for item in items}) < 2:
        raise _too_few([item.person for item in items])

    extracted = extract_all(engine, items, workers, dpi=dpi, face_choice=face_choice, landmarks=landmarks)
    captures, copies = distinct(engine, extracted)
    people = [capture.item.person for capture in captures]
    if not 2 <= len(set(people)) < len(people):
        raise _too_few(people)

    fitted = None
    if calibration_file and (calibrate or trial or needs_fitting(calibration_file, engine.version)):
        assert isinstance(engine, Calibratable)
        matrix = score_all(engine.similarity_matrix, captures, workers)
        fitted = fit_scale(matrix, captures, None if trial else calibration_file)
        for row in matrix:
            np.copyto(row, fitted.calibration.score_all(row), where=~np.isnan(row))
    else:
        matrix = score_all(engine.compare_matrix, captures, workers)
    pairs = Pairs(matrix, people)
    del matrix
    if fitted:
        fitted.save(engine.version)

    usable = [capture.usable for capture in captures]
    failed = pairs.per_person([bool(capture.error) for capture in captures])
    unenrolled = (pairs.per_person(usable) == 0).astype(np.float64)
    return Evaluation(
        engine=engine,
        captures=captures,
        left_out=unused + copies,
        pairs=pairs,
        failure_to_acquire=Tally(failed, pairs.sizes.astype(np.float64), len(captures)).estimate(),
        failure_to_enrol=Tally(unenrolled, np.ones_like(unenrolled), len(unenrolled)).estimate(),
        verification=measure_verification(pairs),
        identification=measure_identification(pairs, usable),
        separation=measure_separation(pairs),
        extract_cpu_ms=statistics.median(each.cpu_ms for each in captures if not each.error),
        fitted=fitted,
    )


def _too_few(people: Sequence[str]) -> EvaluationError:
    return EvaluationError(
        "too_few_samples",
        "An evaluation needs two or more people, and two different samples of at least one "
        f"(people found: {len(set(people))}, samples: {len(people)}). "
        "Keep one folder per person, or name the files <id>_<n>, as in alice_1.jpg.",
    )
