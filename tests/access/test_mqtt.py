"""Against Mosquitto."""

import json
import signal

import pytest

from access.doorway import until
from access.peers import Subscriber
from support.client import ok, problem


def test_events_arrive_over_tls_and_no_grant_is_kept(wired, broker, keep):
    Subscriber(broker, session="away").close()
    present = keep(Subscriber(broker))
    wired.output(mqtt=broker.settings)
    wired.ready()
    granted, denied = wired.grant(), wired.deny()
    assert [wired.settled(event)["state"] for event in (granted, denied)] == ["delivered"] * 2
    until(lambda: sorted(present.events()) == [("denied", denied), ("granted", granted)])
    assert "ada" in {json.loads(payload)["subject"] for payload in present.under("/event")}

    late, returned = keep(Subscriber(broker)), keep(Subscriber(broker, session="away"))
    until(
        lambda: (
            late.under("/available") == [b"online"] and late.under("/config") and returned.under("/config")
        )
    )
    assert (late.events(), returned.events()) == ([], [("denied", denied)])
    assert "sesame" not in wired.api.get("/v1/outputs").text


def test_home_assistant_is_told_of_doors_as_they_come_and_go(wired, broker, keep):
    home = keep(Subscriber(broker))
    wired.output(mqtt=broker.settings)
    config = json.loads(until(lambda: home.under("/config"))[0])
    assert (config["state_topic"], config["event_types"]) == (
        "biokeep/doors/front/event",
        ["granted", "denied"],
    )
    wired.ready()
    before = len(home.under("/config"))
    home.client.publish("homeassistant/status", "online")
    until(lambda: len(home.under("/config")) > before)

    def entities():
        latest = {each.topic: each.payload for each in home.messages if each.topic.endswith("/config")}
        assert not any("." in topic for topic in latest)
        return {json.loads(payload)["device"]["name"] for payload in latest.values() if payload}

    ok(wired.api.post("/v1/doors", json={"name": "lab.2", "gallery": "g"}))
    until(lambda: entities() == {"front", "lab.2"})
    ok(wired.api.delete("/v1/doors/front"))
    until(lambda: entities() == {"lab.2"})
    ok(wired.api.delete("/v1/outputs/out"))
    until(lambda: not entities() and home.under("/available")[-1] == b"offline")


@pytest.mark.parametrize("outage", ["stalled", "dead"])
def test_after_an_outage_denials_arrive_and_grants_do_not(wired, broker, keep, outage):
    wired.output(mqtt=broker.settings)
    wired.ready()
    if outage == "stalled":
        home = keep(Subscriber(broker))
        broker.process.send_signal(signal.SIGSTOP)
    else:
        broker.close()
    granted = wired.grant()
    assert wired.settled(granted)["state"] == "expired"
    denied = wired.deny()
    if outage == "stalled":
        broker.process.send_signal(signal.SIGCONT)
    else:
        ok(wired.api.patch("/v1/outputs/out", json={"enabled": False}))
        broker.start()
        home = keep(Subscriber(broker))
        ok(wired.api.patch("/v1/outputs/out", json={"enabled": True}))
    assert wired.settled(denied)["state"] == "delivered"
    assert until(home.events) == [("denied", denied)]


def test_the_status_names_what_is_wrong(wired, broker):
    def change(**settings):
        return wired.api.patch("/v1/outputs/out", json={"mqtt": broker.settings | settings})

    wired.output(mqtt=broker.settings | {"ca": None})
    until(lambda: "CERTIFICATE_VERIFY_FAILED" in wired.status())
    ok(change(password=None))
    wired.ready()
    assert problem(change(password=None, broker=f"127.0.0.1:{broker.port}")) == (422, "invalid_request")
    ok(change(password="wrong"))
    until(lambda: wired.status() == "the broker refused the connection: Not authorized")
