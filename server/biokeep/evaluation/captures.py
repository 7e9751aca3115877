"""Files to templates."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biokeep.engine import Engine, Modality, Sample, SampleError
from biokeep.engine.face.lighting import grid as lighting_grid
from biokeep.engine.samples import FaceChoice, read_samples
from biokeep.evaluation.errors import EvaluationError
from biokeep.evaluation.folder import Item
from biokeep.evaluation.workers import Workers


@dataclass(frozen=True)
class Capture:
    """What the engine made of one sample: a template, or the error that it gave instead.

    `view` counts the samples of a record from 0. Copies of a sample share a `digest`, even when they were
    saved in different lossless formats.
    """

    item: Item
    digest: bytes = field(repr=False)
    view: int = 0
    position: int = 0
    template: Any = field(default=None, repr=False)
    usable: bool = False
    cpu_ms: float = 0.0
    error: SampleError | None = None
    lighting: bytes = field(default=b"", repr=False)


def extract_all(
    engine: Engine[Any],
    items: Sequence[Item],
    workers: Workers,
    *,
    dpi: int | None = None,
    face_choice: FaceChoice | None = None,
    landmarks: tuple[complex, ...] | None = None,
    lighting: bool = False,
) -> list[Capture]:
    """A capture per item. A record of several samples gives one each, named `file#1`, `file#2` and so on."""

    def extract_file(item: Item) -> list[Capture]:
        data = item.path.read_bytes()
        digest = hashlib.sha256(data).digest()
        try:
            samples = read_samples(data, engine.modality, dpi, face_choice)
        except SampleError as error:
            return [_failed(Capture(item, digest), error)]
        captures = []
        for view, sample in enumerate(samples):
            named = replace(item, name=f"{item.name}#{view + 1}") if len(samples) > 1 else item
            capture = Capture(named, digest + b"%d" % view, view, sample.position)
            capture = _extract(engine, replace(sample, landmarks=landmarks), capture)
            if lighting and sample.modality is Modality.FACE and not capture.error:
                capture = replace(capture, lighting=lighting_grid(sample, capture.template))
            captures.append(capture)
        return captures

    files = workers.map(extract_file, items, f"Extracting {len(items):,} files")
    return _part_fingers([capture for captures in files for capture in captures])


def require_templates(engine: Engine[Any], captures: Sequence[Capture]) -> None:
    failures = [capture for capture in captures if capture.error]
    if failures and len({capture.item.person for capture in captures if not capture.error}) < 2:
        raise EvaluationError(
            "no_templates",
            f"The {engine.modality} engine refused {len(failures)} of {len(captures)} samples, "
            f"starting with {failures[0].item.name}: {failures[0].error}",
        )


def face_in(
    path: Path, face_choice: FaceChoice | None = None, landmarks: tuple[complex, ...] | None = None
) -> Sample:
    """The file's first face sample."""
    return replace(read_samples(path.read_bytes(), Modality.FACE, None, face_choice)[0], landmarks=landmarks)


def _extract(engine: Engine[Any], sample: Sample, capture: Capture) -> Capture:
    started = time.thread_time()
    try:
        template = engine.extract_sample(sample)
    except SampleError as error:
        return _failed(capture, error)
    return replace(
        capture,
        cpu_ms=(time.thread_time() - started) * 1000,
        digest=hashlib.sha256(engine.dumps(template)).digest(),
        template=template,
        usable=engine.quality(template).usable,
    )


def _failed(capture: Capture, error: SampleError) -> Capture:
    # A fresh error, because the raised one's traceback holds the pixels.
    return replace(capture, error=SampleError(error.code, str(error)))


def _part_fingers(captures: Sequence[Capture]) -> list[Capture]:
    """Where one person's records name several finger positions, each finger counts as a person."""
    positions = defaultdict(set)
    for capture in captures:
        if capture.position:
            positions[capture.item.person].add(capture.position)
    return [
        replace(each, item=replace(each.item, person=f"{each.item.person}/position {each.position:d}"))
        if each.position and len(positions[each.item.person]) > 1
        else each
        for each in captures
    ]
