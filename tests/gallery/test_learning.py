import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from biokeep import engine
from biokeep.engine.face import lighting
from biokeep.gallery import fusion, learning, pruning, update_rules
from biokeep.gallery.policy import Settings
from biokeep.gallery.pruning import Member
from biokeep.gallery.update_rules import Offer
from support.client import ok, problem, subject_path
from support.samples import minutiae_of, photo

ADA = subject_path("ada")


def adaptive(api, **settings):
    ok(api.patch("/v1/galleries/g", json={"self_update": "plain", "daily_updates": 99} | settings))
    ok(api.enrol("ada", record=minutiae_of(1)))


def present(api, *impressions, **samples):
    """Verifies, and returns the origins of ada's templates once learning has had its turn."""
    for each in [{"record": minutiae_of(1, number)} for number in impressions] or [samples]:
        ok(api.verify("ada", **each))
        api.service.settle()
    return [template["origin"] for template in ok(api.get(ADA))["templates"]]


def dimmed(name, brightness):
    file = io.BytesIO()
    ImageEnhance.Brightness(Image.open(io.BytesIO(photo(name)))).enhance(brightness).save(file, "PNG")
    return file.getvalue()


def test_nothing_is_learned_by_default(sqlite_api):
    ok(sqlite_api.enrol("ada", record=minutiae_of(1)))
    assert present(sqlite_api, 1, 2) == ["imported"]


def test_a_learned_template_records_its_origin_and_is_rolled_back(api):
    adaptive(api)
    assert present(api, 1) == ["imported", "learned"]
    assert present(api, record=minutiae_of(2)) == ["imported", "learned"]
    (learned,) = ok(api.get(f"{ADA}/learned"))["templates"]
    assert (learned["parent"], learned["key"]) == (
        ok(api.get(ADA))["templates"][0]["id"],
        api.key.split("_")[1],
    )
    assert api.get(f"{ADA}/export?format=iso19794-2:2011").content == minutiae_of(1)
    assert ok(api.post(f"{ADA}/rollback")) == {"erased": [learned["id"]]}
    # Neither the enrolled sample nor the one that was rolled back is learned from a replay.
    assert present(api, 0, 1) == ["imported"]


def test_erasing_an_enrolled_template_erases_what_it_taught(api):
    adaptive(api)
    present(api, 1, 2)
    ok(api.delete(f"{ADA}/templates/{ok(api.get(ADA))['templates'][0]['id']}"))
    assert ok(api.get(ADA))["templates"] == []


def test_the_daily_cap_holds(api):
    adaptive(api, daily_updates=2)
    assert present(api, 1, 2, 3, 4).count("learned") == 2


def test_nothing_is_learned_that_another_subject_matches(sqlite_api):
    adaptive(sqlite_api, duplicates="allow")
    ok(sqlite_api.enrol("twin", record=minutiae_of(1, 5)))
    assert present(sqlite_api, 1, 2) == ["imported"]


def test_a_fault_in_learning_does_not_reach_the_answer(sqlite_api, monkeypatch, caplog):
    adaptive(sqlite_api)
    monkeypatch.setattr(learning, "_learn", lambda *_, **__: 1 / 0)
    assert present(sqlite_api, 1) == ["imported"]
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("policy", ["fifo", "lru", "lfu", "mdist", "dend", "kmeans"])
def test_pruning_keeps_the_enrolled_template(sqlite_api, policy):
    adaptive(sqlite_api, max_templates=3, pruning=policy)
    assert present(sqlite_api, *range(1, 6)) == ["imported", "learned", "learned"]


def test_a_dry_run_shows_what_would_go(api, site):
    adaptive(api)
    present(api, 1, 2, 3)
    asked = {"max_templates": 2, "pruning": "fifo"}
    oldest = [each["id"] for each in ok(api.get(ADA))["templates"][1:3]]
    assert ok(api.post("/v1/galleries/g/prune", json=asked | {"dry_run": True}))["templates"] == {
        "ada": oldest
    }
    ok(api.put(f"{ADA}/hold"))
    assert ok(api.post("/v1/galleries/g/prune", json=asked))["templates"] == {}
    assert problem(api.post(f"{ADA}/rollback")) == (409, "legal_hold")
    ok(api.delete(f"{ADA}/hold"))
    assert site.json("gallery", "prune", "g", "--max-templates", 2, "--pruning", "fifo")["templates"] == {
        "ada": oldest
    }
    assert len(ok(api.get(ADA))["templates"]) == 2


class Line:
    """Templates are points on a line, and score higher the nearer they are."""

    @staticmethod
    def compare_matrix(probes, references):
        return 30 - np.abs(np.subtract.outer(probes, references))


@pytest.mark.parametrize(
    ("policy", "dropped"),
    [
        ("fifo", [1, 2]),
        ("lru", [2, 4]),
        ("lfu", [3, 4]),
        ("mdist", [1, 5]),
        ("kmeans", [1, 5]),
        ("dend", [2, 3]),
    ],
)
def test_each_pruning_policy_drops_its_own_kind(policy, dropped):
    facts = [(0, 0, 0), (20, 9, 9), (1, 9, 1), (2, 1, 9), (9, 1, 1), (-12, 9, 9)]
    members = [Member(float(point), place > 0, wins, at) for place, (point, wins, at) in enumerate(facts)]
    assert pruning.surplus(Line, members, policy, 4) == dropped


def test_context_learns_only_in_new_light(sqlite_api):
    ok(sqlite_api.patch("/v1/galleries/g", json={"self_update": "context", "context_test": "luminance"}))
    ok(sqlite_api.enrol("ada", face=photo("collins")))
    assert present(sqlite_api, face=dimmed("collins", 0.9)) == ["enrolled"]
    assert present(sqlite_api, face=dimmed("collins", 0.5)) == ["enrolled", "learned"]
    assert present(sqlite_api, face=dimmed("collins", 0.52)) == ["enrolled", "learned"]


@pytest.mark.parametrize(
    ("scale", "expected"), [(1, 1), (0.9, 0.994), (0.7, 0.940), (0.5, 0.8), (0.25, 0.471)]
)
def test_the_luminance_term(scale, expected):
    assert lighting.likeness(bytes([200] * 49), bytes([round(200 * scale)] * 49)) == pytest.approx(
        expected, abs=1e-3
    )
    assert lighting.likeness(bytes(49), bytes(49)) == 1


@pytest.mark.parametrize(
    ("offer", "settings", "wanted"),
    [
        (Offer(6.5, 6.5, 80), {}, True),
        (Offer(5.9, 20, 80), {"self_update": "plain"}, False),
        (Offer(6.5, 12, 80), {}, False),
        (Offer(6.5, 6.5, 10), {}, False),
        (Offer(4.5, 4.5, 80, vouched=True), {}, True),
        (Offer(3.5, 4.5, 80, vouched=True), {}, False),
        (Offer(4.5, 4.5, 80, vouched=True), {"co_update": False}, False),
    ],
)
def test_what_is_wanted(offer, settings, wanted):
    assert update_rules.is_wanted(offer, Settings(**{"self_update": "context"} | settings), 4) is wanted


def test_a_confident_finger_vouches_for_a_weak_face(sqlite_api):
    api, face = sqlite_api, dimmed("collins", 0.3)
    ok(api.enrol("ada", face=photo("collins"), record=minutiae_of(1)))
    # A threshold that the face passes, but not by the margin that learning needs.
    score = ok(api.verify("ada", face=face))["score"]
    ok(api.patch("/v1/galleries/g", json={"self_update": "plain", "verify_fmr": 10 ** (1 - score)}))
    assert "learned" not in present(api, face=face)
    present(api, face=face, record=minutiae_of(1, 1))
    learned = ok(api.get(f"{ADA}/learned"))["templates"]
    assert [(each["modality"], each["vouched"]) for each in learned] == [("face", True), ("finger", False)]


def test_learned_templates_cannot_carry_a_stranger():
    assert fusion.Trait(enrolled=[0.5], derived=[30]).score == 1.5
    assert fusion.Trait(derived=[30]).score == 0


def test_a_super_template_matches_its_finger_and_no_other(sqlite_api):
    fingers = engine.load("finger")
    own = [fingers.extract(minutiae_of(1, number)) for number in range(4)]
    stranger = fingers.extract(minutiae_of(2))
    merged = fusion.super_template(fingers, [*own[:3], stranger])
    assert len(merged) > len(own[0])
    assert fingers.compare(own[3], merged) > 8 > 3 > fingers.compare(stranger, merged)
    ok(sqlite_api.patch("/v1/galleries/g", json={"super_templates": True}))
    ok(
        sqlite_api.enrol(
            "ada", record=[minutiae_of(1), minutiae_of(1, 1)], face=[photo("collins"), dimmed("collins", 0.5)]
        )
    )
    assert sqlite_api.who(record=minutiae_of(1, 3), face=dimmed("collins", 0.7)) == "ada"
    assert sqlite_api.who(face=photo("hopper")) is None


@pytest.mark.parametrize("policy", ["plain", "context"])
def test_a_gradual_blend_does_not_let_the_second_person_in(sqlite_site, shared, policy):
    sqlite_site.environment["BIOKEEP_MODELS"] = str(shared / "models")
    people = [sorted(folder.glob("*.png")) for folder in sorted((shared / "faces/orl").iterdir())[:6]]
    with sqlite_site.served() as api:
        api.gallery(self_update=policy, daily_updates=1000)
        for number, (victim, attacker) in enumerate(zip(people[::2], people[1::2], strict=True)):
            ok(api.enrol(f"s{number}", face=victim[0].read_bytes()))
            for share in np.linspace(0.05, 1, 20):
                Image.blend(Image.open(victim[0]), Image.open(attacker[0]), share).save(
                    file := io.BytesIO(), "PNG"
                )
                api.verify(f"s{number}", face=file.getvalue())
            assert len(ok(api.get(subject_path(f"s{number}")))["templates"]) > 1
            device = api.with_role("device")
            assert not any(
                ok(device.verify(f"s{number}", face=path.read_bytes()))["match"] for path in attacker[:5]
            )
