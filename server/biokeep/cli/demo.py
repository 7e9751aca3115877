"""`biokeep demo`: the main job, through the HTTP API of a temporary installation."""

import base64
import http.client
import importlib.util
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
from PIL import Image, ImageEnhance

from biokeep import settings
from biokeep.engine.finger import synthetic

SUBJECT = "eileen-collins"
RECORD_FORMAT = "iso19794-2:2011"


class _Client:
    def __init__(self, port: int, key: str) -> None:
        self._port, self._key = port, key
        self.ms = 0.0

    def send(self, method: str, path: str, **fields: object) -> tuple[int, bytes]:
        body = json.dumps(fields, default=lambda data: base64.b64encode(data).decode()) if fields else None
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        started = time.perf_counter()
        with closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            answer = response.status, response.read()
        self.ms = (time.perf_counter() - started) * 1000
        return answer

    def post(self, path: str, **fields: object) -> Any:
        status, body = self.send("POST", f"/v1/galleries{path}", **fields)
        _expect(status < 300, body.decode())
        return json.loads(body)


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
        api.send("DELETE", f"/v1/galleries/office/subjects/{SUBJECT}")
        _expect(api.post("/office/identify", face=face)["match"] is None, "an erased subject was identified")
        _say("erase", f"{SUBJECT} is no longer identified")
    for notice in gallery["notices"]:
        click.echo(f"\n{notice}")
    click.echo("\nThe temporary installation is gone. `biokeep serve` starts one that stays.")


def _enrol_and_match(api: _Client, face: bytes, finger: bytes) -> None:
    # The first request compiles the engines, and is not timed.
    api.post("/office/identify", face=face, finger=finger)
    api.post("/office/enroll", subject=SUBJECT, face=face, finger=finger)
    for number in range(2, 6):
        api.post("/office/enroll", subject=f"colleague-{number}", finger=synthetic.png(number, 0))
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
    status, record = api.send("GET", f"/v1/galleries/office/subjects/{SUBJECT}/export?format={RECORD_FORMAT}")
    _expect(status == 200, "the export was refused")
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
                r"(bk_\w+)\s.*?:(\d+) ", server.stdout.readline() + server.stdout.readline()
            )
            if announced is None:
                raise click.ClickException(f"the server did not start:\n{Path(log.name).read_text()}")
            yield _Client(int(announced[2]), announced[1])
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
