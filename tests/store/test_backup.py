import pytest

from biokeep.engine import EngineUnavailableError, classical
from biokeep.gallery import bases
from support.client import Client, ok, problem, subject_path
from support.samples import minutiae_of, print_of


@pytest.fixture
def backup(site, tmp_path):
    """Of three subjects, taken while the server runs."""
    with site.api() as api:
        api.gallery(face_engine="builtin")
        for seed, name in enumerate(["ada-lovelace", "bob", "cyd"]):
            ok(api.enrol(name, finger=print_of(seed)))
        assert "keys export" in site.run("backup", tmp_path / "backup", fails=True).stderr
        site.run("keys", "export", tmp_path / "recovery")
        site.run("backup", tmp_path / "backup")
        assert "stop `biokeep serve`" in site.run("restore", tmp_path / "backup", fails=True).stderr
    return tmp_path / "backup"


def test_a_backup_moves_to_an_empty_machine_with_the_other_database(site, backup, make_site):
    assert b"ada-lovelace" not in backup.read_bytes()
    other = make_site("other", "postgresql" if site.is_sqlite else "sqlite")
    assert "keys import" in other.run("restore", backup, fails=True).stderr
    other.run("keys", "import", backup.with_name("recovery"))
    assert other.json("restore", backup)["subjects"] == 3
    with other.api(key=site.key) as api:
        assert api.who(finger=print_of(1, 1)) == "bob"
        ok(api.enrol("dee", finger=print_of(5)))
    assert other.json("db", "check", "--data")["ok"]
    assert other.json("audit", "verify")["intact"]


def test_a_restore_keeps_later_erasures_suspensions_and_revocations(site, backup):
    doomed = site.run("apikey", "create", "--role", "device").stdout.strip()
    site.run("backup", backup)
    with site.api() as api:
        ok(api.delete(subject_path("ada-lovelace")))
        ok(api.put(subject_path("bob"), json={"suspended": True}))
        ok(api.enrol("dee", finger=print_of(5)))
    site.run("apikey", "revoke", doomed)
    checkpoint = site.json("audit", "verify")["checkpoint"]
    for _ in range(2):
        assert site.json("restore", backup)["kept_erased"] == 1
    with site.api() as api, Client(api.base_url, doomed) as device:
        assert api.names() == ["bob", "cyd"]
        assert [api.who(finger=print_of(seed, 1)) for seed in range(3)] == [None, None, "cyd"]
        assert problem(device.identify(record=minutiae_of(2))) == (401, "unauthorized")
    assert site.json("audit", "verify", "--checkpoint", checkpoint)["intact"]


def test_a_withdrawal_under_a_hold_outlasts_a_restore(site, backup):
    with site.api() as api:
        ok(api.put(subject_path("bob") + "/hold"))
        assert not ok(api.delete(subject_path("bob") + "/consent"))["erased"]
    site.run("restore", backup)
    with site.api() as api:
        ok(api.delete(subject_path("bob") + "/hold"))
        assert api.names() == ["ada-lovelace", "cyd"]


def test_a_damaged_backup_changes_nothing(site, backup):
    whole, before = backup.read_bytes(), site.sql("SELECT * FROM audit ORDER BY seq")
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for damaged in (whole[:-40], whole[:30], flipped):
        backup.write_bytes(damaged)
        assert "truncated or damaged" in site.run("restore", backup, fails=True).stderr
    assert site.sql("SELECT * FROM audit ORDER BY seq") == before
    assert "not a backup" in site.run("backup", backup.with_name("recovery"), fails=True).stderr


def test_a_backup_holds_what_the_reference_methods_fitted(sqlite_site, make_site, tmp_path, monkeypatch):
    monkeypatch.setenv("BIOKEEP_HOME", str(sqlite_site.home))
    with sqlite_site.service() as service:
        bases.keep(service.store, "eigenfaces", b"axes")
    classical.calibration_file("eigenfaces").write_text("{}")
    sqlite_site.run("keys", "export", tmp_path / "recovery")
    sqlite_site.run("backup", tmp_path / "backup")

    other = make_site("other")
    monkeypatch.setenv("BIOKEEP_HOME", str(other.home))
    other.run("keys", "import", tmp_path / "recovery")
    (tmp_path / "cut").write_bytes((tmp_path / "backup").read_bytes()[:-10])
    other.run("restore", tmp_path / "cut", fails=True)
    assert not classical.basis_file("eigenfaces").exists()
    other.run("restore", tmp_path / "backup")
    assert classical.calibration_file("eigenfaces").read_text() == "{}"
    sealed = classical.basis_file("eigenfaces").read_bytes()
    with other.service(), make_site("unrelated").service():
        assert classical.unseal("eigenfaces", sealed) == b"axes"
    with pytest.raises(EngineUnavailableError):
        classical.unseal("eigenfaces", sealed)
