import random

import pytest

from biokeep.store import erasure
from support.bulk import fill
from support.client import ok, problem, subject_path
from support.samples import minutiae_of, template_of


@pytest.fixture
def rows(site):
    """For eve, ada and bob in turn: the ids of the subject, their profile, sample and template."""
    with site.api() as api:
        api.gallery(face_engine="builtin")
        for seed, name in enumerate(["eve", "ada", "bob"]):
            ok(api.enrol(name, record=minutiae_of(seed)))
    return site.sql(
        "SELECT s.id, s.profile_id, m.id AS sample, t.id AS template FROM subjects s "
        "JOIN samples m ON m.subject_id = s.id JOIN templates t ON t.sample_id = m.id ORDER BY s.id"
    )


def sealed(site, row_id):
    return bytes(site.sql("SELECT sealed FROM ciphertexts WHERE id = :id", id=row_id)[0][0])


def overwrite(site, row_id, value):
    site.sql("UPDATE ciphertexts SET sealed = :value WHERE id = :id", value=bytes(value), id=row_id)


def assert_contained(site, caplog):
    """Nobody passes as ada, the damage is reported, and bob is not affected."""
    with site.api() as api:
        for seed in (0, 1):
            assert not api.verify("ada", record=minutiae_of(seed)).json().get("match")
            assert api.who(record=minutiae_of(seed)) != "ada"
        assert api.who(record=minutiae_of(2, 1)) == "bob"
        assert "failed its integrity check" in caplog.text
        assert "damaged" in site.run("db", "check", "--data", fails=True).stdout
        ok(api.delete(subject_path("ada")))


@pytest.mark.parametrize("part", ["id", "profile_id", "template"])
def test_a_flipped_bit_never_gives_a_match(site, rows, part, caplog):
    flipped = bytearray(sealed(site, getattr(rows[1], part)))
    flipped[20] ^= 4
    overwrite(site, getattr(rows[1], part), flipped)
    assert_contained(site, caplog)


@pytest.mark.parametrize("parts", [["template"], ["id", "template"], ["id", "profile_id", "template"]])
def test_ciphertexts_from_another_row_never_give_a_match(site, rows, parts, caplog):
    for part in parts:
        overwrite(site, getattr(rows[1], part), sealed(site, getattr(rows[0], part)))
    assert_contained(site, caplog)


def test_rows_pointed_at_another_subject_never_give_a_match(site, rows):
    eve, ada, _ = rows
    site.sql("UPDATE samples SET subject_id = :ada WHERE id = :sample", ada=ada.id, sample=eve.sample)
    with site.api() as api:
        assert ok(api.verify("ada", record=minutiae_of(0)))["match"] is False
        assert api.who(record=minutiae_of(0)) is None
        (lookup,) = site.sql("SELECT lookup FROM subjects WHERE id = :id", id=ada.id)[0]
        site.sql("UPDATE subjects SET lookup = :other WHERE id = :id", other=b"moved", id=ada.id)
        site.sql("UPDATE subjects SET lookup = :lookup WHERE id = :id", lookup=lookup, id=rows[2].id)
        assert problem(api.verify("ada", record=minutiae_of(2))) == (500, "damaged_data")


def test_erased_keys_and_ciphertexts_are_in_no_sqlite_file(sqlite_site, sqlite_api):
    site, api, chance = sqlite_site, sqlite_api, random.Random(1)

    def everything():
        return {
            row[0] for table in ("ciphertexts", "sources") for row in site.sql(f"SELECT sealed FROM {table}")
        }

    # Enough rows, added and erased in turns, for SQLite to split and merge pages.
    ever = set()
    for turn in range(4):
        source = chance.randbytes(chance.choice([300, 9000]))
        fill(api.service, "g", ((f"{turn}-{n}", template_of(n % 3)) for n in range(100)), source=source)
        ever |= everything()
        site.run("keys", "rotate")
        ever |= everything()
        with api.service.store.write() as transaction:
            erasure.erase_subjects(
                transaction, chance.sample([row.id for row in site.sql("SELECT id FROM subjects")], 60)
            )
    ok(api.delete(subject_path(api.names()[0])))
    stored, live = site.stored_bytes(), everything() - {None}
    assert all(value[1:13] in stored for value in chance.sample(sorted(live), 20))
    assert not [value for value in ever - live - {None} if value[1:13] in stored or value[-12:] in stored]
