"""The parts of `biokeep evaluate` for reference methods, detectors and expressions."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from biokeep import evaluation
from biokeep.cli import installation
from biokeep.cli.output import emit, table
from biokeep.engine import classical
from biokeep.engine.classical import methods
from biokeep.evaluation import Evaluation, Workers, training
from biokeep.evaluation.detection import Detections
from biokeep.evaluation.expressions import Confusion
from biokeep.evaluation.folder import Labels, read_folder
from biokeep.gallery import bases


def unlock(name: str) -> None:
    """Only a kept basis needs the installation."""
    if name in classical.LEARNERS and classical.basis_file(name).is_file():
        with installation.service() as service:
            bases.unlock(service.store)


def reference_method(
    name: str, folder: Path, labels: Labels | None, calibrate: bool, workers: Workers, **capturing: Any
) -> Evaluation:
    """Without `calibrate` nothing is kept, so a trial on a research set cannot come to guard a door."""
    samples: Any = folder
    basis, is_new = None, False
    if name in classical.LEARNERS:
        teachers = read_folder(folder, labels)[0]
        if calibrate:
            teachers, samples = training.halves(teachers)
        is_new = not classical.basis_file(name).is_file()
        basis = (
            training.learn_basis(name, teachers, workers, **capturing) if is_new else methods.kept_basis(name)
        )
    trial = not calibrate and (is_new or not classical.calibration_file(name).is_file())
    engine = methods.engine(name, basis)
    result = evaluation.evaluate(
        engine, samples, labels=labels, calibrate=calibrate, trial=trial, workers=workers, **capturing
    )
    if basis and is_new and calibrate:
        with installation.service(create=True) as service:
            bases.keep(service.store, name, basis.dumps())
    return result


def show_detections(found: Detections, as_json: bool) -> None:
    text = (
        f"Found {found.found} of {found.faces} faces ({_share(found.recall)}) in {found.pictures} pictures, "
        f"with {found.false} false boxes (precision {_share(found.precision)}), "
        f"in {found.cpu_ms_per_picture:.0f} ms a picture."
    )
    emit(as_json, asdict(found), text)


def show_confusion(found: Confusion, as_json: bool) -> None:
    figures = (
        (name, each.samples, *map(_share, (each.precision, each.recall, each.f1)))
        for name, each in found.classes.items()
    )
    answers = next(iter(found.confusion.values()))
    parts = (
        f"{found.samples} labelled pictures, {found.unlabelled} left out. "
        f"Accuracy {_share(found.accuracy)}, mean F1 {_share(found.macro_f1)}.",
        table(("class", "pictures", "precision", "recall", "F1"), figures),
        table(
            ("truth \\ answer", *answers), ((name, *row.values()) for name, row in found.confusion.items())
        ),
    )
    emit(as_json, asdict(found), "\n\n".join(parts))


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"
