"""Times each feature through the library, the command line and REST, into docs/performance.md."""

import io
import itertools
import re
import statistics
import subprocess
import time
import zipfile
from collections import deque
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from face_peers import OpenCv
from finger_data import nbis_extractor
from gallery_bulk import write_minutiae
from PIL import Image, ImageFilter, ImageOps
from records_speed import PLAIN, minutiae_file
from service_setup import add_strangers, arguments, site_with_gallery

import biorecords
from biokeep import engine as engines
from biokeep.gallery import enrolment, erasing, export, matching, people
from biokeep.gallery.bulk import archives, exporting, planning
from biokeep.gallery.bulk.dedup import Dedup
from biokeep.gallery.bulk.importing import Import
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.values import Paging
from biorecords import pictures
from support.client import ok, subject_path
from support.samples import minutiae_of, photo, print_of

PAGE = Path(__file__).parents[1] / "docs/performance.md"
HEADER = "| feature | input | library | CLI | REST | peer |\n|---|---|--:|--:|--:|---|\n"
BUDGET_S, MOST_RUNS = 0.6, 41


def duration(call):
    """The median wall time of as many runs as fit the budget. A quick call's first run does not count."""
    times = []
    while sum(times) < BUDGET_S and len(times) < MOST_RUNS:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    seconds = statistics.median(times[1:] or times)
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.2g}'):g} {unit}"


def row(feature, given, library=None, cli=None, rest=None, **peers):
    cells = [duration(call) if call else "" for call in (library, cli, rest)]
    peer = ", ".join(f"{name} {duration(call)}" for name, call in peers.items())
    print(line := f"| {' | '.join([feature, given, *cells, peer])} |", flush=True)
    return line


@dataclass
class Interfaces:
    site: object
    api: object
    service: object

    def cli(self, *command):
        with self.site.spawn(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            errors = process.stderr.read()
        assert process.returncode == 0, errors

    def form(self, path, **fields):
        return lambda: self.api.form(f"/v1/{path}", **fields).raise_for_status()

    def job(self, path, **fields):
        job = ok(self.api.form(f"/v1/galleries/{path}", **fields))
        while (job := ok(self.api.get(f"/v1/jobs/{job['id']}")))["state"] == "running":
            time.sleep(0.02)
        assert job["state"] == "done"


def record_rows(use, given, data, target):
    (path := use.site.home / "record").write_bytes(data)
    out, record = ("-o", use.site.home / "out", "--force"), biorecords.loads(data)
    peers = {"construct": lambda: PLAIN.parse(data)} if data.startswith(b"FMR") else {}
    tools = {
        "inspect": (lambda: biorecords.loads(data), (), {}),
        "validate": (lambda: biorecords.validate(data), (), {}),
        "convert": (
            lambda: biorecords.dumps(biorecords.convert(record, target)),
            ("--to", target, *out),
            {"to": target},
        ),
        "render": (lambda: biorecords.render(record), out, {}),
    }
    for name, (library, flags, fields) in tools.items():
        cli = partial(use.cli, "record", name, path, *flags)
        yield row(
            f"record {name}", given, library, cli, use.form(f"records/{name}", record=data, **fields), **peers
        )
        peers = {}


def picture_rows(use, options):
    """The library makes a template; REST also verifies it."""
    portrait = Image.open(io.BytesIO(photo("collins"))).crop((100, 0, 350, 250))
    frame = portrait.resize((1920, 1080)).filter(ImageFilter.BoxBlur(200))
    frame.paste(portrait.resize((800, 800)), (500, 200))
    faces, opencv, nbis = engines.load(options.engine), OpenCv(), nbis_extractor()
    for picture in (portrait, frame):
        data = pictures.encode(np.array(picture), pictures.PictureCodec.JPEG)
        rest = use.form("galleries/g/verify", subject="ada", face=data)
        given = "{}x{}".format(*picture.size)
        yield row(
            "face to template",
            given,
            partial(faces.extract, data),
            None,
            rest,
            OpenCV=partial(opencv.extract, data),
        )
    small = Image.open(io.BytesIO(print_of(1, 1)))
    for picture in (small, ImageOps.expand(small, (240, 175), 255)):
        data = pictures.encode(np.array(picture), pictures.PictureCodec.PNG)
        library, rest = (
            partial(engines.load("finger").extract, data),
            use.form("galleries/g/verify", subject="ada", finger=data),
        )
        yield row(
            "finger to template",
            "{}x{}".format(*picture.size),
            library,
            None,
            rest,
            NBIS=partial(nbis.extract_minutiae, data),
        )


def subject_rows(use, options, size):
    given, record, face = f"{size:,} subjects", minutiae_of(1, 1), photo("collins")
    context, added, erased = (use.service, COMMAND_LINE, "g"), itertools.count(), itertools.count()
    probe, flat = engines.load(options.engine).extract(face), faiss.IndexFlatIP(128)
    flat.add(np.random.default_rng(0).random((size, 128), np.float32))
    index = use.service.indexes.current(use.service.gallery(COMMAND_LINE, "g"), "face")
    verify = matching.VerifyRequest(subject="ada", record=record)
    yield row(
        "verify minutiae",
        given,
        partial(matching.verify, *context, verify),
        None,
        use.form("galleries/g/verify", subject="ada", record=record),
    )
    yield row(
        "face index search",
        given,
        partial(index.search, probe, 10),
        faiss=partial(flat.search, np.float32([probe.vector]), 10),
    )
    identify = matching.IdentifyRequest(face=face)
    yield row(
        "identify a face",
        given,
        partial(matching.identify, *context, identify),
        None,
        use.form("galleries/g/identify", face=face),
    )
    yield row(
        "enrol minutiae",
        given,
        lambda: enrolment.enrol(
            *context, enrolment.EnrolRequest(subject=f"new{size}-{next(added)}", record=record)
        ),
        None,
        lambda: ok(use.api.enrol(f"new{size}-{next(added)}", record=record)),
    )
    yield row(
        "list 100",
        given,
        partial(people.page, *context, Paging()),
        None,
        lambda: ok(use.api.get("/v1/galleries/g/subjects")),
    )
    request = export.ExportRequest(format="iso19794-5:2011")
    rest = partial(use.api.get, f"{subject_path('ada')}/export?format={request.format}")
    yield row("export a face", given, partial(export.record, *context, "ada", request), None, rest)
    yield row(
        "erase",
        given,
        lambda: erasing.erase_subject(*context, f"s{size - 1 - next(erased)}"),
        None,
        lambda: ok(use.api.delete(subject_path(f"s{size - 1 - next(erased)}"))),
    )
    yield row(
        "dedup",
        given,
        lambda: deque(Dedup(*context).run(), 0),
        partial(use.cli, "gallery", "dedup", "g"),
        partial(use.job, "g/dedup"),
    )
    yield row("keys rotate", given, cli=partial(use.cli, "keys", "rotate"))
    use.cli("keys", "export", use.site.home / f"recovery{size}")
    yield row("backup", given, cli=partial(use.cli, "backup", use.site.home / "backup"))


def transfer_rows(use, count):
    write_minutiae(folder := use.site.home / f"records{count}", count)
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        for path in folder.iterdir():
            file.write(path, path.name)
    numbers, given = itertools.count(), f"{count:,} minutiae records"

    def fresh():
        return use.api.gallery(f"in{count}-{next(numbers)}", duplicates="allow")["name"]

    def import_here():
        files, options = archives.of_folder(folder), planning.ImportOptions()
        deque(
            Import(
                use.service, COMMAND_LINE, fresh(), files, planning.make_plan(files, None, options), options
            ).run(),
            0,
        )

    yield row(
        "import",
        given,
        import_here,
        lambda: use.cli("gallery", "import", fresh(), folder),
        lambda: use.job(f"{fresh()}/import", archive=archive.getvalue()),
    )
    name, record = f"in{count}-0", minutiae_of(1, 1)
    yield row(
        "bulk export",
        given,
        lambda: deque(exporting.zipped(exporting.Export(use.service, COMMAND_LINE, name).members()), 0),
        lambda: use.cli("gallery", "export", name, use.site.home / f"out{count}-{next(numbers)}.zip"),
        lambda: use.api.post(f"/v1/galleries/{name}/export").raise_for_status(),
    )
    identify = partial(
        matching.identify, use.service, COMMAND_LINE, name, matching.IdentifyRequest(record=record)
    )
    identify(), use.api.identify(name, record=record)
    yield row(
        "identify minutiae", given, identify, None, use.form(f"galleries/{name}/identify", record=record)
    )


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
        for count in (100, options.large // 10):
            yield from transfer_rows(use, count)
        for before, size in itertools.pairwise([0, 1000, options.large]):
            add_strangers(site, options, range(before, size))
            yield from subject_rows(use, options, size)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--large", type=int, default=100_000)
    table = HEADER + "".join(f"{line}\n" for line in rows(parser.parse_args()))
    PAGE.write_text(re.sub(r"\| feature \|.*\n(\|.*\n)*", lambda _: table, PAGE.read_text("utf-8")), "utf-8")
