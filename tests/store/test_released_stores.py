"""What any released version stored opens, whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from biokeep.engine import classical
from support.client import ok
from support.samples import photo
from support.site import PASSPHRASE

STORES = sorted(
    facts.parent for facts in (Path(__file__).parents[2] / "fixtures/stores").glob("*/facts.json")
)
each_store = pytest.mark.parametrize("store", STORES, ids=[store.name for store in STORES])


def holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        return all(
            name in ("last_used_at", "quality") or holds(now[name], value) for name, value in then.items()
        )
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_matches(api, store):
    assert api.who(finger=(store / "probe-ada.png").read_bytes(), face=photo("collins")) == "ada/1"
    assert api.who(record=(store / "probe-erased.fmr").read_bytes()) is None
    assert "1815" in api.get("/osia/v1/persons/p1/encounters/e1?transactionId=1").text


def assert_whole(site, store, monkeypatch):
    monkeypatch.setenv("BIOKEEP_HOME", str(site.home))
    facts = json.loads((store / "facts.json").read_text())
    assert site.json("db", "check", "--data")["ok"]
    with site.api(key=facts["key"]) as api:
        for path, answer in facts["answers"].items():
            assert holds(ok(api.get(path)), answer), path
        decided = (store / "probe-decided.fmr").read_bytes()
        retried = api.form("/v1/doors/front/decide", {"Idempotency-Key": "1"}, record=decided)
        assert retried.headers["Idempotent-Replayed"] == "true"
        assert ok(api.form("/v1/doors/front/decide", record=decided))["reason"] == "replay"
        reference = classical.create("geometric")
        assert reference.version == ok(api.get("/v1/galleries/reference"))["engines"]["face"]["version"]
        assert len(reference.index()) == 0
        assert ok(api.form("/v1/doors/front/decide", card="118:1603", face=photo("collins")))["granted"]
        assert_matches(api, store)
    return facts


def install(site, store):
    shutil.copytree(store, site.home, dirs_exist_ok=True)
    (site.home / "keys/master.json").chmod(0o600)
    site.run("db", "upgrade")


def test_the_newest_has_a_row_in_every_table():
    with closing(sqlite3.connect(f"file:{STORES[-1]}/data/biokeep.db?immutable=1", uri=True)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert [name for name in names if not database.execute(f"SELECT 1 FROM {name}").fetchone()] == []


def test_the_check_finds_damage_in_every_kind_of_row(sqlite_site):
    install(sqlite_site, STORES[-1])
    (sqlite_site.home / "data/engines/geometric/basis.sealed").write_bytes(bytes(64))
    assert "basis of geometric" in sqlite_site.run("db", "check", "--data", fails=True).stdout
    for table, column, problem in [
        ("doors", "document", "door front"),
        ("schedules", "document", "schedule always"),
        ("outputs", "document", "output mqtt"),
        ("events", "sealed", "event "),
        ("osia_shares", "sealed", "OSIA task"),
        ("osia_samples", "sealed", "OSIA data"),
        ("job_failures", "sealed", "report of job"),
        ("replies", "sealed", "kept for a retry"),
    ]:
        sqlite_site.sql(f"UPDATE {table} SET {column} = :noise", noise=bytes(64))
        assert problem in sqlite_site.run("db", "check", "--data", fails=True).stdout


@each_store
def test_its_database_opens(sqlite_site, store, monkeypatch):
    install(sqlite_site, store)
    facts = assert_whole(sqlite_site, store, monkeypatch)
    assert sqlite_site.json("audit", "verify", "--checkpoint", facts["checkpoint"])["intact"]


@each_store
def test_its_backup_is_restored(site, store, monkeypatch):
    site.run("keys", "import", store / "recovery.json")
    site.run("restore", store / "backup")
    assert_whole(site, store, monkeypatch)


@each_store
def test_its_export_is_imported(sqlite_site, store):
    sqlite_site.environment["BIOKEEP_EXPORT_PASSPHRASE"] = PASSPHRASE
    sqlite_site.run("gallery", "import", "g", store / "export.zip")
    with sqlite_site.api() as api:
        assert_matches(api, store)
