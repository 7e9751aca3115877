"""Large galleries and timing, for the service benchmarks. Run them with PYTHONPATH=tests."""

import argparse
import dataclasses
import io
import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from biokeep import engine
from biokeep.engine import Modality
from biokeep.gallery import impostors
from biokeep.gallery.callers import COMMAND_LINE
from biorecords import pictures
from support.bulk import fill
from support.client import ok
from support.samples import minutiae_of, photo
from support.site import new_site


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--engine", default="sface", help="the face engine")
    return parser


@contextmanager
def site_with_gallery(options):
    """Gallery `g`, in which `ada` has a face and a finger."""
    with tempfile.TemporaryDirectory() as folder, new_site(Path(folder), options.database) as site:
        with site.api() as api:
            api.gallery(face_engine=options.engine, duplicates="allow")
            ok(api.enrol("ada", face=photo("collins"), record=minutiae_of(1)))
        yield site


def add_strangers(site, options, numbers):
    """A subject with a random face template for each number."""
    faces, chance = engine.load(options.engine), np.random.default_rng(numbers.start)
    model = faces.extract(photo("hopper"))

    def stranger():
        return faces.dumps(dataclasses.replace(model, vector=chance.permutation(model.vector)))

    with site.service() as service:
        fill(service, "g", ((f"s{number}", stranger()) for number in numbers), Modality.FACE)
        # A gallery that has grown does this once, which is no part of what is timed.
        impostors.measure(service, COMMAND_LINE, "g", impostors.MeasureRequest())


def small_portrait():
    return Image.open(io.BytesIO(photo("collins"))).crop((100, 0, 350, 250))


def as_jpeg(picture):
    return pictures.encode(np.array(picture), pictures.PictureCodec.JPEG)


def timed_ms(request):
    started = time.perf_counter()
    ok(request())
    return 1000 * (time.perf_counter() - started)


def median_ms(request, times=41):
    return statistics.median(timed_ms(request) for _ in range(times))


def engine_rate(name, files):
    """Pictures a second, on all cores."""
    extract = partial(engine.load(name).extract, face_choice="center")
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(extract, files[:20]))
        started = time.perf_counter()
        list(threads.map(extract, files))
    return len(files) / (time.perf_counter() - started)


def resident_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024
