"""Against libosdp's own control panel."""

import os
import select
import socket
import time
import tty
from contextlib import ExitStack

import osdp
import pytest

from access.doorway import ADA_CARD, Doorway, finger, until
from access.peers import Panel, free_port
from biokeep.access import background
from support.client import ok, problem

KEY = "00112233445566778899aabbccddeeff"


@pytest.fixture
def listener(keep):
    listener = keep(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(15)
    return listener


def connect(door, listener, **more):
    return door.output(osdp={"door": "front", "connect": f"127.0.0.1:{listener.getsockname()[1]}", **more})


@pytest.fixture
def serial_panel(wired, keep):
    """On a terminal, where nothing tells either end of a cut."""
    ours, theirs = (keep(os.fdopen(end, "r+b", 0)) for end in os.openpty())
    tty.setraw(theirs)
    wired.output(osdp={"door": "front", "serial": os.ttyname(theirs.fileno()), "key": KEY})
    until(lambda: wired.status() == "waiting for the panel")
    panel = keep(Panel(ours, KEY))
    wired.ready()
    return panel


def test_the_panel_reads_the_right_card_once_and_nothing_after_a_denial(wired, listener, keep):
    key = connect(wired, listener)["secret"]
    panel = keep(Panel(listener.accept()[0], key))
    wired.ready()
    assert panel.library.is_sc_active(0)
    sample = finger()
    for _ in range(2):
        event = ok(wired.ask(record=sample, headers={"Idempotency-Key": "one"}))["event"]
    assert panel.card() == (ADA_CARD, 26)
    assert wired.settled(event)["state"] == "delivered"
    assert ADA_CARD not in panel.wire.heard
    assert key not in wired.api.get("/v1/outputs").text

    wired.deny()
    assert wired.reason(record=sample) == "replay"
    wired.configure(card_format="wiegand37")
    assert wired.reason(record=finger()) == "no_card"
    assert panel.card(0.5) is None

    wired.put("ada", cards=["1:1", "wiegand37:123:4567", "wiegand35:118:1603"])
    wired.grant()
    assert panel.card() == (bytes.fromhex("003D811D78"), 37)
    wired.configure(card_format=None)
    assert wired.reason(record=finger(), card="118:1603") == "granted"
    assert panel.card() == (bytes.fromhex("C1D80190E0"), 35)


@pytest.mark.parametrize("key", ["ff" * 16, None])
def test_a_panel_with_a_wrong_key_or_none_reads_nothing(wired, listener, keep, key):
    connect(wired, listener, key=KEY)
    # This panel is willing to fall back to plain text.
    panel = keep(Panel(listener.accept()[0], key, flags=()))
    until(lambda: "check its key" in wired.status())
    assert wired.settled(wired.grant())["state"] == "expired"
    assert panel.card(0) is None
    assert ADA_CARD not in panel.wire.heard


def test_a_grant_during_a_cut_does_not_arrive_when_the_link_returns(wired, serial_panel):
    serial_panel.wire.cut = True
    time.sleep(0.1)
    assert wired.settled(wired.grant())["state"] == "expired"
    serial_panel.wire.cut = False
    assert serial_panel.card(1.5) is None
    wired.ready()
    wired.grant()
    assert serial_panel.card() == (ADA_CARD, 26)
    assert serial_panel.card(0.2) is None


def test_a_reply_that_was_lost_is_not_repeated_after_the_deadline(wired, serial_panel):
    wire, read = serial_panel.wire, serial_panel.wire.read

    def lose_the_card(max_bytes):
        data = read(max_bytes)
        # An acknowledgement is shorter than a card read.
        if len(data) > 20:
            wire.read, wire.deaf = read, True
        return b"" if wire.deaf else data

    wire.read = lose_the_card
    delivery = wired.settled(wired.grant())
    assert (delivery["state"], delivery["detail"]) == ("expired", "the panel did not confirm the read")
    wire.deaf = False
    assert serial_panel.card(2) is None


def test_the_traffic_of_other_readers_on_the_bus_is_passed_over(wired, serial_panel):
    def frame(address, code):
        head = bytes([0x53, address, 7, 0, 1, code])
        return b"\xff" + head + bytes([-sum(head) % 256])

    others = b"".join(frame(address, 0x60) + frame(0x80 | address, 0x40) for address in range(1, 8))
    write = serial_panel.wire.write
    serial_panel.wire.write = lambda poll: write(others + poll) - len(others)
    for _ in range(3):
        assert wired.settled(wired.grant())["state"] == "delivered"
        assert serial_panel.card() == (ADA_CARD, 26)


def test_a_panel_that_calls_again_gets_only_new_grants(wired, keep):
    port = free_port()
    wired.output(osdp={"door": "front", "listen": f"127.0.0.1:{port}", "key": KEY})
    until(lambda: wired.status() == "waiting for the panel")
    first = keep(Panel(socket.create_connection(("127.0.0.1", port)), KEY))
    wired.ready()
    first.close()
    assert wired.settled(wired.grant())["state"] == "expired"
    second = keep(Panel(socket.create_connection(("127.0.0.1", port)), KEY))
    wired.ready()
    assert second.card(0.3) is None
    wired.grant()
    assert second.card() == (ADA_CARD, 26)


def test_the_panel_may_light_the_reader_but_not_change_its_key(wired, serial_panel):
    results = []
    serial_panel.library.set_command_completion_handler(
        lambda _address, _command, status: results.append(status)
    )
    status = osdp.commands.Status(type=osdp.StatusReportType.Local)
    for command in (osdp.commands.Buzzer(on_count=1), status, osdp.commands.Keyset(data=bytes(range(16)))):
        assert serial_panel.library.submit_command(0, command)
    until(lambda: len(results) == 3)
    assert [each.name for each in results] == ["Ok", "Ok", "Failed"]


def test_one_server_owns_the_link_carries_the_others_grants_and_hands_over(door, site, listener, keep):
    connect(door, listener, key=KEY)
    with site.api() as other, ExitStack() as first:
        first.enter_context(background.running(door.api.service))
        panel = keep(Panel(listener.accept()[0], KEY))
        door.ready()
        with background.running(other.service):
            Doorway(other).grant()
            assert (panel.card(), panel.card(0.6)) == ((ADA_CARD, 26), None)
            assert not select.select([listener], [], [], 0)[0]
            first.close()
            heir = keep(Panel(listener.accept()[0], KEY))
            until(lambda: heir.library.is_sc_active(0))
            door.grant()
            assert (heir.card(), heir.card(0.2)) == ((ADA_CARD, 26), None)


def test_unsafe_settings_are_refused(sqlite_door, listener):
    def refusal(**more):
        line = {"door": "front", "connect": f"127.0.0.1:{listener.getsockname()[1]}"}
        return problem(sqlite_door.api.post("/v1/outputs", json={"name": "two", "osdp": line | more}))

    connect(sqlite_door, listener)
    assert refusal() == (409, "line_in_use")
    assert refusal(key=bytes(range(0x30, 0x40)).hex()) == refusal(connect=None) == (422, "invalid_request")
    assert refusal(door="absent") == (422, "door_not_found")
    assert problem(sqlite_door.api.delete("/v1/doors/front")) == (409, "door_in_use")
