"""Fits the score scale of a user's own model, and keeps it beside the model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from biokeep.engine.calibration import Calibration, fit
from biokeep.evaluation.captures import Capture
from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.rates import split_pairs
from biokeep.evaluation.scoring import Matrix

FEWEST_PEOPLE = 10


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    # None if it is not kept.
    file: Path | None
    people: int
    impostor_pairs: int

    def save(self, engine_version: str) -> None:
        if self.file is None:
            return
        self.file.parent.mkdir(parents=True, exist_ok=True)
        origin = {
            "engine_version": engine_version,
            "people": self.people,
            "impostor_pairs": self.impostor_pairs,
        }
        # A service that starts meanwhile must not read half a file.
        draft = self.file.with_suffix(".tmp")
        draft.write_text(json.dumps(origin | self.calibration.to_json(), indent=2) + "\n", encoding="utf-8")
        draft.replace(self.file)


def needs_fitting(file: Path, engine_version: str) -> bool:
    """True if the model has no readable calibration, or one that was fitted to other weights."""
    try:
        return bool(json.loads(file.read_bytes()).get("engine_version", engine_version) != engine_version)
    except (FileNotFoundError, ValueError, AttributeError):
        return True


def fit_scale(similarities: Matrix, captures: Sequence[Capture], file: Path | None) -> Fitted:
    people = len({capture.item.person for capture in captures if not capture.error})
    if people < FEWEST_PEOPLE:
        raise EvaluationError(
            "too_few_people",
            f"Calibrating a model needs faces of at least {FEWEST_PEOPLE} people, and better hundreds; "
            f"this folder has {people}.",
        )
    _, impostors = split_pairs(similarities, [capture.item.person for capture in captures])
    return Fitted(fit(impostors), file, people, len(impostors))
