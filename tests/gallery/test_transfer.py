import io
import time
import zipfile

import pytest

import biorecords
from biokeep.gallery.bulk import importing, sheets
from support.client import ok, problem, subject_path
from support.samples import minutiae_of, photo, print_of
from support.site import PASSPHRASE

CONSENT = {"purpose": "entry", "legal_basis": "consent", "date": "2024-05-01"}


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content)
        return tmp_path / "in"

    return write


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def finished(api, job):
    while (job := ok(api.get(f"/v1/jobs/{job['id']}")))["state"] == "running":
        time.sleep(0.02)
    return job


def failures(report):
    return {each["item"]: each["code"] for each in report["failures"]}


def test_an_import_reports_each_failure_goes_on_and_resumes(api, site, folder):
    files = {"ada/portrait.png": photo("collins"), "ada/left": print_of(1), "bob/a.iso": minutiae_of(2)}
    files |= {
        "bob/cut.png": print_of(3)[:400],
        "eve/a.iso": minutiae_of(2, 1),
        "notes.txt": b"x",
        "ada/._left": b"x",
    }
    report = site.json("gallery", "import", "g", folder(files), fails=True)
    assert failures(report) == {"bob/cut.png": "damaged_picture", "eve/a.iso": "duplicate"}
    assert report["failures"][1]["duplicates"] == ["bob"]
    assert (report["subjects"], report["samples"], report["ignored"]) == (2, 3, 1)
    assert (api.who(face=photo("collins"), finger=print_of(1, 1)), api.names()) == ("ada", ["ada", "bob"])
    again = site.json(
        "gallery", "import", "g", folder({"bob/cut.png": print_of(2, 2)}), "--duplicates", "flag"
    )
    assert (again["skipped"], again["samples"]) == (3, 2)
    assert len(ok(api.get("/v1/galleries/g/duplicates"))["duplicates"]) == 1


@pytest.mark.parametrize(
    ("seeds", "names", "failed"),
    [
        ({"ada_1": (1, 0), "ada_2": (1, 1), "bob_1": (2, 0)}, ["ada", "bob"], {}),
        ({"staff_1": (1, 0), "staff_2": (2, 0)}, ["staff_1", "staff_2"], {}),
        ({"hr_1": (1, 0), "hr_2": (2, 0), "it_1": (3, 0)}, ["hr", "it"], {"hr_2.fmr": "subject_mismatch"}),
    ],
)
def test_file_names_never_join_strangers(sqlite_api, sqlite_site, folder, seeds, names, failed):
    source = folder({f"{name}.fmr": minutiae_of(*seed) for name, seed in seeds.items()})
    assert failures(sqlite_site.json("gallery", "import", "g", source, fails=bool(failed))) == failed
    assert sqlite_api.names() == names


def test_worker_processes_import_the_same(sqlite_api, sqlite_site, folder, monkeypatch):
    monkeypatch.setattr(importing, "_PROCESSES_FROM_FILES", 1)
    source = folder({"ada.fmr": minutiae_of(1), "bad.fmr": b"FMR\0"})
    assert list(failures(sqlite_site.json("gallery", "import", "g", source, fails=True))) == ["bad.fmr"]
    assert sqlite_api.who(finger=print_of(1, 1)) == "ada"


@pytest.mark.parametrize(
    "saved",
    [
        'ID,File,Name\n007,a.fmr,"Zoë, Q"\n'.encode(),
        "sep=;\r\nStaff list;;;\r\n;;;\r\n ID ;File;Name;\r\n007; a.fmr ;Zoë, Q;\r\n;;;\r\n".encode(
            "utf-8-sig"
        ),
        "ID;File;Name\r\n007;a.fmr;Zoë, Q\r\n".encode("cp1252"),
        "ID\tFile\tName\r\n007\ta.fmr\tZoë, Q\r\n".encode("utf-16"),
    ],
    ids=["clean", "semicolons-and-title", "windows-1252", "unicode-text"],
)
def test_a_sheet_reads_the_same_however_it_was_saved(saved):
    assert [(row.subject, row.file, row.cells) for row in sheets.read(saved)] == [
        ("007", "a.fmr", {"Name": "Zoë, Q"})
    ]


def test_a_sheet_gives_ids_options_and_access(api, site, folder):
    sheet = [
        "subject,file,position,Desk,groups,card,valid until",
        r"a/b,C:\scans\1.fmr,right index,=1+1,staff; lab,118:1603,31.01.2099",
        "a/b,2.FMR,7,,,,",
        "cyd,3.fmr,,,,118:1603,",
        "dee,4.fmr,,,,,01/02/2030",
        "eve,missing.fmr,,,,,",
    ]
    files = {f"{seed}.fmr": minutiae_of(seed) for seed in range(1, 6)} | {
        "people.csv": "\n".join(sheet).encode()
    }
    report = site.json("gallery", "import", "g", folder(files), fails=True)
    assert failures(report) == {"3.fmr": "card_taken", "line 5": "bad_date", "line 6": "file_missing"}
    imported = ok(api.get(subject_path("a/b")))
    assert imported["valid_until"].startswith("2099-01-31")
    assert [each["position"] for each in imported["templates"]] == [2, 7]
    assert (imported["attributes"], imported["groups"], api.names()) == (
        {"Desk": "=1+1"},
        ["staff", "lab"],
        ["a/b"],
    )


def fill_with_every_kind_of_subject(api):
    ok(api.patch("/v1/galleries/g", json={"self_update": "plain", "verify_fmr": 1e-5}))
    ok(api.enrol("ada/1", face=photo("collins"), finger=print_of(1), position=2, attributes='{"desk": [7]}'))
    ok(api.verify("ada/1", finger=print_of(1, 1)))
    api.service.settle()
    encounter = ok(
        api.put(subject_path("ada/1"), json={"consent": CONSENT, "cards": ["1:2"], "groups": ["lab"]})
    )
    ok(api.enrol("ada/1", record=minutiae_of(2), add=True))
    ok(
        api.put(
            f"{subject_path('ada/1')}/encounters/{encounter['templates'][0]['encounter']}",
            json={"active": False},
        )
    )
    ok(api.patch("/v1/galleries/g", json={"keep_samples": False}))
    ok(api.enrol("bob", face=photo("hopper"), finger=print_of(3)))
    ok(api.put(subject_path("cyd"), json={"suspended": True, "valid_until": "2030-01-01"}))
    ok(api.put(f"{subject_path('cyd')}/hold"))


def contents(api, gallery):
    def lasting(fields):
        return {
            name: value
            for name, value in fields.items()
            if name not in ("id", "encounter", "created_at", "last_used_at", "quality")
        }

    found = [ok(api.get(subject_path(name, gallery))) for name in api.names(gallery)]
    return [lasting(each) | {"templates": list(map(lasting, each["templates"]))} for each in found]


@pytest.mark.parametrize(("name", "options"), [("out", []), ("out.zip", ["--encrypt"])])
def test_an_export_is_restored_whole(api, site, tmp_path, name, options):
    fill_with_every_kind_of_subject(api)
    site.environment["BIOKEEP_EXPORT_PASSPHRASE"] = PASSPHRASE
    site.run("gallery", "export", "g", tmp_path / name, *options)
    if options:
        assert b"ada/1" not in (tmp_path / name).read_bytes()
    else:
        records = [path.read_bytes() for path in (tmp_path / name).rglob("*.f??")]
        assert len(records) == 5
        assert not [
            each for record in records for each in biorecords.validate(record) if each.severity == "error"
        ]
    for expected in (6, 0):
        assert site.json("gallery", "import", "copy", tmp_path / name)["samples"] == expected
    assert contents(api, "copy") == contents(api, "g")
    assert ok(api.get("/v1/galleries/copy"))["verify_fmr"] == 1e-5
    assert api.who("copy", face=photo("hopper"), finger=print_of(3, 1)) == "bob"


def test_jobs_move_a_gallery_over_rest(api, site):
    files = {
        "people/ada/1.png": print_of(1),
        "people/ada/2.png": b"not a picture",
        "people/eve/1.png": print_of(1, 1),
    }
    job = finished(
        api, ok(api.form("/v1/galleries/g/import", archive=zipped(files), csv=b"id;team\nada;red\n"))
    )
    assert (job["state"], job["done"], job["total"], job["counts"]["samples"]) == ("done", 2, 2, 1)
    assert failures(job) == {"ada/2.png": "unknown_format", "eve/1.png": "duplicate"}
    exported = api.post("/v1/galleries/g/export", json={"passphrase": PASSPHRASE})
    assert finished(api, {"id": exported.headers["Biokeep-Job"]})["state"] == "done"
    api.gallery("copy", face_engine="builtin")
    restore = {"path": "/v1/galleries/copy/import", "archive": exported.content}
    assert problem(api.form(**restore, passphrase="a guess")) == (422, "wrong_passphrase")
    finished(api, ok(api.form(**restore, passphrase=PASSPHRASE)))
    assert contents(api, "copy") == contents(api, "g")
    ok(api.delete(subject_path("ada")))
    assert "ada" not in api.get(f"/v1/jobs/{job['id']}").text
    ok(api.delete(f"/v1/jobs/{job['id']}"))
    assert [each["kind"] for each in ok(api.get("/v1/jobs"))["jobs"]] == ["import", "export"]


def test_bad_archives_are_refused_before_any_work(sqlite_api):
    def refusal(archive, **fields):
        return problem(sqlite_api.form("/v1/galleries/g/import", archive=archive, **fields))[1]

    good = zipped({"ada.fmr": minutiae_of(1)})
    assert refusal(good[:-30]) == "not_an_archive"
    assert refusal(zipped({"notes.txt": b""})) == "nothing_to_import"
    assert refusal(zipped({f"{number}.bmp": bytes(40 << 20) for number in range(8)})) == "archive_too_large"
    assert refusal(good, csv=b"name,desk\nada,7") == "no_id_column"
    assert refusal(zipped({"biokeep-manifest.jsonl": b"{}"})) == "bad_manifest"
    assert ok(sqlite_api.get("/v1/jobs")) == {"jobs": []}
