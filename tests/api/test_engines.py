"""A gallery and its engines: the fallback, re-extraction, and impostor scores."""

import dataclasses

import numpy as np
import pytest

from biokeep import engine
from biokeep.engine import Modality
from biokeep.gallery import reextraction
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.gallery.housekeeping import Housekeeping
from support.bulk import fill
from support.client import ok, problem, subject_path
from support.samples import minutiae_of, photo, print_of


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    monkeypatch.setattr(reextraction, "_GRACE_S", 0)


def engines_of(api, name):
    return [each["engine"].partition("/")[0] for each in ok(api.get(subject_path(name)))["templates"]]


def test_reextraction_resumes_and_takes_in_later_enrolments(api, site, monkeypatch):
    monkeypatch.setattr(reextraction, "_PAGE", 1)
    ok(api.enrol("ada", finger=print_of(1), face=photo("collins")))
    ok(api.enrol("bob", record=minutiae_of(2)))
    next(reextraction.Reextraction(api.service, COMMAND_LINE, "g", "finger-leader").run())
    assert (api.who(finger=print_of(1, 1)), engines_of(api, "ada")) == ("ada", ["builtin", "finger"])
    ok(api.enrol("cyd", record=minutiae_of(3)))
    assert site.json("gallery", "reextract", "g", "--engine", "finger-leader")["made"] == 2
    assert engines_of(api, "ada") == ["builtin", "finger-leader"]
    assert [api.who(record=minutiae_of(seed, 1)) for seed in (1, 2, 3)] == ["ada", "bob", "cyd"]
    assert site.sql("SELECT count(*) FROM templates") == [(4,)]


def test_reextraction_lists_those_who_could_no_longer_match(api, site):
    ok(api.enrol("ada", record=minutiae_of(1)))
    ok(api.patch("/v1/galleries/g", json={"keep_samples": False}))
    ok(api.enrol("ada", record=minutiae_of(1, 1)))
    ok(api.enrol("bob", record=minutiae_of(2)))
    refusal = site.run("gallery", "reextract", "g", "--engine", "finger-leader", fails=True).stderr
    assert "no kept sample: 'bob'." in refusal
    assert ok(api.get("/v1/galleries/g"))["finger_engine"] == "finger"
    ok(api.delete(subject_path("bob")))
    assert len(site.json("gallery", "reextract", "g", "--engine", "finger-leader")["not_converted"]) == 1
    assert api.who(record=minutiae_of(1, 2)) == "ada"


def test_a_fallback_gallery_says_so_until_it_is_upgraded(sqlite_site, shared):
    site = sqlite_site
    site.environment["BIOKEEP_MODELS"] = str(site.home / "models")
    with site.served() as api:
        assert api.gallery()["face_engine"] == "builtin"
        ok(api.enrol("ada", face=photo("collins")))
        assert "reextract" in api.get("/openapi.json").json()["info"]["description"]
        site.run("models", "install", shared / "models")
        with site.spawn("gallery", "reextract", "g", "--engine", "sface") as upgrade:
            while upgrade.poll() is None:
                assert api.who(face=photo("collins")) == "ada"
        gallery = ok(api.get("/v1/galleries/g"))
        assert (gallery["face_engine"], gallery["notices"]) == ("sface", [])
        ok(api.enrol("ada", finger=print_of(1), add=True))
    site.environment["BIOKEEP_MODELS"] = str(site.home / "gone")
    with site.served() as api:
        assert problem(api.identify(face=photo("collins"))) == (503, "engine_unavailable")
        assert api.who(finger=print_of(1, 1)) == "ada"


def test_a_gallery_of_look_alikes_tightens_and_never_loosens_by_itself(sqlite_api):
    api, faces = sqlite_api, engine.load("builtin")
    model, chance = faces.extract(photo("collins")), np.random.default_rng(1)
    length = np.linalg.norm(model.vector.astype(float))

    def relative(spread):
        vector = model.vector + spread * chance.normal(size=len(model.vector))
        vector = np.rint(vector * length / np.linalg.norm(vector)).astype(model.vector.dtype)
        return dataclasses.replace(model, vector=vector)

    def people(prefix, count, score):
        """Whose pairs typically reach this score."""
        spread = 1e5
        while np.median([faces.compare(relative(spread), relative(spread)) for _ in range(21)]) < score:
            spread *= 0.97
        return [(f"{prefix}{number}", faces.dumps(relative(spread))) for number in range(count)]

    def thresholds():
        Housekeeping(api.service).round()
        return ok(api.get("/v1/galleries/g"))["verify_threshold"]

    fill(api.service, "g", people("stranger", 60, 0), Modality.FACE)
    assert thresholds() == {"face": 4, "finger": 4}
    fill(api.service, "g", people("sibling", 60, 2.5), Modality.FACE)
    tightened = thresholds()
    assert tightened["face"] > 4.5
    assert ok(api.verify("stranger1", face=photo("hopper")))["threshold"] == tightened["face"]
    for number in range(60):
        ok(api.delete(subject_path(f"sibling{number}")))
    assert ok(api.post("/v1/galleries/g/impostors"))["verify_threshold"] == tightened
    assert ok(api.post("/v1/galleries/g/impostors", json={"reset": True}))["verify_threshold"]["face"] == 4
