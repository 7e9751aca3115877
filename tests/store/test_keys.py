import os
import stat

import pytest

from biokeep.store import rotation
from biokeep.store.errors import SetupError
from biokeep.store.keyring import Keyring
from support.bulk import fill
from support.client import ok
from support.samples import minutiae_of, template_of
from support.site import PASSPHRASE


def versions(site):
    return {key["version"]: key["subjects"] for key in site.json("keys", "list")["keys"]}


def test_key_and_database_are_private_files(sqlite_site, sqlite_api):
    files = [*(sqlite_site.home / "data").iterdir(), sqlite_site.home / "keys/master.json"]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


def test_a_missing_or_wrong_key_stops_the_start_and_is_not_replaced(site, make_site):
    assert site.key
    key_file = site.home / "keys/master.json"
    right = key_file.read_bytes()
    key_file.unlink()
    assert "does not exist" in site.run("apikey", "create", "--role", "admin", fails=True).stderr
    assert not key_file.exists()
    Keyring(site.home / "keys").add_new()
    assert "holds other keys" in site.run("apikey", "create", "--role", "admin", fails=True).stderr
    key_file.write_bytes(right)
    key_file.chmod(0o644)
    assert "chmod 600" in site.run("keys", "list", fails=True).stderr


def test_rotation_goes_on_while_the_server_answers(api, site):
    ok(api.enrol("ada", record=minutiae_of(1)))
    old_file = (site.home / "keys/master.json").read_bytes()
    assert site.json("keys", "rotate") == {"version": 2, "rewrapped": 1, "resumed": False}
    ok(api.enrol("bob", record=minutiae_of(2)))
    assert versions(site) == {1: 0, 2: 2}
    assert "Backups made before" in site.run("keys", "retire", 1).stdout
    assert api.who(record=minutiae_of(1, 1)) == "ada"
    assert site.json("audit", "verify")["intact"]
    (site.home / "keys/master.json").write_bytes(old_file)
    assert "master key 2" in site.run("keys", "list", fails=True).stderr


def test_a_stopped_rotation_resumes_and_its_old_key_cannot_be_retired(api, site):
    fill(api.service, "g", ((f"s{n}", template_of(1)) for n in range(50)))
    rotation.activate(api.service.store, "test")
    done = next(rotation.rewrap(api.service.store))
    assert versions(site) == {1: 50 - done, 2: done}
    for version in (1, 2):
        assert "still uses" in site.run("keys", "retire", version, fails=True).stderr
    assert site.json("keys", "rotate") == {"version": 2, "rewrapped": 50 - done, "resumed": True}
    assert site.json("db", "check", "--data")["ok"]


def test_keys_from_the_environment_rotate_without_a_file(sqlite_site):
    site = sqlite_site
    first, second = site.json("keys", "new"), site.json("keys", "new")
    site.environment["BIOKEEP_MASTER_KEY"] = first["key"]
    assert site.key
    assert "keys new" in site.run("keys", "rotate", fails=True).stderr
    site.environment["BIOKEEP_MASTER_KEY"] = f"{first['key']},{second['key']}"
    site.run("keys", "rotate", "--to", second["fingerprint"])
    site.run("keys", "retire", 1)
    site.environment["BIOKEEP_MASTER_KEY"] = second["key"]
    assert versions(site) == {2: 0}
    assert not (site.home / "keys").exists()


def test_a_passphrase_wraps_the_key_file(sqlite_site):
    site, folder = sqlite_site, sqlite_site.home / "keys"
    assert site.key
    plain = Keyring(folder).keys()
    site.run("keys", "protect", input=f"{PASSPHRASE}\n{PASSPHRASE}\n")
    assert "BIOKEEP_PASSPHRASE" in site.run("keys", "list", fails=True).stderr
    with pytest.raises(SetupError, match="does not open"):
        Keyring(folder, lambda: "a guess").keys()
    site.environment["BIOKEEP_PASSPHRASE"] = PASSPHRASE
    site.run("keys", "rotate")
    assert "sealed_keys" in (folder / "master.json").read_text()
    assert plain.items() < Keyring(folder, lambda: PASSPHRASE).keys().items()


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_rotation_by_root_leaves_the_key_file_with_the_services_user(sqlite_site):
    sqlite_site.run("apikey", "create", "--role", "admin")
    os.chown(sqlite_site.home / "keys/master.json", 65534, 65534)
    sqlite_site.run("keys", "rotate")
    assert (sqlite_site.home / "keys/master.json").stat().st_uid == 65534
