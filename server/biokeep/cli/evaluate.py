"""`biokeep evaluate`."""

from pathlib import Path
from typing import get_args

import click

from biokeep import engine as engines
from biokeep import evaluation
from biokeep.cli.output import emit, json_option, progress
from biokeep.engine.samples import FaceChoice
from biokeep.evaluation.folder import Labels
from biokeep.evaluation.report import write_report
from biokeep.evaluation.scores_csv import write_scores
from biokeep.evaluation.summary import to_json, to_text

_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


def _in_a_folder(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Refuse a mistyped output path before the long part."""
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist.")
    return path


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--engine", required=True, metavar="NAME", help="finger, sface, builtin, or your own model.")
@click.option("--dpi", type=click.IntRange(min=1), metavar="N", help="Resolution of fingerprint pictures.")
@click.option("--face-choice", type=click.Choice(get_args(FaceChoice)), help="Which of several faces to use.")
@click.option("--labels", type=click.Choice(get_args(Labels)), help="What names the person, if unclear.")
@click.option("--scores", type=_OUTPUT, callback=_in_a_folder, metavar="OUT.csv", help="Write every score.")
@click.option("--report", type=_OUTPUT, callback=_in_a_folder, metavar="OUT.html", help="Write a report.")
@click.option("--no-pictures", is_flag=True, help="Keep thumbnails of the samples out of the report.")
@click.option("--calibrate", is_flag=True, help="Refit the calibration of your own model.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Threads; one per core by default.")
@json_option
def evaluate(
    folder: Path,
    engine: str,
    dpi: int | None,
    face_choice: FaceChoice | None,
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
    result = evaluation.evaluate(
        engines.load(engine),
        folder,
        dpi=dpi,
        face_choice=face_choice,
        labels=labels,
        calibrate=calibrate,
        workers=evaluation.Workers(jobs, progress),
    )
    if scores:
        write_scores(result, scores)
        click.echo(f"Wrote {scores}", err=True)
    if report:
        write_report(result, report, folder.resolve().name, pictures=not no_pictures)
        click.echo(f"Wrote {report}", err=True)
    emit(as_json, to_json(result), to_text(result))
