"""The published model files: where they are, and how they get there."""

import contextlib
import functools
import hashlib
import http.client
import os
import queue
import re
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from biokeep.engine.errors import EngineUnavailableError
from biokeep.settings import models_folder

DEFAULT_HUB = "https://huggingface.co"
# How long an engine waits for a download by itself; `biokeep models install` is more patient.
AUTOMATIC_WAIT_S = 5.0
SILENCE_S = 15.0
# After a failure, requests are refused at once for this long instead of each waiting in turn.
RETRY_AFTER_S = 60.0
_MODEL_ENDING = re.compile(r"\.(onnx|tflite)", re.IGNORECASE)

T = TypeVar("T")


@dataclass(frozen=True)
class ModelFile:
    repository: str
    name: str
    size: int
    sha256: str

    @property
    def url(self) -> str:
        hub = os.environ.get("HF_ENDPOINT") or DEFAULT_HUB
        return f"{hub.rstrip('/')}/{self.repository}/resolve/main/{self.name}"

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.sha256

    def find(self, under: Path | None = None) -> Path | None:
        """An intact copy at any depth, whatever a browser has renamed it to."""
        for path in _files_under(under or models_folder()):
            with contextlib.suppress(OSError):
                if path.stat().st_size == self.size and self.matches(path.read_bytes()):
                    return path
        return None


@dataclass(frozen=True)
class LocalModel:
    """A model that is never downloaded. Conversions differ in their bytes, so it is known by its name."""

    name: str
    source: str

    def find(self, under: Path | None = None) -> Path | None:
        return next((path for path in _files_under(under or models_folder()) if path.name == self.name), None)


def _files_under(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for folder, _, names in os.walk(root, followlinks=True):
        yield from (Path(folder, name) for name in names if _MODEL_ENDING.search(name))


YUNET = ModelFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    232_589,
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = ModelFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    10_667_852,
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
SFACE_FILES = (YUNET, SFACE)
FACE_MESH = LocalModel(
    "face_landmark.tflite", "mediapipe/modules/face_landmark/ in mediapipe's 0.10.21 wheel"
)
MINI_XCEPTION = LocalModel(
    "mini_xception.onnx", "oarriaga/face_classification's FER2013 model, saved as ONNX"
)
EXPRESSION_FILES = {"expression": FACE_MESH, "emotion": MINI_XCEPTION}

_attempts: dict[tuple[str, Path], tuple[float, str]] = {}


def loaded(file: LocalModel, build: Callable[[Path], T]) -> T:
    """The model that `build` makes of the file, once for each models folder."""
    model: T = _loaded(file, build, models_folder())
    return model


@functools.cache
def _loaded(file: LocalModel, build: Callable[[Path], Any], folder: Path) -> Any:
    path = file.find(folder)
    if path is None:
        raise EngineUnavailableError(
            "model_missing",
            f"the models folder has no {file.name}; take it from {file.source}, "
            "and run `biokeep models install PATH`",
        )
    try:
        return build(path)
    except RuntimeError:
        raise EngineUnavailableError("bad_model", f"{file.name} in the models folder is damaged") from None


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def obtain(*files: ModelFile) -> list[Path]:
    """The files' paths, after one short attempt to download those that are missing."""
    deadline = time.monotonic() + AUTOMATIC_WAIT_S
    return [file.find() or _download_by(file, deadline) for file in files]


def download(file: ModelFile, folder: Path) -> Path:
    if is_offline():
        raise _unavailable(file, "HF_HUB_OFFLINE forbids downloading it")
    try:
        with urllib.request.urlopen(file.url, timeout=SILENCE_S) as response:
            data = response.read(file.size + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
        raise _unavailable(file, f"the download failed ({error})") from None
    if not file.matches(data):
        raise _unavailable(file, "the download did not have the expected SHA-256")
    return save(folder / file.name, data)


def copy_from(source: Path) -> None:
    """Install whichever of the files `source` is, or holds."""
    known: list[ModelFile | LocalModel] = [*SFACE_FILES, *EXPRESSION_FILES.values()]
    found = {file: path for file in known if (path := file.find(source))}
    if not found:
        names = " or ".join(file.name for file in known)
        raise EngineUnavailableError(
            "bad_model",
            f"{source} has no intact {names}; to install a model of your own, give it a --name",
        )
    for file, path in found.items():
        if not file.find():
            save(models_folder() / file.name, path.read_bytes())


def save(path: Path, data: bytes) -> Path:
    """Whole or not at all, since other processes may be looking for it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            partial = Path(scratch, "partial")
            partial.write_bytes(data)
            return partial.replace(path)
    except OSError as error:
        raise EngineUnavailableError(
            "engine_unavailable",
            f"cannot write to {path.parent} ({error.strerror}); point BIOKEEP_MODELS at a folder that "
            "you may write to, and run `biokeep models install`",
        ) from None


def _download_by(file: ModelFile, deadline: float) -> Path:
    """A slow download carries on in the background, and a later call finds its file."""
    folder = models_folder()
    retry_at, message = _attempts.get((file.url, folder), (0.0, ""))
    if time.monotonic() < retry_at:
        raise EngineUnavailableError("engine_unavailable", message)
    outcomes: queue.SimpleQueue[Path | EngineUnavailableError] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            outcomes.put(download(file, folder))
        except EngineUnavailableError as error:
            outcomes.put(error)

    threading.Thread(target=attempt, name="model download", daemon=True).start()
    try:
        outcome = outcomes.get(timeout=max(deadline - time.monotonic(), 0))
    except queue.Empty:
        outcome = _unavailable(file, f"the download took over {AUTOMATIC_WAIT_S:g} seconds")
    if isinstance(outcome, Path):
        return outcome
    if not is_offline():
        _attempts[file.url, folder] = (time.monotonic() + RETRY_AFTER_S, str(outcome))
    raise outcome


def _unavailable(file: ModelFile, cause: str) -> EngineUnavailableError:
    return EngineUnavailableError(
        "engine_unavailable",
        f"the models folder has no intact {file.name}, and {cause}; run `biokeep models install`, "
        "or `biokeep models install PATH` with a folder that holds the file",
    )
