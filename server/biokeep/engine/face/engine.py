"""Detect, align, embed, compare."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biokeep.engine.base import Engine, Quality
from biokeep.engine.calibration import Calibration
from biokeep.engine.face import depth, many, quality
from biokeep.engine.face import emotion as emotions
from biokeep.engine.face import expression as expressions
from biokeep.engine.face.embedder import Describer
from biokeep.engine.face.finder import Detector, choose, find_all, landmarks_in
from biokeep.engine.face.geometry import LANDMARKS, Floats, MarkedFace, Points
from biokeep.engine.face.index import FaceIndex, warm_kernels
from biokeep.engine.face.measures import measure
from biokeep.engine.face.photo import Photo
from biokeep.engine.face.projection import as_it_is
from biokeep.engine.face.template import FaceTemplate, TemplateFormat, similarities, whole
from biokeep.engine.samples import Modality, Sample


class FaceEngine(Engine[FaceTemplate]):
    modality = Modality.FACE
    # A user's own model and the reference methods have their calibration in a file that `evaluate` writes.
    calibration_file: Path | None = None

    def __init__(
        self,
        name: str,
        version: str,
        detector: Detector,
        embedder: Describer,
        calibration: Callable[[], Calibration],
        correction: Callable[[Floats], Floats] = as_it_is,
    ) -> None:
        self.name = name
        self.version = version
        self.detector = detector
        self.embedder = embedder
        self._calibration = calibration
        self._correction = correction
        self._format = TemplateFormat(version, embedder.dimensions)

    @cached_property
    def calibration(self) -> Calibration:
        """Read when first needed, so that a model can make templates before it has one."""
        return self._calibration()

    def extract_sample(self, sample: Sample) -> FaceTemplate:
        photo = Photo(sample)
        landmarks = landmarks_in(self.detector, photo, sample)
        if sample.depth is not None:
            depth.require_relief(sample.depth, photo, landmarks)
        return self.template_at(photo, landmarks)

    def template_at(self, photo: Photo, landmarks: Points) -> FaceTemplate:
        code = whole(self._correction(self.embedder.describe(photo, landmarks)))
        return FaceTemplate.coded(code, landmarks, measure(photo, landmarks))

    def detect(self, sample: Sample, *, expression: bool = False, emotion: bool = False) -> dict[str, Any]:
        """Every face, largest first, ready for JSON. Positions are pixels of the upright picture."""
        photo = Photo(sample)
        faces = find_all(self.detector, photo)
        chosen = choose(faces, photo, sample.face_choice) if faces else None
        described: list[dict[str, Any]] = [
            _describe(photo, face) | {"chosen": face is chosen} for face in faces
        ]
        for face, description in zip(faces, described, strict=True):
            if expression and (shown := expressions.read(photo, face.landmarks)):
                description["expression"] = shown.to_json()
                description["quality"]["advice"] += shown.advice
            if emotion:
                description["emotion"] = emotions.read(photo, face.landmarks)._asdict()
        return {"width": photo.width, "height": photo.height, "faces": described}

    def quality(self, template: FaceTemplate) -> Quality:
        return quality.overall(template.measures)

    def compare(self, a: FaceTemplate, b: FaceTemplate) -> float:
        return self.calibration.score(float(similarities(a.code, b.code)))

    def compare_matrix(
        self, probes: Sequence[FaceTemplate], references: Sequence[FaceTemplate]
    ) -> NDArray[np.float64]:
        return self.calibration.score_all(self._similarities(probes, references))

    def similarity_matrix(
        self, probes: Sequence[FaceTemplate], references: Sequence[FaceTemplate]
    ) -> NDArray[np.float32]:
        return self._similarities(probes, references).astype(np.float32)

    def merge(self, templates: Sequence[FaceTemplate]) -> FaceTemplate:
        return many.mean(templates, [1 + self.quality(each).score for each in templates])

    def matching_pairs(
        self, dumped: Sequence[bytes], threshold: float, threads: Executor
    ) -> Iterator[list[tuple[int, float]]]:
        return many.matching_pairs(self._format.codes(dumped), self.calibration.score, threshold, threads)

    def index(self) -> FaceIndex:
        return FaceIndex(self._format, self.calibration)

    def dumps(self, template: FaceTemplate) -> bytes:
        return self._format.dumps(template)

    def loads(self, dumped: bytes) -> FaceTemplate:
        return self._format.loads(dumped)

    def warm(self) -> None:
        self.index()
        warm_kernels()
        self.detector.warm()
        self.embedder.warm()

    def _similarities(
        self, probes: Sequence[FaceTemplate], references: Sequence[FaceTemplate]
    ) -> NDArray[np.float64]:
        rows, columns = (
            np.array([each.code for each in side], np.int16).reshape(-1, self.embedder.dimensions + 1)
            for side in (probes, references)
        )
        return similarities(rows, columns)


def _describe(photo: Photo, face: MarkedFace) -> dict[str, Any]:
    measures = measure(photo, face.landmarks)
    components = {mark.name: mark._asdict() for mark in quality.marks(measures)}
    for component in components.values():
        del component["name"]
    summary = quality.overall(measures)
    return {
        "box": face.box(photo.width, photo.height),
        "confidence": round(face.confidence, 3),
        "rotation": 90 * face.quarter_turns,
        "landmarks": {
            name: {"x": round(point.real, 1), "y": round(point.imag, 1)}
            for name, point in zip(LANDMARKS, face.landmarks.tolist(), strict=True)
        },
        "pose": {angle: round(getattr(measures, angle)) for angle in ("yaw", "pitch", "roll")},
        "quality": asdict(summary) | {"advice": list(summary.advice), "components": components},
    }
