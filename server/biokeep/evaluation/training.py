"""Fits a reference method's basis on a folder."""

from collections.abc import Sequence

from biokeep.engine import SampleError
from biokeep.engine.classical import chip, methods
from biokeep.engine.classical.basis import Basis
from biokeep.engine.face.finder import landmarks_in
from biokeep.engine.face.geometry import Floats
from biokeep.engine.face.photo import Photo
from biokeep.engine.samples import FaceChoice
from biokeep.evaluation.captures import face_in
from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.fitting import FEWEST_PEOPLE
from biokeep.evaluation.folder import Item
from biokeep.evaluation.workers import Workers

# More add little to a basis, and its cost grows with their square.
MOST_SAMPLES = 2000


def halves(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """People to learn from, and others to calibrate on: a basis flatters the faces that it has seen."""
    people = sorted({item.person for item in items})
    if len(people) < 2 * FEWEST_PEOPLE:
        raise EvaluationError(
            "too_few_people",
            f"This engine learns from half the people and is calibrated on the others, so it needs "
            f"{2 * FEWEST_PEOPLE} or more; this folder has {len(people)}.",
        )
    teachers = set(people[::2])
    return [i for i in items if i.person in teachers], [i for i in items if i.person not in teachers]


def learn_basis(
    name: str,
    items: Sequence[Item],
    workers: Workers,
    face_choice: FaceChoice | None = None,
    landmarks: tuple[complex, ...] | None = None,
) -> Basis:
    detector, items = methods.detector(), items[:MOST_SAMPLES]

    def features(item: Item) -> Floats | None:
        try:
            sample = face_in(item.path, face_choice, landmarks)
            photo = Photo(sample)
            return methods.FEATURES[name](*chip.head(photo, landmarks_in(detector, photo, sample)))
        except SampleError:
            return None

    every = zip(workers.map(features, items, f"Fitting {name}"), items, strict=True)
    distinct = {row.tobytes(): (row, item.person) for row, item in every if row is not None}.values()
    rows, people = [row for row, _ in distinct], [person for _, person in distinct]
    if not 2 <= len(set(people)) < len(people):
        raise EvaluationError(
            "too_few_samples",
            f"Fitting {name} needs two or more people, and two different faces of at least one "
            f"(people found: {len(set(people))}, faces: {len(people)}).",
        )
    return methods.learn(name, rows, people)
