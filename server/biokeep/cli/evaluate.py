"""`biokeep evaluate`."""

import re
from pathlib import Path
from typing import Any, BinaryIO, get_args

import click

from biokeep import engine as engines
from biokeep import evaluation
from biokeep.cli import evaluate_faces
from biokeep.cli.output import emit, json_option, progress, table
from biokeep.engine import classical
from biokeep.engine.samples import FaceChoice
from biokeep.evaluation import adaptation_report
from biokeep.evaluation.adaptation import adapt
from biokeep.evaluation.captures import extract_all
from biokeep.evaluation.detection import DETECTORS, measure_detector
from biokeep.evaluation.expressions import Kind, measure_expressions
from biokeep.evaluation.folder import Labels, read_folder
from biokeep.evaluation.order import in_time_order
from biokeep.evaluation.report import write_report
from biokeep.evaluation.scores_csv import write_scores
from biokeep.evaluation.summary import to_json, to_text

_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


def _in_a_folder(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Refuse a mistyped output path before the long part."""
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist.")
    return path


def _five_points(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> tuple[complex, ...] | None:
    if text is None:
        return None
    numbers = [float(number) for number in re.findall(r"-?\d{1,5}(?:\.\d+)?", text)]
    points = tuple(map(complex, numbers[::2], numbers[1::2]))
    if len(numbers) != 10 or len(set(points)) != 5:
        raise click.BadParameter("give five different points, as in '34,48 130,45 81,96 46,148 121,147'.")
    return points


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--engine", metavar="NAME", help="finger, or a face engine from `biokeep models list`.")
@click.option(
    "--expression", type=click.Choice(get_args(Kind)), help="Measure expressions, and not an engine."
)
@click.option(
    "--detector",
    type=click.Choice(list(DETECTORS)),
    help="Measure a detector against DIR/faces.csv; with --expression, the detector to use.",
)
@click.option("--dpi", type=click.IntRange(min=1), metavar="N", help="Resolution of fingerprint pictures.")
@click.option("--face-choice", type=click.Choice(get_args(FaceChoice)), help="Which of several faces to use.")
@click.option(
    "--landmarks",
    callback=_five_points,
    metavar="POINTS",
    help="For aligned crops: x,y of the eyes, nose and mouth corners, from the picture's left.",
)
@click.option(
    "--adaptation", is_flag=True, help="Replay the samples in time order under each self-update policy."
)
@click.option(
    "--order",
    type=click.File("rb"),
    help="For --adaptation: file names, one a line, oldest first.",
)
@click.option("--labels", type=click.Choice(get_args(Labels)), help="What names the person, if unclear.")
@click.option("--scores", type=_OUTPUT, callback=_in_a_folder, metavar="OUT.csv", help="Write every score.")
@click.option("--report", type=_OUTPUT, callback=_in_a_folder, metavar="OUT.html", help="Write a report.")
@click.option("--no-pictures", is_flag=True, help="Keep thumbnails of the samples out of the report.")
@click.option("--calibrate", is_flag=True, help="Fit and keep the scale of your own or a reference model.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Threads; one per core by default.")
@json_option
def evaluate(
    folder: Path,
    engine: str | None,
    expression: Kind | None,
    detector: str | None,
    dpi: int | None,
    face_choice: FaceChoice | None,
    landmarks: tuple[complex, ...] | None,
    adaptation: bool,
    order: BinaryIO | None,
    labels: Labels | None,
    scores: Path | None,
    report: Path | None,
    no_pictures: bool,
    calibrate: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Measure an engine's error rates on a labelled folder.

    DIR holds a folder per person, or files named <id>_<n>, such as 101_1.tif. The files are pictures or
    standard records. For fingerprints, each finger counts as a person.

    A model of your own that has no calibration gets one, fitted on DIR.
    """
    if (scores or calibrate) if adaptation else order:
        raise click.UsageError("--order needs --adaptation; --scores and --calibrate do not go with it.")
    workers = evaluation.Workers(jobs, progress)
    if bool(engine) == bool(expression or detector):
        raise click.UsageError("give --engine, or else --expression or --detector.")
    if engine is None:
        if scores or report or calibrate or adaptation:
            raise click.UsageError("--scores, --report, --calibrate and --adaptation need --engine.")
        finder = DETECTORS[detector or "mtcnn"]()
        if expression:
            confusion = measure_expressions(expression, finder, folder, workers, face_choice, landmarks)
            evaluate_faces.show_confusion(confusion, as_json)
        else:
            evaluate_faces.show_detections(measure_detector(finder, folder, workers), as_json)
        return
    evaluate_faces.unlock(engine)
    capturing: dict[str, Any] = {"dpi": dpi, "face_choice": face_choice, "landmarks": landmarks}
    if adaptation:
        loaded = engines.load(engine)
        items = in_time_order(read_folder(folder, labels)[0], order.read() if order else None)
        replayed = adapt(loaded, extract_all(loaded, items, workers, lighting=True, **capturing), workers)
        if report:
            adaptation_report.write_report(replayed, report, folder.resolve().name)
            click.echo(f"Wrote {report}", err=True)
        emit(as_json, adaptation_report.to_json(replayed), table(*adaptation_report.to_rows(replayed)))
        return
    if engine in classical.NAMES:
        result = evaluate_faces.reference_method(
            engine, folder, labels, calibrate, workers, face_choice=face_choice, landmarks=landmarks
        )
    else:
        result = evaluation.evaluate(
            engines.load(engine), folder, labels=labels, calibrate=calibrate, workers=workers, **capturing
        )
    if scores:
        write_scores(result, scores)
        click.echo(f"Wrote {scores}", err=True)
    if report:
        write_report(result, report, folder.resolve().name, pictures=not no_pictures)
        click.echo(f"Wrote {report}", err=True)
    emit(as_json, to_json(result), to_text(result))
