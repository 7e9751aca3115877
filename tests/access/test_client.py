"""The client, and the examples that use it."""

import itertools
import os
import re
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import biorecords
from access.doorway import finger, unseen, until
from access.peers import Subscriber
from biokeep import client as client_module
from biokeep.client import ApiError, Client
from support.client import ok, subject_path
from support.samples import minutiae_of, photo, print_of

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def client(sqlite_door):
    with Client(str(sqlite_door.api.base_url), sqlite_door.api.key) as client:
        yield client


def example(api, name, *arguments, **environment):
    command = [sys.executable, EXAMPLES / name, "--url", str(api.base_url), *arguments]
    environment |= os.environ | {"BIOKEEP_KEY": api.key}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_the_client_needs_only_the_standard_library():
    subprocess.run([sys.executable, "-I", "-S", client_module.__file__], check=True)


def test_a_subjects_life(client, tmp_path):
    name, file = "b/ö?b", tmp_path / "print.png"
    file.write_bytes(print_of(3))
    assert client.enroll("g", name, finger=file).created
    client.set_subject("g", name, cards=["1:2"], groups=["staff"], valid_until=date(2999, 1, 1))
    assert client.subject("g", name)["groups"] == ["staff"]
    assert client.verify("g", name, record=finger(3))
    assert not client.verify("g", name, record=finger(2))
    assert client.identify("g", record=[finger(3)]).candidates[0].subject == name
    assert client.decide("front", card="1:2", record=finger(3)).subject == name
    assert not client.decide("front", record=finger(2))
    assert biorecords.loads(client.export("g", name, "iso19794-2:2011")).format == "iso19794-2:2011"
    client.erase("g", name)
    with pytest.raises(ApiError) as refusal:
        client.subject("g", name)
    assert (refusal.value.status, refusal.value.code) == (404, "subject_not_found")


def test_a_lost_answer_is_asked_for_again_and_opens_nothing_twice(client, monkeypatch):
    send = client._send

    def lose_the_answer(*request):
        monkeypatch.undo()
        send(*request).read()
        raise ConnectionResetError

    monkeypatch.setattr(client, "_send", lose_the_answer)
    assert client.decide("front", record=finger())
    assert len(client.request("GET", "/v1/events")["events"]) == 1


def test_events_resume_after_a_break(client, sqlite_door, monkeypatch):
    read = client_module._read_events
    monkeypatch.setattr(client_module, "_read_events", lambda response: itertools.islice(read(response), 2))
    monkeypatch.setattr(client_module, "_RESUME_S", 0)
    sent = [sqlite_door.deny() for _ in range(3)]
    with closing(client.events(after=0, door="front")) as events:
        assert [next(events).id for _ in sent] == sent
        sqlite_door.grant()
        assert next(events).subject == "ada"


def test_the_osdp_example(wired, tmp_path):
    photos = {"ada": photo("collins"), "again": unseen(photo("collins")), "stranger": photo("hopper")}
    for name, content in photos.items():
        (tmp_path / name).write_bytes(content)
    run = example(wired.api, "osdp_door.py", *(tmp_path / name for name in photos))
    assert run.stdout.splitlines() == [
        "again: granted; the panel read card 118:1603",
        "stranger: no_match; the panel read nothing",
    ], run.stderr
    assert ok(wired.api.get("/v1/outputs"))["outputs"] == []


def test_the_home_assistant_example(wired, broker, keep, tmp_path):
    home, login = keep(Subscriber(broker)), ["--username", "biokeep", "--ca", tmp_path / "certificate.pem"]
    for _ in range(2):
        arguments = ["g", "porch", broker.settings["broker"], *login]
        run = example(wired.api, "home_assistant.py", *arguments, MQTT_PASSWORD="sesame")
        assert "topic: biokeep/doors/porch/event" in run.stdout, run.stderr
    with Client(str(wired.api.base_url), re.search(r"bk_\w+", run.stdout)[0]) as camera:
        assert camera.decide("porch", record=finger())
    assert b'"granted"' in until(lambda: home.under("/porch/event"))[0]


def test_the_example_that_moves_a_gallery(sqlite_door, tmp_path):
    api = sqlite_door.api
    for seed in (3, 4):
        theirs = biorecords.convert(biorecords.loads(minutiae_of(seed)), "iso19794-2:2005")
        (tmp_path / f"{seed}.fmr").write_bytes(biorecords.dumps(theirs))
    rows = "Subject;Records;Cards;Groups\r\nzoë;3.fmr|4.fmr;7:8;staff\r\n;;;\r\ncyd;absent.fmr;;\r\n"
    (tmp_path / "people.csv").write_bytes(rows.encode("utf-8-sig"))
    for _ in range(2):
        run = example(api, "move_gallery.py", "g", tmp_path / "people.csv")
        assert (run.returncode, run.stdout) == (1, "Moved 1 of 2 people, with 2 templates.\n"), run.stderr
    assert "absent.fmr" in run.stderr
    assert len(ok(api.get(subject_path("zoë")))["templates"]) == 2
    assert sqlite_door.reason(record=finger(4), card="7:8") == "granted"
