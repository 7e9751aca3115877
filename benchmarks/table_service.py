"""The table's rows for galleries, doors and the store."""

import io
import itertools
import shutil
import zipfile
from collections import deque
from dataclasses import replace
from functools import partial

import faiss
import numpy as np
from gallery_bulk import write_minutiae
from PIL import Image
from service_setup import as_jpeg
from table_timing import row

from access.doorway import Doorway, unseen
from biokeep import engine as engines
from biokeep.access import decisions
from biokeep.gallery import enrolment, erasing, export, matching, people
from biokeep.gallery.bulk import archives, exporting, planning
from biokeep.gallery.bulk.dedup import Dedup
from biokeep.gallery.bulk.importing import Import
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.values import Paging
from biokeep.store import audit
from support.abis import Abis, b64
from support.client import ok, subject_path
from support.samples import minutiae_of, photo
from support.site import Site


def matching_rows(use, options, size):
    given, record = f"{size:,} subjects", minutiae_of(1, 1)
    face = as_jpeg(Image.open(io.BytesIO(photo("collins"))))
    context = use.service, COMMAND_LINE, "g"
    probe, flat = engines.load(options.engine).extract(face), faiss.IndexFlatIP(128)
    flat.add(np.random.default_rng(0).random((size, 128), np.float32))
    index = use.service.indexes.current(use.service.gallery(COMMAND_LINE, "g"), "face")
    peer = partial(flat.search, np.float32([probe.vector]), 10)
    yield row("face index search", given, partial(index.search, probe, 10), faiss=peer)

    library = partial(matching.verify, *context, matching.VerifyRequest(subject="ada", record=record))
    rest = use.form("galleries/g/verify", subject="ada", record=record)
    yield row("verify minutiae", given, library, None, rest)
    library = partial(matching.identify, *context, matching.IdentifyRequest(face=face))
    yield row("identify a face", given, library, None, use.form("galleries/g/identify", face=face))
    item = {"biometricType": "FACE", "image": b64(face)}
    yield row("identify a face, by OSIA", given, rest=lambda: ok(Abis(use.api).identify(item)))

    def decide():
        request = decisions.DecideRequest(face=unseen(face))
        assert decisions.decide(use.service, COMMAND_LINE, "front", request).granted

    def ask():
        assert Doorway(use.api).reason(face=unseen(face)) == "granted"

    yield row("decide on a face", given, decide, None, ask)


def subject_rows(use, size):
    given, record, context = f"{size:,} subjects", minutiae_of(2), (use.service, COMMAND_LINE, "g")
    added, erased, names = itertools.count(), itertools.count(), []

    def new_name():
        names.append(f"new{next(added)}")
        return names[-1]

    yield row(
        "enrol minutiae",
        given,
        lambda: enrolment.enrol(*context, enrolment.EnrolRequest(subject=new_name(), record=record)),
        None,
        lambda: ok(use.api.enrol(new_name(), record=record)),
    )
    for name in names:
        erasing.erase_subject(*context, name)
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


def store_rows(use, size):
    given, backup, numbers = f"{size:,} subjects", use.site.home / "backup", itertools.count()
    yield row(
        "audit verify",
        f"{audit.verify(use.service.store).entries:,} entries",
        partial(audit.verify, use.service.store),
        partial(use.cli, "audit", "verify"),
        lambda: ok(use.api.get("/v1/audit/verify")),
    )
    yield row("db check --data", given, cli=partial(use.cli, "db", "check", "--data"))
    yield row("keys rotate", given, cli=partial(use.cli, "keys", "rotate"))
    use.cli("keys", "export", use.site.home / f"recovery{size}")
    yield row("backup", given, cli=partial(use.cli, "backup", backup))

    def restore():
        elsewhere = Site(use.site.home / f"restored{size}-{next(numbers)}")
        shutil.copytree(use.site.home / "keys", elsewhere.home / "keys")
        replace(use, site=elsewhere).cli("restore", backup)

    yield row("restore", given, cli=restore)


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
