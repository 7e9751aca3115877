"""Times each feature through the library, the command line and REST, into docs/performance.md."""

import compileall
import itertools
import re
from pathlib import Path

import faiss
import numpy as np
from records_speed import minutiae_file
from service_setup import add_strangers, arguments, site_with_gallery
from table_samples import detection_rows, evaluation_row, picture_rows, record_rows, video_row
from table_service import matching_rows, store_rows, subject_rows, transfer_rows
from table_timing import Interfaces

import biokeep
import biorecords
from access.doorway import Doorway
from biorecords import pictures
from support.client import ok

PAGE = Path(__file__).parents[1] / "docs/performance.md"
HEADER = "| feature | input | library | CLI | REST | peer |\n|---|---|--:|--:|--:|---|\n"


def rows(options):
    faiss.omp_set_num_threads(1)
    noise = np.random.default_rng(0).integers(0, 256, (1500, 1600), np.uint8)
    image = biorecords.dumps(
        biorecords.finger_image_record(pictures.encode(noise, pictures.PictureCodec.PNG))
    )
    with site_with_gallery(options) as site, site.served() as api, site.service() as service:
        use = Interfaces(site, api, service)
        yield from record_rows(use, "40 minutiae", minutiae_file(40, "iso19794-2:2005"), "ansi378:2004")
        yield from record_rows(use, "2.4 MB finger image", image, "iso39794-4")
        yield from picture_rows(use, options)
        yield from detection_rows(use)
        Doorway(api).put("ada", cards=["118:1603"], groups=["staff"])
        ok(api.post("/v1/doors", json={"name": "front", "gallery": "g", "rules": [{"group": "staff"}]}))
        yield from (video_row(use, options, seconds) for seconds in (3, 20))
        yield from (evaluation_row(use, count) for count in (16, 400))
        for before, size in itertools.pairwise([0, 1000, options.large]):
            add_strangers(site, options, range(before, size))
            yield from matching_rows(use, options, size)
            yield from subject_rows(use, size)
            yield from store_rows(use, size)
        # Last, since the store's commands would work on these galleries too.
        for count in (100, options.large // 10):
            yield from transfer_rows(use, count)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--large", type=int, default=100_000)
    # An installed wheel comes compiled, and a checkout may not.
    for package in (biokeep, biorecords):
        compileall.compile_dir(package.__path__[0], quiet=1)
    table = HEADER + "".join(f"{line}\n" for line in rows(parser.parse_args()))
    PAGE.write_text(re.sub(r"\| feature \|.*\n(\|.*\n)*", lambda _: table, PAGE.read_text("utf-8")), "utf-8")
