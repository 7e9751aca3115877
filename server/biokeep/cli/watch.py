"""`biokeep watch`: a camera as a door's reader."""

import json
import logging
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import click

from biokeep.client import ApiError, Client
from biokeep.engine import face
from biokeep.engine.samples import FaceChoice
from biokeep.video.source import frames
from biokeep.video.watcher import NEAR_EYE_DISTANCE, Approach, Watcher

# The server denies a decision that takes longer.
_PATIENCE_S = 10
_log = logging.getLogger("biokeep.video")


@click.command()
@click.argument("source")
@click.option("--door", required=True, metavar="NAME", help="The door that the camera looks out from.")
@click.option("--url", envvar="BIOKEEP_URL", default="http://127.0.0.1:8000", show_default=True)
@click.option(
    "--key", envvar="BIOKEEP_KEY", required=True, help="The door's device key; better in BIOKEEP_KEY."
)
@click.option("--ca-file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="For https.")
@click.option(
    "--eye-distance",
    type=click.IntRange(12, 1000),
    default=NEAR_EYE_DISTANCE,
    show_default=True,
    metavar="PIXELS",
    help="Smaller faces are passing by, and are not sent.",
)
@click.option("--face-choice", type=click.Choice(get_args(FaceChoice)), help="Whom to take of like faces.")
@click.option("--rotate", type=click.Choice([0, 90, 180, 270]), default=0, help="Turn frames clockwise.")
@click.option("--json", "as_json", is_flag=True, help="Print each decision as a line of JSON.")
def watch(
    source: str,
    door: str,
    url: str,
    key: str,
    ca_file: Path | None,
    eye_distance: int,
    face_choice: FaceChoice | None,
    rotate: int,
    as_json: bool,
) -> None:
    """Ask the server for one decision each time that someone approaches.

    SOURCE is a video file, a camera's number or device, or a URL such as rtsp://camera/stream.
    """
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        client = Client(url, key, ca_file=ca_file, timeout_s=_PATIENCE_S)
    except ValueError as error:
        raise click.BadParameter(f"{error}.", param_hint="--url") from None
    engine = face.create(face.best_installed())
    engine.detector.warm()
    watcher = Watcher(engine, eye_distance, face_choice, rotate)
    with client, closing(frames(source)) as video:
        _check_key(client, door)
        answered = [_decide(client, door, approach, as_json) for approach in watcher.approaches(video)]
    if not all(answered):
        raise click.ClickException(f"{answered.count(False)} of {len(answered)} approaches got no decision")
    if not answered:
        _log.info("Nobody approached")


def _check_key(client: Client, door: str) -> None:
    """A request without a sample is refused, and leaves no event; but the key and door are checked first."""
    try:
        client.decide(door)
    except ApiError as error:
        if error.status < 500 and error.code != "no_sample":
            raise click.ClickException(str(error)) from None
    except OSError as error:
        _log.warning("The server does not answer yet: %s", error)


def _decide(client: Client, door: str, approach: Approach, as_json: bool) -> bool:
    """Never tried again later: by then the door would open for nobody."""
    try:
        decision = client.decide(door, face=approach.pictures, face_choice="center")
    except (ApiError, OSError) as error:
        _log.error("No decision: %s", error)
        return False
    verdict = f"granted to {decision.subject}" if decision else f"denied: {decision.reason}"
    text = f"{approach.seconds:8.1f} s  {verdict}" + (f" ({decision.detail})" if decision.detail else "")
    click.echo(json.dumps({"seconds": round(approach.seconds, 2), **asdict(decision)}) if as_json else text)
    return True
