from importlib.resources import files

import pytest
from alembic.script import ScriptDirectory

from biokeep.store import schema
from support.client import ok
from support.samples import minutiae_of


def test_migrations_are_named_after_their_revisions_in_order():
    scripts = ScriptDirectory(str(files("biokeep_migrations"))).walk_revisions()
    assert schema.known() == [script.revision for script in scripts][::-1]


def test_migrations_go_up_and_down_with_data(site):
    assert site.json("db", "current")["current"] is None
    head = site.json("db", "upgrade")["current"]
    with site.api() as api:
        api.gallery(face_engine="builtin")
        ok(api.enrol("ada", record=minutiae_of(1)))
        assert "stop `biokeep serve`" in site.run("db", "downgrade", "--yes", fails=True).stderr
    assert "would drop stored rows" in site.run("db", "downgrade", "base", fails=True).stderr
    site.run("db", "downgrade", "0001", "--yes")
    site.run("db", "upgrade")
    assert site.json("db", "check", "--data")["ok"]
    with site.api() as api:
        assert api.who(record=minutiae_of(1, 1)) == "ada"
    assert site.json("db", "downgrade", "base", "--yes")["current"] is None
    assert site.json("db", "upgrade")["current"] == head
    assert site.json("db", "check")["ok"]
    assert site.sql("SELECT * FROM subjects") == []


@pytest.mark.parametrize(
    ("statement", "found"),
    [
        ("ALTER TABLE subjects ADD COLUMN note TEXT", "unexpected column: subjects.note"),
        ("DROP INDEX ix_samples_subject_id", "missing index: ix_samples_subject_id"),
        ("DROP TABLE replies", "missing table: replies"),
    ],
)
def test_check_finds_drift(site, statement, found):
    site.run("db", "upgrade")
    site.sql(statement)
    assert found in site.json("db", "check", fails=True)["problems"]
