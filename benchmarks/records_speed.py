"""CPU time to read records: minutiae beside plain construct, images by size, and the command."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import construct as c
import numpy as np

import biorecords
from biorecords import pictures

ROUNDS = 15
IMAGE_FORMATS = ("iso19794-4:2005", "iso19794-4:2011", "iso39794-4", "icao-dg3", "piv-cbeff", "ansi-nist-itl")

# ISO/IEC 19794-2:2005 as one would first declare it, with a construct for each field.
PLAIN = c.Struct(
    "magic" / c.Const(b"FMR\0"),
    "version" / c.Const(b" 20\0"),
    "length" / c.Int32ub,
    "device" / c.BitStruct("compliance" / c.Nibble, "type" / c.BitsInteger(12)),
    *(name / c.Int16ub for name in ("width", "height", "x_resolution", "y_resolution")),
    "count" / c.Int8ub,
    c.Padding(1),
    "views"
    / c.Struct(
        "position" / c.Int8ub,
        "kind" / c.BitStruct("view" / c.Nibble, "impression" / c.Nibble),
        "quality" / c.Int8ub,
        "minutiae"
        / c.PrefixedArray(
            c.Int8ub,
            c.BitStruct(
                "type" / c.BitsInteger(2),
                "x" / c.BitsInteger(14),
                c.Padding(2),
                "y" / c.BitsInteger(14),
                "angle" / c.Octet,
                "quality" / c.Octet,
            ),
        ),
        "extended" / c.Prefixed(c.Int16ub, c.GreedyBytes),
    )[c.this.count],
)


def race(runners):
    """The median microseconds of each, taking turns."""
    times = {name: [] for name in runners}
    for _ in range(ROUNDS + 1):
        for name, run in runners.items():
            count, start = 0, time.thread_time()
            while (spent := time.thread_time() - start) < 0.01:
                for _ in range(5):
                    run()
                count += 5
            times[name].append(spent / count * 1e6)
    return {name: statistics.median(values[1:]) for name, values in times.items()}


def minutiae_file(count, format):
    x, y, angle = np.random.default_rng(count).integers(0, 360, (3, count))
    found = biorecords.Minutiae.from_arrays(x, y, angle, 1, 60)
    return biorecords.dumps(biorecords.minutiae_record(found, 400, 400, quality=60, format=format))


def every_column(data):
    found = biorecords.loads(data).representations[0].minutiae
    return found.x, found.y, found.angle_degrees, found.kind, found.quality


def minutiae():
    print("minutiae  plain construct   loads          loads and every column")
    for count in (10, 40, 255):
        data = minutiae_file(count, "iso19794-2:2005")
        assert [m.x for m in PLAIN.parse(data).views[0].minutiae] == every_column(data)[0].tolist()
        runners = (PLAIN.parse, biorecords.loads, every_column)
        plain, *ours = race({run: partial(run, data) for run in runners}).values()
        print(f"{count:8}  {plain:8.0f} us    ", *(f"{us:6.1f} us {plain / us:4.0f}x" for us in ours))
    print("\n40 minutiae, us     loads   dumps  validate  convert")
    for format in ("iso19794-2:2005", "iso19794-2:2011", "ansi378:2004", "ansi378:2009"):
        data = minutiae_file(40, format)
        record = biorecords.loads(data)
        runners = {
            "loads": partial(biorecords.loads, data),
            "dumps": partial(biorecords.dumps, record),
            "validate": partial(biorecords.validate, data),
            "convert": partial(biorecords.convert, record, "iso19794-2:2011"),
        }
        print(f"{format:16}", *(f"{us:8.1f}" for us in race(runners).values()))


def images():
    print("\nformat           picture, bytes  loads, us  one copy, us  peak memory / picture")
    for format in IMAGE_FORMATS:
        for side in (100, 1000, 4000):
            noise = np.random.default_rng(side).integers(0, 256, (side, side), np.uint8)
            picture = pictures.encode(noise, pictures.PictureCodec.PNG)
            data = biorecords.dumps(biorecords.finger_image_record(picture, format=format))
            read = partial(lambda data: biorecords.loads(data).representations, data)
            ours, copy = race({"loads": read, "copy": partial(lambda data: data[1:], data)}).values()
            tracemalloc.start()
            read()
            peak = tracemalloc.get_traced_memory()[1] / len(picture)
            tracemalloc.stop()
            print(f"{format:16} {len(picture):14,} {ours:10.0f} {copy:13.0f} {peak:14.2f}")


def command():
    print()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "finger.fmr")
        path.write_bytes(minutiae_file(40, "iso19794-2:2005"))
        cpu, wall = [], []
        for _ in range(ROUNDS):
            before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "biokeep", "record", "inspect", path], check=True, capture_output=True
            )
            wall.append(time.perf_counter() - start)
            cpu.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    print(f"biokeep record inspect: {statistics.median(cpu):.2f} s CPU, {statistics.median(wall):.2f} s wall")


if __name__ == "__main__":
    minutiae()
    images()
    command()
