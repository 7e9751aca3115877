"""Import, export and dedup through the command line, timed from start to exit."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from service_setup import add_strangers, arguments, engine_rate, site_with_gallery

import biorecords


def command_seconds(site, *command):
    started = time.perf_counter()
    with site.spawn("gallery", *command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        print("   ", process.stdout.read().splitlines()[-1])
    return time.perf_counter() - started


def write_minutiae(folder, count):
    """Records of 40 random minutiae, each of its own subject."""
    chance = np.random.default_rng(0)
    folder.mkdir()
    for number in range(count):
        columns = [chance.integers(0, top, 40) for top in (300, 400, 360)] + [chance.integers(1, 3, 40)]
        minutiae = biorecords.Minutiae.from_arrays(*columns, chance.integers(40, 100, 40))
        record = biorecords.minutiae_record(minutiae, width=300, height=400, format="iso19794-2:2005")
        (folder / f"new{number}.fmr").write_bytes(biorecords.dumps(record))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument(
        "--pictures", type=Path, default=Path("../shared/faces/lfw"), help="a folder per person"
    )
    options = parser.parse_args()
    with site_with_gallery(options) as site, tempfile.TemporaryDirectory() as scratch:
        write_minutiae(records := Path(scratch, "records"), options.size)
        seconds = command_seconds(site, "import", "records", records, "--duplicates", "allow")
        print(f"import of minutiae: {options.size / seconds:.0f} a second")
        seconds = command_seconds(site, "export", "records", Path(scratch, "export.zip"))
        print(f"export of minutiae: {options.size / seconds:.0f} a second")

        paths = sorted(options.pictures.glob("*/*.*"))
        flags = ("--face-choice", "center", "--duplicates", "allow", "--add")
        rate = len(paths) / command_seconds(site, "import", "g", options.pictures, *flags)
        own = engine_rate(options.engine, [path.read_bytes() for path in paths])
        print(f"import of pictures: {rate:.0f} a second, {rate / own:.0%} of the engine's {own:.0f}")
    with site_with_gallery(options) as site:
        add_strangers(site, options, range(options.size))
        print(f"dedup of {options.size:,} faces: {command_seconds(site, 'dedup', 'g'):.1f} s")
