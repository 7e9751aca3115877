"""Frames from a file, a camera or a stream."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from biokeep.errors import BiokeepError
from biorecords.pictures import Pixels

SILENCE_MS = 5000
FIRST_RETRY_S, LAST_RETRY_S = 0.5, 10.0
_USUAL_RATE = 25
_STREAM = re.compile(r"[a-z]+://", re.IGNORECASE)
_CAMERA = re.compile(r"[0-9]{1,3}|/dev/.+")
_log = logging.getLogger("biokeep.video")


class SourceError(BiokeepError):
    """The video cannot be read."""


class Frame(NamedTuple):
    """`pixels` gives BGR. Converting a frame costs as much as decoding it, so it is done only if asked."""

    seconds: float
    pixels: Callable[[], Pixels]


def frames(source: str) -> Generator[Frame, None, None]:
    """Every frame of a file; or the newest of a camera or stream, for ever."""
    # Their messages can hold a camera's password.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    return _live(source) if _STREAM.match(source) or _CAMERA.fullmatch(source) else _recorded(Path(source))


def public_name(source: str) -> str:
    """A stream's host alone: cameras take passwords before it, in the path and in the query."""
    scheme = _STREAM.match(source)
    return scheme[0] + re.split("[/?]", source[scheme.end() :].rpartition("@")[2])[0] if scheme else source


@contextmanager
def _opened(source: str) -> Iterator[Any]:
    if _CAMERA.fullmatch(source):
        capture = (
            cv2.VideoCapture(int(source)) if source.isdigit() else cv2.VideoCapture(source, cv2.CAP_V4L2)
        )
    else:
        waits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, SILENCE_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, SILENCE_MS]
        # More decoding threads would each hold a frame back.
        capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [*waits, cv2.CAP_PROP_N_THREADS, 1])
    try:
        yield capture
    finally:
        capture.release()


def _recorded(path: Path) -> Generator[Frame, None, None]:
    if not path.is_file():
        raise SourceError("bad_source", f"there is no file {path}")
    with _opened(str(path.resolve())) as capture:
        if not capture.grab():
            raise SourceError("bad_source", f"{path} is not a video, or is damaged")
        seconds = 0.0
        while True:
            yield Frame(seconds, lambda: capture.retrieve()[1])
            if not capture.grab():
                return
            stamped = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # A raw stream that was saved to a file has no times.
            seconds = stamped if stamped > seconds else seconds + 1 / _USUAL_RATE


def _live(source: str) -> Generator[Frame, None, None]:
    """Read on a thread of its own, so that a slow consumer skips frames and never acts on old ones."""
    newest: list[Frame] = []
    arrived, stop = threading.Condition(), threading.Event()

    started = time.monotonic()

    def read() -> None:
        for pixels in _reconnecting(source, stop):
            with arrived:
                newest[:] = [Frame(time.monotonic() - started, pixels.view)]
                arrived.notify()

    reader = threading.Thread(target=read, name="camera", daemon=True)
    reader.start()
    try:
        while reader.is_alive():
            with arrived:
                frame = newest.pop() if arrived.wait_for(lambda: newest, 1) else None
            if frame:
                yield frame
        raise SourceError("bad_source", f"reading {public_name(source)} failed")
    finally:
        stop.set()
        # The process would abort if it ended while the decoder runs.
        reader.join()


def _reconnecting(source: str, stop: threading.Event) -> Iterator[Pixels]:
    name, wait_s = public_name(source), FIRST_RETRY_S
    while not stop.is_set():
        with _opened(source) as capture:
            found, pixels = capture.read()
            if found:
                _log.info("Watching %s", name)
                wait_s = FIRST_RETRY_S
            while found and not stop.is_set():
                yield pixels
                found, pixels = capture.read()
        if not stop.is_set():
            _log.warning("No picture from %s; trying again in %g s", name, wait_s)
        stop.wait(wait_s)
        wait_s = min(2 * wait_s, LAST_RETRY_S)
