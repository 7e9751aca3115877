import base64
import socket

import pytest
import standardwebhooks
from pydantic import ValidationError

from access.doorway import Doorway, until
from access.peers import Receiver, certificate
from biokeep.access import background, events
from biokeep.access.links.webhook import signature
from biokeep.access.output_settings import Webhook
from support.client import ok, subject_path


def verified(secret, request):
    headers, body = request
    return standardwebhooks.Webhook(secret).verify(body, headers)


def test_the_signature_equals_the_known_one():
    secret = "whsec_" + base64.b64encode(bytes(range(32))).decode()
    signed = signature(secret, "msg_1", 1700000000, b'{"type":"access.granted"}')
    assert signed == "v1,vK4pp/SrBpFzl7nLy1Wbi3/BbvGO1qaXcfEgBx0VUFw="


def test_standardwebhooks_verifies_events_also_during_a_rotation(wired, receiver, sqlite_site):
    old = wired.output(webhook={"url": receiver.url})["secret"]
    wired.ready()
    wired.settled(wired.grant())
    body = verified(old, receiver.taken[0])
    assert (body["type"], body["data"]["subject"], body["data"]["door"]) == ("access.granted", "ada", "front")
    assert body["data"].keys() == {"id", "door", "gallery", "subject", "expires_at"}
    new = ok(wired.api.post("/v1/outputs/out/secret"))["secret"]
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verified(new, receiver.taken[0])
    wired.ready()
    wired.settled(wired.deny())
    assert verified(old, receiver.taken[1]) == verified(new, receiver.taken[1])
    assert new not in wired.api.get("/v1/outputs").text
    assert not any(text.encode() in sqlite_site.stored_bytes() for text in (old, new, receiver.url))


def test_events_survive_a_crash_and_a_late_grant_comes_only_as_a_record(site, receiver):
    receiver.status = 503
    with site.served() as api:
        api.gallery(face_engine="builtin")
        door = Doorway(api).build()
        door.output(webhook={"url": receiver.url})
        door.ready()
        granted, denied = door.grant(), door.deny()
        until(
            lambda: all(each["detail"] == "the receiver answered 503" for each in door.deliveries().values())
        )
        api.process.kill()
    # The lease of the dead process runs out, and so does any backoff that it set just before it died.
    site.sql("UPDATE outputs SET owned_until = 0")
    site.sql("UPDATE deliveries SET due_at = 0 WHERE due_at IS NOT NULL")
    receiver.status = 200
    with site.api() as api, background.running(api.service):
        assert [Doorway(api).settled(event)["state"] for event in (granted, denied)] == ["delivered"] * 2
    assert sorted(receiver.events()) == [("access.denied", denied), ("access.logged", granted)]
    retried = [headers["webhook-id"] for headers, body in receiver.tried if b"access.denied" in body]
    assert len(retried) > 1 == len(set(retried))


def test_a_grant_is_retried_while_it_is_fresh_and_then_dropped(wired, receiver):
    wired.output(webhook={"url": receiver.url, "events": ["access.granted"]})
    wired.ready()
    receiver.status = 302
    assert wired.settled(wired.grant())["state"] == "expired"
    tried, retried = len(receiver.tried), wired.grant()
    until(lambda: len(receiver.tried) > tried)
    receiver.status = 200
    assert wired.settled(retried)["attempts"] > 1
    assert receiver.events() == [("access.granted", retried)]
    assert {headers["path"] for headers, _ in receiver.tried} == {"/hook"}


def test_a_receiver_that_hangs_holds_up_no_other(wired, receiver, keep):
    silent = keep(socket.create_server(("127.0.0.1", 0)))
    wired.output("silent", webhook={"url": f"http://127.0.0.1:{silent.getsockname()[1]}/"})
    wired.output(webhook={"url": receiver.url})
    wired.ready()
    sent = [(wired.deny(), wired.grant()) for _ in range(10)]
    until(lambda: len(receiver.taken) == 20)
    assert {event for kind, event in receiver.events() if kind == "access.granted"} == {
        each for _, each in sent
    }
    assert {each["state"] for each in wired.deliveries("silent").values()} == {"pending"}


def test_410_disables_the_output(wired, receiver):
    receiver.status = 410
    wired.output(webhook={"url": receiver.url})
    first = wired.deny()
    until(lambda: wired.status() == "disabled: the receiver answered 410")
    wired.deny()
    receiver.status = 200
    ok(wired.api.patch("/v1/outputs/out", json={"enabled": True}))
    wired.settled(first)
    assert receiver.events() == [("access.denied", first)]


def test_https_needs_a_certificate_that_is_trusted(wired, keep, tmp_path):
    pair = certificate(tmp_path)
    receiver = keep(Receiver(pair))
    secret = wired.output(webhook={"url": receiver.url})["secret"]
    event = wired.deny()
    until(lambda: "CERTIFICATE_VERIFY_FAILED" in wired.status())
    ok(wired.api.patch("/v1/outputs/out", json={"webhook": {"url": receiver.url, "ca": pair[0].read_text()}}))
    wired.settled(event)
    assert verified(secret, receiver.taken[0])["data"]["reason"] == "no_match"


def test_erasure_takes_queued_events_and_old_events_go(door, receiver, monkeypatch):
    door.output(webhook={"url": receiver.url})
    door.grant()
    stranger = door.deny()
    ok(door.api.delete(subject_path("ada")))
    assert list(door.deliveries()) == [stranger]
    with background.running(door.api.service):
        door.settled(stranger)
    assert receiver.events() == [("access.denied", stranger)]
    monkeypatch.setattr(events, "KEPT_MS", 0)
    with background.running(door.api.service):
        until(lambda: not ok(door.api.get("/v1/events"))["events"])
    assert door.deliveries() == {}


def test_no_change_to_the_database_makes_an_old_grant_fresh(sqlite_door, sqlite_site, receiver):
    sqlite_door.output(webhook={"url": receiver.url})
    event = sqlite_door.grant()
    sqlite_site.sql("UPDATE events SET at = at + 500")
    with background.running(sqlite_door.api.service):
        assert sqlite_door.settled(event)["state"] == "expired"
    assert receiver.tried == []


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "file:///hook"},
        {"url": "http://receiver.invalid/hook"},
        {"url": "https://name:password@receiver.invalid/"},
        {"url": "https://receiver.invalid:70000/"},
        {"url": "https://receiver.invalid/a b"},
        {"url": "https://receiver.invalid/", "secret": "whsec_c2hvcnQ="},
        {"url": "https://receiver.invalid/", "ca": "not a certificate"},
    ],
)
def test_unsafe_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Webhook(**settings)
