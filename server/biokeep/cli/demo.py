"""`biokeep demo`: the main job, through the HTTP API of a temporary installation."""

import importlib.util
import io
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from PIL import Image, ImageEnhance

from biokeep import settings
from biokeep.client import ApiError, Client
from biokeep.engine.finger import synthetic

SUBJECT = "eileen-collins"
RECORD_FORMAT = "iso19794-2:2011"
# The first requests wait for the compiler.
_PATIENCE_S = 600


class _Client(Client):
    """`ms` is how long the last post took."""

    ms = 0.0

    def post(self, path: str, **fields: object) -> Any:
        started = time.perf_counter()
        answer = self.request("POST", f"/v1/galleries{path}", fields)
        self.ms = (time.perf_counter() - started) * 1000
        return answer


@click.command()
def demo() -> None:
    """Enrol, verify, identify, export and erase on a temporary installation."""
    click.echo(
        "Starting a temporary server. The first run compiles the engines, which takes a while.", err=True
    )
    with tempfile.TemporaryDirectory(prefix="biokeep-demo-") as home, _server(Path(home)) as api:
        gallery = api.post("", name="office")
        _say("gallery", f"office, with the engines {gallery['face_engine']} and {gallery['finger_engine']}")
        face, finger = _photo("astronaut.png"), synthetic.png(1, 0)
        _enrol_and_match(api, face, finger)
        record = _move(api)
        _look_for_plain_data(Path(home), [SUBJECT.encode(), face[-80:-40], finger[-80:-40], record[-80:-40]])
        api.erase("office", SUBJECT)
        _expect(api.post("/office/identify", face=face)["match"] is None, "an erased subject was identified")
        _say("erase", f"{SUBJECT} is no longer identified")
    for notice in gallery["notices"]:
        click.echo(f"\n{notice}")
    click.echo("\nThe temporary installation is gone. `biokeep serve` starts one that stays.")


def _enrol_and_match(api: _Client, face: bytes, finger: bytes) -> None:
    api.post("/office/enroll", subject=SUBJECT, face=face, finger=finger)
    for number in range(2, 6):
        api.post("/office/enroll", subject=f"colleague-{number}", finger=synthetic.png(number, 0))
    # The first search compiles its kernels, and is not timed.
    api.post("/office/identify", face=face, finger=finger)
    _say("enrol", f"{SUBJECT} by face and finger, and 4 colleagues by finger")

    answer = api.post("/office/verify", subject=SUBJECT, face=_degraded(face))
    _expect(answer["match"], "the face did not verify")
    _say("verify", f"her photo, tilted and darkened: match, {_figures(api, answer['score'], answer)}")

    answer = api.post("/office/identify", finger=synthetic.png(1, 1))
    _expect(answer["match"] == SUBJECT, "the finger was not identified")
    _say("identify", f"a new print of her finger: {answer['match']}, {_best(api, answer)}")

    answer = api.post("/office/identify", face=_photo("camera.png"), finger=synthetic.png(99, 0))
    _expect(answer["match"] is None, "a stranger was identified")
    _say("stranger", f"another face and finger: turned away, {_best(api, answer)}")


def _move(api: _Client) -> bytes:
    record = api.export("office", SUBJECT, RECORD_FORMAT)
    _say("export", f"her finger as {RECORD_FORMAT}, {len(record)} bytes")
    api.post("", name="laboratory")
    api.post("/laboratory/enroll", subject=SUBJECT, record=record)
    answer = api.post("/laboratory/verify", subject=SUBJECT, finger=synthetic.png(1, 2))
    _expect(answer["match"], "the imported record did not verify")
    _say("import", f"into a second gallery: match, {_figures(api, answer['score'], answer)}")
    return record


def _look_for_plain_data(home: Path, secrets: list[bytes]) -> None:
    stored = b"".join(file.read_bytes() for file in [*(home / "data").iterdir(), home / "server.log"])
    _expect(not any(secret in stored for secret in secrets), "plain data was found on disk")
    _say("on disk", f"no name, picture or minutiae in the {len(stored):,} bytes of database and log")


@contextmanager
def _server(home: Path) -> Iterator[_Client]:
    # None of the user's own settings, such as a database, may reach the demo.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BIOKEEP_")}
    environment |= {"BIOKEEP_HOME": str(home), "BIOKEEP_MODELS": str(settings.models_folder())}
    command = [sys.executable, "-m", "biokeep", "serve", "--port", "0"]
    with (
        (home / "server.log").open("wb") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            assert server.stdout
            announced = re.search(
                r"(bk_\w+)\s.*?(http://\S+)", server.stdout.readline() + server.stdout.readline()
            )
            if announced is None:
                raise click.ClickException(f"the server did not start:\n{Path(log.name).read_text()}")
            with _Client(announced[2], announced[1], timeout_s=_PATIENCE_S) as client:
                yield client
        except ApiError as error:
            raise click.ClickException(f"the demo failed: {error}") from None
        finally:
            server.terminate()


def _photo(name: str) -> bytes:
    """From scikit-image: NASA's portrait of Eileen Collins (public domain), or a CC0 photographer."""
    package = importlib.util.find_spec("skimage")
    assert package and package.origin
    return (Path(package.origin).parent / "data" / name).read_bytes()


def _degraded(photo: bytes) -> bytes:
    tilted = Image.open(io.BytesIO(photo)).rotate(12, Image.Resampling.BILINEAR).resize((360, 360))
    file = io.BytesIO()
    ImageEnhance.Brightness(tilted).enhance(0.6).save(file, "JPEG", quality=60)
    return file.getvalue()


def _best(api: _Client, answer: Any) -> str:
    return _figures(api, answer["candidates"][0]["score"], answer)


def _figures(api: _Client, score: float, answer: Any) -> str:
    return f"score {score:.1f} against {answer['threshold']:.1f}, {api.ms:.0f} ms"


def _say(step: str, text: str) -> None:
    click.echo(f"{click.style(f'{step:9}', bold=True)} {text}")


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise click.ClickException(f"the demo failed: {otherwise}")
