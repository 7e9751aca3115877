"""Verify over REST while bulk work runs in another process, and how long that work holds the write lock."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import numpy as np
from gallery_bulk import write_minutiae
from service_setup import add_strangers, arguments, site_with_gallery, timed_ms

from biokeep.store.database import Database
from support.samples import minutiae_of


def run_and_time_locks(site, commands):
    """The seconds that the last command took, and the milliseconds of each of its writes."""
    held, writing = [], Database.writing

    @contextmanager
    def timed_writing(database):
        with writing(database) as connection:
            started = time.perf_counter()
            yield connection
        held.append(1000 * (time.perf_counter() - started))

    Database.writing = timed_writing
    for command in commands:
        started = time.perf_counter()
        site.run(*command)
    Database.writing = writing
    return time.perf_counter() - started, held


def spread(ms):
    return "median {:.1f}, 99% {:.1f}, longest {:.1f} ms".format(*np.percentile(ms, [50, 99, 100]))


def jobs(site):
    write_minutiae(site.home / "records", 20_000)
    return {
        "import": [("gallery", "import", "g", site.home / "records")],
        "keys rotate": [("keys", "rotate")],
        "backup": [("keys", "export", site.home / "recovery"), ("backup", site.home / "backup")],
    }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    options, record = parser.parse_args(), minutiae_of(1, 1)
    with site_with_gallery(options) as site:
        add_strangers(site, options, range(options.size))
        with site.served() as api, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:

            def verify():
                return timed_ms(lambda: api.verify("ada", record=record))

            print(f"idle: verify {spread([verify() for _ in range(1000)])}")
            for name, commands in jobs(site).items():
                job, times = other.submit(run_and_time_locks, site, commands), []
                while not job.done():
                    times.append(verify())
                seconds, held = job.result()
                print(f"{name}, {seconds:.1f} s: verify {spread(times)}; write lock {spread(held)}")
