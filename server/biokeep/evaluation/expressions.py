"""Precision, recall, F1 and a confusion matrix, on faces whose expression is labelled."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from biokeep import folders
from biokeep.engine import SampleError
from biokeep.engine.face import emotion, expression
from biokeep.engine.face.finder import Detector, landmarks_in
from biokeep.engine.face.geometry import Points
from biokeep.engine.face.photo import Photo
from biokeep.engine.samples import FaceChoice
from biokeep.evaluation.captures import face_in
from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.folder import is_sample
from biokeep.evaluation.workers import Workers

Kind = Literal["states", "emotions"]

FAILED = "failed"
CLASSES: dict[Kind, tuple[str, ...]] = {"states": get_args(expression.State), "emotions": emotion.EMOTIONS}
# What research sets call the classes.
_OTHER_NAMES = {
    "neutral": ("normal",),
    "smiling": ("smile", "happy", "happiness"),
    "eyes_closed": ("sleepy", "closed_eyes"),
    "mouth_open": ("surprised", "surprise", "open_mouth"),
    "anger": ("angry",),
    "disgust": ("disgusted",),
    "fear": ("afraid", "fearful"),
    "happiness": ("happy",),
    "sadness": ("sad",),
    "surprise": ("surprised",),
}


@dataclass(frozen=True)
class ClassFigures:
    samples: int
    precision: float | None
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    """`confusion[truth][answer]` counts pictures. One with no usable face has the answer `failed`."""

    samples: int
    unlabelled: int
    accuracy: float
    macro_f1: float
    classes: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]

    @classmethod
    def of(cls, pairs: Sequence[tuple[str, str]], names: Sequence[str], unlabelled: int) -> "Confusion":
        counts = {truth: dict.fromkeys((*names, FAILED), 0) for truth in names}
        for truth, answer in pairs:
            counts[truth][answer] += 1
        counts = {truth: row for truth, row in counts.items() if any(row.values())}
        classes = {name: _figures(counts, name) for name in counts}
        accuracy = sum(counts[name][name] for name in counts) / len(pairs)
        macro_f1 = sum(each.f1 for each in classes.values()) / len(classes)
        return cls(len(pairs), unlabelled, accuracy, macro_f1, classes, counts)


def measure_expressions(
    kind: Kind,
    detector: Detector,
    folder: Path,
    workers: Workers,
    face_choice: FaceChoice | None = None,
    landmarks: tuple[complex, ...] | None = None,
) -> Confusion:
    classify = _classifier(kind)
    labels = {
        path: label_of(path.relative_to(folder), kind) for path in folders.walk(folder) if is_sample(path)
    }
    labelled = [(path, label) for path, label in labels.items() if label]
    if not labelled:
        raise EvaluationError(
            "unlabelled_samples",
            f"No picture in {folder} has a class in its own name or its folder's. "
            f"The classes are {', '.join(CLASSES[kind])}.",
        )

    def answer(item: tuple[Path, str]) -> tuple[str, str]:
        try:
            sample = face_in(item[0], face_choice, landmarks)
            photo = Photo(sample)
            return item[1], classify(photo, landmarks_in(detector, photo, sample))
        except SampleError:
            return item[1], FAILED

    pairs = list(workers.map(answer, labelled, f"Reading {len(labelled):,} faces"))
    return Confusion.of(pairs, CLASSES[kind], len(labels) - len(labelled))


def label_of(path: Path, kind: Kind) -> str | None:
    """The class that the file's name has as a word, or else the nearest folder's."""
    for part in reversed(path.parts):
        words = "_" + re.sub("[^a-z]+", "_", part.lower()) + "_"
        named = [n for n in CLASSES[kind] if any(f"_{each}_" in words for each in (n, *_OTHER_NAMES[n]))]
        if named:
            return named[0] if len(named) == 1 else None
    return None


def _classifier(kind: Kind) -> Callable[[Photo, Points], str]:
    def state(photo: Photo, landmarks: Points) -> str:
        found = expression.read(photo, landmarks)
        return found.label if found else FAILED

    return state if kind == "states" else lambda photo, landmarks: emotion.read(photo, landmarks).label


def _figures(counts: Mapping[str, Mapping[str, int]], name: str) -> ClassFigures:
    right, true, given = counts[name][name], sum(counts[name].values()), sum(r[name] for r in counts.values())
    return ClassFigures(true, right / given if given else None, right / true, 2 * right / (true + given))
