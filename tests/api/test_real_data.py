"""The main job on public research sets, over REST and at default thresholds. `-s` prints the figures."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from support.client import ok, subject_path


def by_identity(paths, identity):
    files = defaultdict(list)
    for path in sorted(paths):
        files[identity(path)].append(path.read_bytes())
    return files


def finger_of(path):
    return path.stem.rpartition("_")[0]


def identified(site, field, files, enrolled, **settings):
    """The share of the enrolled people's other samples that name them, and how many name a wrong one."""
    members = list(files)[:enrolled]
    with site.served() as api:
        api.gallery(**settings)
        for name in members:
            ok(api.enrol(name, **{field: files[name][0]}))
    probes = [(name, data) for name in files for data in files[name][name in members :]]
    with site.served() as api, ThreadPoolExecutor(2) as threads:
        answers = threads.map(lambda probe: api.identify(**{field: probe[1]}).json().get("match"), probes)
        results = [(name, answer) for (name, _), answer in zip(probes, answers, strict=True)]
    mated = [answer == name for name, answer in results if name in members]
    wrong = sum(answer not in (None, name) for name, answer in results)
    print(f"\n{settings or field}: {sum(mated)} of {len(mated)} identified; {wrong} wrong of {len(results)}")
    return sum(mated) / len(mated), wrong


@pytest.fixture
def real_site(sqlite_site, shared):
    sqlite_site.environment["BIOKEEP_MODELS"] = str(shared / "models")
    return sqlite_site


@pytest.mark.parametrize(("engine", "least"), [("sface", 0.97), ("builtin", 0.85)])
def test_orl_faces(real_site, shared, engine, least):
    files = by_identity((shared / "faces/orl").glob("*/*.png"), lambda path: path.parent.name)
    share, wrong = identified(real_site, "face", files, 30, face_engine=engine)
    assert share >= least
    assert wrong == 0


def test_crossmatch_fingers(real_site, shared):
    files = by_identity((shared / "fingers/neuro_crossmatch").glob("*.png"), finger_of)
    share, wrong = identified(real_site, "finger", files, 40)
    assert share >= 0.95
    assert wrong == 0


def test_nbis_templates_verify_against_pictures(real_site, shared):
    pictures = by_identity((shared / "fingers/neuro_crossmatch").glob("*_[12].png"), finger_of)
    templates = by_identity((shared / "fingers/templates/neuro_crossmatch").glob("*_1.*"), finger_of)
    with real_site.api() as api:
        api.gallery(face_engine="builtin")
        for name, (record,) in templates.items():
            ok(api.enrol(name, record=record))
        names = list(templates)
        genuine = [ok(api.verify(name, finger=pictures[name][1]))["match"] for name in names]
        impostors = [ok(api.verify(a, finger=pictures[b][1]))["match"] for a, b in pairwise(names)]
    print(f"\nNBIS templates: {sum(genuine)} of {len(genuine)} verify; {sum(impostors)} impostors do")
    assert sum(genuine) >= 0.95 * len(genuine)
    assert not any(impostors)


@pytest.mark.parametrize("edition", ["2005", "2011"])
def test_exported_records_match_in_a_second_gallery(real_site, shared, edition):
    faces = sorted((shared / "faces/orl/s01").glob("*.png"))
    fingers = sorted((shared / "fingers/neuro_crossmatch").glob("012-3_*.png"))
    with real_site.served() as api:
        api.gallery()
        ok(api.enrol("ada", face=faces[0].read_bytes(), finger=fingers[0].read_bytes()))
        for part, field, probe in (
            ("2", "finger", fingers[1]),
            ("4", "finger", fingers[1]),
            ("5", "face", faces[2]),
        ):
            record = api.get(f"{subject_path('ada')}/export", params={"format": f"iso19794-{part}:{edition}"})
            api.gallery(part)
            ok(api.enrol("ada", part, record=record.content))
            assert api.who(part, **{field: probe.read_bytes()}) == "ada"
