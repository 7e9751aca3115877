import json

import pytest

from biokeep import clock
from support.client import ok, subject_path
from support.samples import minutiae_of


@pytest.fixture
def used(api):
    ok(api.enrol("ada", record=minutiae_of(1)))
    ok(api.verify("ada", record=minutiae_of(1, 1)))
    ok(api.identify(record=minutiae_of(2)))
    ok(api.get(subject_path("ada")))
    assert api.get(f"{subject_path('ada')}/export?format=iso19794-2:2005").is_success
    return api


def test_decisions_read_outs_and_changes_are_logged_without_names(used, site):
    theirs = ok(used.get("/v1/audit", params={"gallery": "g", "subject": "ada"}))["entries"]
    assert [entry["action"] for entry in theirs] == ["enroll", "verify", "subject.read", "subject.export"]
    assert (theirs[1]["actor"], theirs[1]["details"]["result"]) == (used.key.split("_")[1], "match")
    ok(used.delete(subject_path("ada")))
    exported = [json.loads(line) for line in used.get("/v1/audit/export").text.splitlines()]
    assert [entry["seq"] for entry in exported] == list(range(1, len(exported) + 1))
    assert {"identify", "subject.erase"} <= {entry["action"] for entry in exported}
    assert '"ada"' not in json.dumps(exported)
    assert (
        len(site.run("audit", "export", "--action", "verify", "--since", "2020-01-01").stdout.splitlines())
        == 1
    )
    assert ok(used.get("/v1/audit/verify"))["intact"]


@pytest.mark.parametrize(
    ("statements", "found"),
    [
        (["UPDATE audit SET details = '{}' WHERE seq = 4"], "entry 4 was edited"),
        (["DELETE FROM audit WHERE seq = 4"], "entries 4 to 4 were removed"),
        (["DELETE FROM audit WHERE seq < 3"], "entries 1 to 2 were removed"),
        (["DELETE FROM audit WHERE seq > 4"], "ends at entry 4"),
        (
            [f"UPDATE audit SET seq = {new} WHERE seq = {old}" for old, new in ((4, 99), (5, 4), (99, 5))],
            "moved",
        ),
    ],
)
def test_verify_finds_tampering(used, site, statements, found):
    for statement in statements:
        site.sql(statement)
    assert found in site.run("audit", "verify", fails=True).stdout


def test_a_checkpoint_shows_a_neatly_cut_tail(used, site):
    checkpoint = site.json("audit", "verify")["checkpoint"]
    assert site.json("audit", "verify", "--checkpoint", checkpoint)["intact"]
    site.sql("DELETE FROM audit WHERE seq > 4")
    site.sql("UPDATE state SET audit_seq = 4, audit_mac = (SELECT mac FROM audit WHERE seq = 4)")
    assert site.json("audit", "verify")["intact"]
    assert "was cut" in site.run("audit", "verify", "--checkpoint", checkpoint, fails=True).stdout


def test_an_aged_log_still_verifies_and_still_shows_removals(used, site, monkeypatch):
    old, later = site.json("audit", "verify")["entries"], clock.now_ms() + 40 * clock.DAY_MS
    monkeypatch.setattr(clock, "now_ms", lambda: later)
    ok(used.identify(record=minutiae_of(1)))
    assert site.json("audit", "age", "--keep-days", 30) == {"deleted": old}
    assert site.json("audit", "verify")["entries"] == 2
    site.sql("DELETE FROM audit WHERE action = 'identify'")
    assert not site.json("audit", "verify", fails=True)["intact"]
