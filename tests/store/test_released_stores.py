"""What any released version stored opens, whole."""

import json
import shutil
from pathlib import Path

import pytest

from support.client import ok, subject_path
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


def assert_whole(site, store):
    facts = json.loads((store / "facts.json").read_text())
    assert site.json("db", "check", "--data")["ok"]
    with site.api(key=facts["key"]) as api:
        assert holds({name: ok(api.get(subject_path(name))) for name in api.names()}, facts["subjects"])
        assert len(ok(api.get("/v1/galleries/g/duplicates"))["duplicates"]) == 1
        assert ok(api.form("/v1/doors/front/decide", card="118:1603", face=photo("collins")))["granted"]
        assert_matches(api, store)
    return facts


@each_store
def test_its_database_opens(sqlite_site, store):
    shutil.copytree(store, sqlite_site.home, dirs_exist_ok=True)
    (sqlite_site.home / "keys/master.json").chmod(0o600)
    sqlite_site.run("db", "upgrade")
    facts = assert_whole(sqlite_site, store)
    assert sqlite_site.json("audit", "verify", "--checkpoint", facts["checkpoint"])["intact"]


@each_store
def test_its_backup_is_restored(site, store):
    site.run("keys", "import", store / "recovery.json")
    site.run("restore", store / "backup")
    assert_whole(site, store)


@each_store
def test_its_export_is_imported(sqlite_site, store):
    sqlite_site.environment["BIOKEEP_EXPORT_PASSPHRASE"] = PASSPHRASE
    sqlite_site.run("gallery", "import", "g", store / "export.zip")
    with sqlite_site.api() as api:
        assert_matches(api, store)
