import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from biokeep import engine as engines
from biokeep.engine import EngineUnavailableError, Modality, Sample, classical
from biokeep.engine.classical import chip, methods
from biokeep.engine.classical.basis import Basis
from biokeep.engine.face.finder import find_one
from biokeep.engine.face.photo import Photo
from biokeep.gallery import bases
from support.client import ok, problem
from support.samples import photo


@pytest.fixture(autouse=True)
def _own_engines(sqlite_site, monkeypatch):
    monkeypatch.setenv("BIOKEEP_HOME", str(sqlite_site.home))
    monkeypatch.setattr(
        engines, "_loaded", {k: v for k, v in engines._loaded.items() if k not in classical.NAMES}
    )


def head(picture):
    seen = Photo(picture)
    return chip.head(seen, find_one(methods.detector(), seen, None).landmarks)


@pytest.fixture(scope="module")
def heads():
    """Six takes of each of two people: tilted, resized and relit."""

    def take(name, number):
        image = Image.open(io.BytesIO(photo(name))).convert("RGB").rotate(3 * number - 8, Image.BILINEAR)
        image = ImageEnhance.Brightness(image.reduce(1 + number % 2)).enhance(0.7 + 0.06 * number)
        return head(np.asarray(image))

    return [take(name, number) for name in ("collins", "hopper") for number in range(6)]


@pytest.fixture
def people(shared, tmp_path):
    for path in sorted((shared / "faces/orl").glob("*/0[1-4].png"))[: 26 * 4]:
        (tmp_path / "people" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, tmp_path / "people" / path.parent.name / path.name)
    return tmp_path / "people"


def rank_one(name, heads, people, enrolled):
    rows = np.array([methods.FEATURES[name](*each) for each in heads])
    if name in classical.LEARNERS:
        basis = Basis.loads(methods.learn(name, rows[enrolled], people[enrolled]).dumps())
        rows = np.array([basis.project(row) for row in rows])
    return np.mean(people[enrolled][(rows[~enrolled] @ rows[enrolled].T).argmax(axis=1)] == people[~enrolled])


@pytest.mark.parametrize("name", classical.NAMES)
def test_each_method_tells_two_people_apart(name, heads):
    assert rank_one(name, heads, np.repeat(["a", "b"], 6), np.arange(12) % 6 < 4) == 1


def test_rank_one_on_orl(shared):
    paths = sorted((shared / "faces/orl").glob("*/*.png"))
    heads = [head(Sample(Modality.FACE, path.read_bytes())) for path in paths]
    people, enrolled = np.array([path.parent.name for path in paths]), np.arange(400) % 10 < 5
    for name, least in {"eigenfaces": 0.88, "lbp": 0.93, "regions": 0.9, "geometric": 0.7}.items():
        assert rank_one(name, heads, people, enrolled) >= least, name


def test_a_basis_keeps_mahalanobis_distances():
    rng = np.random.default_rng(1)
    people = np.repeat(np.arange(100), 20)
    # The first measurement varies ten times as much within a person, so it counts a tenth.
    rows = (rng.normal(size=(100, 2))[people] * 30 + rng.normal(size=(2000, 2)) * [10, 1]).astype(np.float32)
    basis = methods.learn("geometric", rows, people)
    centre, wide, narrow = (
        basis.project(basis.mean + np.float32(step)) for step in ([0, 0], [10, 0], [0, 1])
    )
    assert np.linalg.norm(wide - centre) == pytest.approx(np.linalg.norm(narrow - centre), rel=0.1)


@pytest.mark.parametrize("name", ["eigenfaces", "lbp"])
def test_a_gallery_needs_a_calibration_on_the_users_data(name, sqlite_site, people, shared):
    trial = sqlite_site.json("evaluate", people, "--engine", name)
    assert trial["eer"] < 0.25
    assert trial["calibration_file"] is None
    assert not (sqlite_site.home / "data").exists()
    with sqlite_site.api() as api:
        refused = api.post("/v1/galleries", json={"name": "g", "face_engine": name})
        assert problem(refused) == (422, "engine_uncalibrated")
        assert "--calibrate" in refused.text

    kept = sqlite_site.json("evaluate", people, "--engine", name, "--calibrate")
    assert kept["people"] == (13 if name == "eigenfaces" else 26)
    classical.unseal = None
    with sqlite_site.api() as api:
        api.gallery(face_engine=name, verify_fmr=0.01)
        first, second, stranger = (
            (shared / f"faces/orl/{each}.png").read_bytes() for each in ("s34/01", "s34/02", "s31/01")
        )
        ok(api.enrol("ada", face=first))
        assert ok(api.verify("ada", face=second))["match"]
        assert not ok(api.verify("ada", face=stranger))["match"]
        assert ok(api.identify(face=second))["candidates"][0]["subject"] == "ada"


def test_a_basis_opens_only_in_its_own_installation(sqlite_site, make_site, heads):
    basis = methods.learn("eigenfaces", [methods.FEATURES["eigenfaces"](*each) for each in heads], "ab" * 6)
    with sqlite_site.service() as service:
        bases.keep(service.store, "eigenfaces", basis.dumps())
        assert np.array_equal(methods.kept_basis("eigenfaces").axes, basis.axes)
    assert basis.dumps()[200:216] not in classical.basis_file("eigenfaces").read_bytes()
    with make_site("other").service(), pytest.raises(EngineUnavailableError, match="another installation"):
        classical.create("eigenfaces")


def test_too_few_people_leave_nothing_behind(sqlite_site, tmp_path):
    for name in ("collins", "hopper"):
        (tmp_path / f"{name}_1.png").write_bytes(photo(name))
    result = sqlite_site.run("evaluate", tmp_path, "--engine", "eigenfaces", "--calibrate", fails=True)
    assert "20 or more" in result.stderr
    assert not classical.basis_file("eigenfaces").parent.exists()
