"""A detector's recall and precision on pictures whose faces are marked."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from biokeep import folders
from biokeep.engine import SampleError
from biokeep.engine.classical.features import FeatureDetector
from biokeep.engine.classical.viola_jones import ViolaJones
from biokeep.engine.face import files
from biokeep.engine.face.finder import Detector, find_all
from biokeep.engine.face.mtcnn import Mtcnn
from biokeep.engine.face.photo import Photo
from biokeep.engine.face.yunet import YuNet
from biokeep.errors import InvalidError
from biokeep.evaluation.captures import face_in
from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.folder import is_sample
from biokeep.evaluation.workers import Workers
from biokeep.gallery.bulk import sheets

MARKS = "faces.csv"
LEAST_OVERLAP = 0.3
DETECTORS: dict[str, Callable[[], Detector]] = {
    "yunet": lambda: YuNet(*files.obtain(files.YUNET)),
    "mtcnn": Mtcnn,
    "viola-jones": ViolaJones,
    "features": FeatureDetector,
}

Box = Sequence[float]


@dataclass(frozen=True)
class Detections:
    pictures: int
    faces: int
    found: int
    false: int
    recall: float
    precision: float | None
    cpu_ms_per_picture: float


def measure_detector(detector: Detector, folder: Path, workers: Workers) -> Detections:
    """A picture that `faces.csv` does not list shows no face."""
    paths = list(filter(is_sample, folders.walk(folder)))
    marked = _read_marks(folder, set(paths))
    detector.warm()

    def count(path: Path) -> tuple[int, int, float]:
        started = time.thread_time()
        try:
            photo = Photo(face_in(path))
            faces = find_all(detector, photo)
        except SampleError as error:
            raise EvaluationError(error.code, f"{path}: {error}") from None
        cpu_s = time.thread_time() - started
        sized = (face.box(photo.width, photo.height).values() for face in faces)
        boxes = [(x, y, x + width, y + height) for x, y, width, height in sized]
        return matches(boxes, marked.get(path, [])), len(boxes), cpu_s

    counts = list(workers.map(count, paths, f"Searching {len(paths):,} pictures"))
    found, given, cpu_s = (sum(column) for column in zip(*counts, strict=True))
    faces = sum(map(len, marked.values()))
    precision = found / given if given else None
    cpu_ms = 1000 * cpu_s / len(paths)
    return Detections(len(paths), faces, found, given - found, found / faces, precision, cpu_ms)


def matches(boxes: Sequence[Box], marked: Sequence[Box]) -> int:
    """Each marked face is found once at most; a second box on it is a false one."""
    left = list(marked)
    for box in boxes:
        best = max(left, key=partial(_overlap, box), default=None)
        if best and _overlap(box, best) >= LEAST_OVERLAP:
            left.remove(best)
    return len(marked) - len(left)


def _overlap(a: Box, b: Box) -> float:
    width, height = (max(min(a[n + 2], b[n + 2]) - max(a[n], b[n]), 0) for n in (0, 1))
    union = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - width * height
    return width * height / union if union > 0 else 0


def _read_marks(folder: Path, pictures: set[Path]) -> dict[Path, list[Box]]:
    try:
        rows = sheets.read((folder / MARKS).read_bytes(), "image")
    except (FileNotFoundError, InvalidError) as error:
        cause = error if isinstance(error, InvalidError) else "there is no such file"
        raise EvaluationError(
            "bad_labels", f"{folder / MARKS} must mark the faces, as image,x1,y1,x2,y2; but {cause}."
        ) from None
    marked: dict[Path, list[Box]] = defaultdict(list)
    for row in rows:
        place, cells = f"{MARKS}, line {row.line}", {sheets.plain(k): v for k, v in row.cells.items()}
        if (path := folder / row.subject.replace("\\", "/")) not in pictures:
            raise EvaluationError("bad_labels", f"{place}: there is no picture {row.subject!r}.")
        try:
            x1, y1, x2, y2 = (float(cells[key].replace(",", ".")) for key in ("x1", "y1", "x2", "y2"))
        except (KeyError, ValueError):
            raise EvaluationError("bad_labels", f"{place}: x1, y1, x2 and y2 must be numbers.") from None
        if not (0 < x2 - x1 < math.inf and 0 < y2 - y1 < math.inf):
            raise EvaluationError(
                "bad_labels", f"{place}: x2, y2 must be a corner right of and below x1, y1."
            )
        marked[path].append([x1, y1, x2, y2])
    return marked
