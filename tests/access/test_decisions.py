import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from access.doorway import Doorway, finger, unseen
from biokeep.access import decisions, recognition
from support.client import Client, ok, problem, subject_path
from support.samples import minutiae_of, photo


def test_a_device_gets_its_own_doors_decisions_and_no_scores(door, site):
    key = site.run("apikey", "create", "--role", "device", "--door", "front").stdout.strip()
    door.api.gallery("other", face_engine="builtin")
    ok(door.api.post("/v1/doors", json={"name": "back", "gallery": "g"}))
    with Client(door.api.base_url, key) as device:
        granted = ok(door.ask(device, record=finger()))
        assert granted == {"granted": True, "reason": "granted", "subject": "ada", "event": granted["event"]}
        assert ok(door.ask(device, record=finger(2))).keys() == {"granted", "reason", "event"}
        assert problem(device.form("/v1/doors/back/decide", record=finger())) == (403, "forbidden")
        assert problem(device.identify("other", record=finger())) == (403, "forbidden")
        assert ok(door.ask(record=finger()))["score"] > 4
        assert ok(door.api.form("/v1/doors/back/decide", record=finger()))["reason"] == "no_access"
        ok(door.api.delete("/v1/doors/front"))
        assert problem(door.ask(device, record=finger())) == (401, "unauthorized")
    assert site.json("audit", "verify")["intact"]


def test_a_key_for_other_galleries_finds_no_door_and_no_event(sqlite_door):
    door = sqlite_door
    door.grant()
    limited = door.api.with_role("admin", galleries=["other"])
    for method in ("GET", "PATCH", "DELETE"):
        assert problem(limited.request(method, "/v1/doors/front")) == (404, "door_not_found")
    assert problem(door.ask(limited, record=finger())) == (404, "door_not_found")
    assert ok(limited.get("/v1/doors"))["doors"] == ok(limited.get("/v1/events"))["events"] == []
    assert problem(limited.get("/v1/outputs")) == (403, "forbidden")
    assert problem(door.ask(door.api.with_role("device"), record=finger())) == (403, "forbidden")


def test_a_suspension_or_erasure_on_one_server_denies_the_next_request_on_another(door, site):
    with site.api() as other:
        for suspended, reason in ((True, "suspended"), (False, "granted")):
            Doorway(other).put("ada", suspended=suspended)
            assert door.reason(record=finger()) == reason
        ok(other.delete(subject_path("ada")))
    assert door.reason(record=finger()) == "no_match"
    assert door.reason(record=finger(), card="118:1603") == "unknown_card"


@pytest.mark.parametrize(
    ("meanwhile", "reason"),
    [
        (lambda door: door.put("ada", suspended=True), "suspended"),
        (lambda door: door.api.delete(subject_path("ada")), "no_match"),
        (lambda door: door.configure(locked=True), "locked"),
        (lambda door: door.configure(policy="both"), "fault"),
        (lambda door: 1 / 0, "fault"),
    ],
)
def test_what_happens_while_samples_are_matched_counts(sqlite_door, monkeypatch, meanwhile, reason):
    recognise = recognition.recognise
    monkeypatch.setattr(
        recognition, "recognise", lambda *asked: (recognise(*asked), meanwhile(sqlite_door))[0]
    )
    assert sqlite_door.reason(record=finger()) == reason


def test_validity_groups_and_schedules(door):
    now = datetime.now(UTC)
    for fields, reason in [
        ({"valid_from": (now + timedelta(hours=1)).isoformat()}, "not_yet_valid"),
        ({"valid_from": None, "valid_until": (now - timedelta(seconds=1)).isoformat()}, "expired"),
        ({"valid_until": str((now + timedelta(minutes=1)).date())}, "granted"),
        ({"groups": ["guests"]}, "no_access"),
    ]:
        door.put("ada", **fields)
        assert door.reason(record=finger()) == reason
    rules = {"rules": [{"group": "*", "schedule": "hours"}]}
    assert problem(door.api.patch("/v1/doors/front", json=rules)) == (422, "schedule_not_found")
    for hours, reason in ((-1, "granted"), (1, "outside_schedule")):
        start, end = (f"{now + timedelta(hours=each):%H:%M}" for each in (hours, hours + 2))
        period = {"days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], "start": start, "end": end}
        ok(door.api.put("/v1/galleries/g/schedules/hours", json={"time_zone": "UTC", "periods": [period]}))
        door.configure(**rules)
        assert door.reason(record=finger()) == reason
    assert problem(door.api.delete("/v1/galleries/g/schedules/hours")) == (409, "schedule_in_use")
    assert [each["open_now"] for each in ok(door.api.get("/v1/galleries/g/schedules"))["schedules"]] == [
        False
    ]


def test_each_policy(sqlite_door):
    door = sqlite_door
    ok(door.api.patch("/v1/galleries/g", json={"fusion": "any"}))
    ok(door.api.enrol("ada", face=photo("collins"), add=True))
    ok(door.api.enrol("bob", record=minutiae_of(3)))
    door.put("bob", cards=["1:2"], groups=["staff"])
    for policy, face, seed, card, reason in [
        ("face", "collins", None, None, "granted"),
        ("face", None, 1, None, "sample_required"),
        ("face", "hopper", 1, None, "no_match"),
        ("finger", "collins", 2, None, "no_match"),
        ("finger", None, 1, None, "granted"),
        ("either", "hopper", 1, None, "granted"),
        ("either", "hopper", 2, None, "no_match"),
        ("either", "collins", 3, None, "no_match"),
        ("either", None, 1, "1:2", "no_match"),
        ("both", "collins", 1, None, "granted"),
        ("both", "collins", None, None, "sample_required"),
        ("both", "hopper", 1, None, "no_match"),
        ("card_and_biometric", None, 1, None, "card_required"),
        ("card_and_biometric", None, None, "118:1603", "sample_required"),
        ("card_and_biometric", None, 1, "118:1603", "granted"),
        ("card_and_biometric", None, 1, "wiegand37:118:1603", "unknown_card"),
        ("card_and_biometric", None, 3, "118:1603", "no_match"),
    ]:
        door.configure(policy=policy)
        sent = {"face": face and unseen(photo(face)), "record": seed and finger(seed), "card": card}
        assert door.reason(**{name: each for name, each in sent.items() if each}) == reason, (
            policy,
            face,
            seed,
        )


def test_the_readers_liveness_verdict(sqlite_door):
    assert sqlite_door.reason(record=finger(), live=False) == "not_live"
    sqlite_door.configure(require_liveness=True)
    assert sqlite_door.reason(record=finger()) == "liveness_required"
    assert sqlite_door.reason(record=finger(), live=True) == "granted"


def test_a_flat_depth_map_is_not_live_and_a_used_one_is_a_replay(sqlite_door):
    flat = io.BytesIO()
    Image.new("I;16", (512, 512), 600).save(flat, "PNG")
    reasons = [sqlite_door.reason(face=unseen(photo("collins")), depth=flat.getvalue()) for _ in range(2)]
    assert reasons == ["not_live", "replay"]


def test_a_sample_works_once_even_when_sent_at_once(door):
    sample = finger()
    with ThreadPoolExecutor(4) as threads:
        reasons = sorted(threads.map(lambda _: door.reason(record=sample), range(4)))
    assert reasons == ["granted", "replay", "replay", "replay"]
    assert door.reason(record=[finger(), sample]) == "replay"


def test_a_retry_gets_the_first_decision_and_makes_no_second_event(door):
    sample, headers = finger(), {"Idempotency-Key": "one"}
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: door.ask(record=sample, headers=headers), range(4)))
    assert [ok(answer) for answer in answers] == [ok(answers[0])] * 4
    assert ok(answers[0])["granted"]
    assert sum("Idempotent-Replayed" in answer.headers for answer in answers) == 3
    assert len(ok(door.api.get("/v1/events"))["events"]) == 1
    assert problem(door.ask(record=finger(), headers=headers)) == (422, "idempotency_key_reused")


def test_faults_deny(sqlite_door, sqlite_site, monkeypatch):
    door = sqlite_door
    assert door.reason(face=b"\xff\xd8\xff not a picture") == "bad_sample"
    with monkeypatch.context() as patch:
        patch.setattr(decisions, "MAX_DECISION_S", 0)
        assert door.reason(record=finger()) == "too_slow"
    ok(door.api.put("/v1/galleries/g/schedules/never", json={"time_zone": "UTC", "periods": []}))
    door.configure(rules=[{"group": "*", "schedule": "never"}])
    sqlite_site.sql("UPDATE schedules SET document = (SELECT document FROM doors)")
    assert door.reason(record=finger()) == "fault"
    door.configure(rules=[{"group": "*"}])
    ok(door.api.delete("/v1/galleries/g"))
    door.api.gallery(face_engine="builtin")
    ok(door.api.enrol("eve", record=minutiae_of(1)))
    assert door.reason(record=finger()) == "fault"


def test_guessing_at_one_card_is_slowed(sqlite_door):
    reasons = [sqlite_door.reason(record=finger(2), card="118:1603") for _ in range(10)]
    assert reasons == ["no_match"] * 10
    assert sqlite_door.reason(record=finger(), card="118:1603") == "throttled"


def test_a_restore_brings_back_no_card_output_sample_or_event(site, tmp_path, receiver):
    sample = finger()
    with site.api() as api:
        api.gallery(face_engine="builtin")
        door = Doorway(api).build()
        door.put("ada", cards=["118:1603", "1:2"], groups=["staff", "vault"])
        for name in ("kept", "removed"):
            door.output(name, webhook={"url": receiver.url})
        event = door.deny()
        site.run("keys", "export", tmp_path / "recovery")
        site.run("backup", tmp_path / "backup")
        door.put("ada", cards=["1:2", "3:4"], groups=["staff"], valid_until="2999-01-01")
        ok(api.delete("/v1/outputs/removed"))
        assert door.reason(record=sample) == "granted"
    site.run("restore", tmp_path / "backup")
    with site.api() as api:
        door, ada = Doorway(api), ok(api.get(subject_path("ada")))
        assert ([card["number"] for card in ada["cards"]], ada["groups"]) == ([2], ["staff"])
        assert ada["valid_until"].startswith("2999")
        assert (door.deliveries("kept")[event]["state"], door.status("removed")) == ("expired", "disabled")
        assert door.reason(record=sample) == "replay"
        assert door.reason(record=finger(), card="118:1603") == "unknown_card"
        assert door.reason(record=finger(), card="1:2") == "granted"
