import base64
import csv
import io

import pytest

import biorecords
from biorecords import pictures
from support.abis import b64, encounter, finger, path_of, refusal
from support.client import ok, subject_path
from support.samples import minutiae_of, photo, print_of

CONSENT = {"purpose": "entry", "legal_basis": "consent", "date": "2026-01-01"}


def audited(abis, action):
    return ok(abis.api.get("/v1/audit", params={"action": action}))["entries"]


def test_an_encounter_is_read_as_it_was_sent_and_stored_sealed(site, abis):
    item = finger(1, biometricSubType="LEFT_INDEX", instance="first", captureDate="2026-05-21T12:00:00+01:00")
    absent = {
        "biometricType": "FINGER",
        "missing": [{"biometricSubType": "LEFT_RING", "presence": "BANDAGED"}],
    }
    sent = encounter(
        item, absent, galleries="gh", clientData="AAEC", biographicData={"name": "Lovelace", "title": None}
    )
    created = ok(abis.send("POST", path_of("zoë/ada", "visit/1"), sent))
    assert created == {"personId": "zoë/ada", "encounterId": "visit/1"}
    read = abis.read("zoë/ada", "visit/1")
    assert abis.read("zoë/ada") == [read]
    assert read.pop("createdDate") == read.pop("updatedDate")
    named = {"encounterId": "visit/1"}
    assert read == sent | named | {"biometricData": [item | named, absent | named]}
    assert len(audited(abis, "encounter.read")) == 4
    assert refusal(abis.create("zoë/ada", "visit/1", finger(2))) == (409, "encounter_exists")
    if site.is_sqlite:
        assert not any(text in site.stored_bytes() for text in (b"Lovelace", b"visit/1", b"BANDAGED"))


def test_the_server_makes_up_the_ids_that_are_not_given(sqlite_abis):
    first = ok(sqlite_abis.send("POST", "/persons", encounter(finger(1))))
    second = ok(sqlite_abis.send("POST", path_of(first["personId"]), encounter(finger(2))))
    read = sqlite_abis.read(first["personId"])
    assert [each["encounterId"] for each in read] == [first["encounterId"], second["encounterId"]]


def test_both_interfaces_see_and_match_the_same_people(abis):
    ok(abis.api.enrol("ada", finger=print_of(1), position=2, dpi=508))
    ok(abis.create("bob", "1", finger(2, biometricSubType="LEFT_THUMB")))
    assert abis.who(finger(1, 1)) == ["ada"]
    assert abis.api.who(finger=print_of(2, 1)) == "bob"
    assert ok(abis.api.get(subject_path("bob")))["templates"][0]["position"] == 6
    (native,) = abis.read("ada")
    assert (
        native["biometricData"][0].items() >= {"biometricSubType": "RIGHT_INDEX", "resolution": 508}.items()
    )
    assert abis.content() == [("ada", native["encounterId"]), ("bob", "1")]
    ok(abis.send("PUT", path_of("ada", native["encounterId"]) + "/galleries", ["g", "h"]))
    assert [each["galleries"] for each in abis.read("ada")] == [["g", "h"]]
    assert abis.api.who("h", finger=print_of(1, 1)) == "ada"


def test_an_update_replaces_the_samples_and_galleries_or_changes_nothing(abis):
    ok(abis.create("ada", "1", finger(1), galleries="gh"))
    before = abis.read("ada", "1")
    broken = encounter(finger(2), {"biometricType": "FINGER", "image": b64(b"no picture")})
    assert abis.send("PUT", path_of("ada", "1"), broken).status_code == 400
    assert abis.read("ada", "1") == before
    ok(abis.send("PUT", path_of("ada", "1"), before))
    ok(abis.send("PUT", path_of("ada", "1"), encounter(finger(2), galleries="h")))
    after = abis.read("ada", "1")
    assert after["createdDate"] == before["createdDate"] < after["updatedDate"]
    assert (abis.who(finger(1, 1), gallery="ALL"), abis.who(finger(2, 1), gallery="ALL")) == ([], ["ada"])
    assert abis.api.names("g") == []
    assert refusal(abis.send("PUT", path_of("ada", "2"), encounter())) == (404, "encounter_not_found")


def test_sending_back_an_encounter_without_its_images_does_not_erase_its_templates(sqlite_abis):
    abis = sqlite_abis
    ok(abis.api.patch("/v1/galleries/g", json={"keep_samples": False}))
    ok(abis.create("ada", "1", finger(1)))
    assert refusal(abis.send("PUT", path_of("ada", "1"), abis.read("ada", "1"))) == (400, "empty_file")
    ok(abis.send("PUT", path_of("ada", "1") + "/galleries", ["h"]))
    assert (abis.who(finger(1, 1)), abis.who(finger(1, 1), gallery="h")) == ([], ["ada"])


def test_an_inactive_encounter_is_not_matched(abis):
    ok(abis.create("ada", "1", finger(1), galleries="gh", status="INACTIVE"))
    for status, found in (("ACTIVE", ["ada"]), ("INACTIVE", [])):
        ok(abis.send("PUT", path_of("ada", "1") + "/status", status=status))
        assert abis.who(finger(1, 1), gallery="ALL") == found
        assert abis.read("ada", "1")["status"] == status
    missing = abis.send("PUT", path_of("ada", "2") + "/status", status="ACTIVE")
    assert (missing.status_code, missing.json()["code"]) == (400, 404)


def test_a_person_goes_with_their_last_encounter(abis):
    for name in "12":
        ok(abis.create("ada", name, finger(int(name)), galleries="gh"))
    assert abis.send("DELETE", path_of("ada", "1")).status_code == 204
    assert (abis.who(finger(1, 1)), abis.who(finger(2, 1))) == ([], ["ada"])
    ok(abis.send("DELETE", path_of("ada", "2")))
    assert abis.api.names("g") == abis.api.names("h") == []
    assert refusal(abis.send("DELETE", "/persons/ada")) == (404, "person_not_found")


@pytest.mark.parametrize("natively", [True, False])
def test_erasing_a_person_leaves_no_row(site, abis, natively):
    ok(abis.create("ada", "1", finger(1)))
    ok(abis.api.delete(subject_path("ada")) if natively else abis.send("DELETE", "/persons/ada"))
    assert site.sql("SELECT id FROM osia_encounters") == site.sql("SELECT id FROM osia_samples") == []
    assert len(audited(abis, "subject.erase")) == 1


def test_a_moved_encounter_outlives_its_first_owner(site, abis):
    ok(abis.create("ada", "1", finger(1, comment="left"), galleries="gh", biographicData={"n": 1}))
    ok(abis.create("ada", "2", finger(2)))
    ok(abis.create("bob", "2", finger(3)))
    before = abis.read("ada", "1")
    assert refusal(abis.send("POST", "/persons/bob/move/ada/encounters/2")) == (409, "encounter_exists")
    assert refusal(abis.send("POST", "/persons/eve/move/ada/encounters/1")) == (404, "person_not_found")
    assert abis.who(finger(1, 1)) == ["ada"]
    ok(abis.send("POST", "/persons/bob/move/ada/encounters/1"))
    assert abis.api.names("h") == ["bob"]
    ok(abis.send("DELETE", "/persons/ada"))
    assert abis.read("bob", "1") | {"updatedDate": ""} == before | {"updatedDate": ""}
    assert abis.who(finger(1, 1)) == abis.who(finger(1, 1), gallery="h") == ["bob"]
    assert abis.content("ALL") == [("bob", "1"), ("bob", "2")]
    site.run("db", "check", "--data")


def test_a_merge_takes_every_encounter_or_none(abis):
    for person, name, seed in (("ada", "1", 1), ("ada", "2", 2), ("bob", "2", 3), ("eve", "3", 4)):
        ok(abis.create(person, name, finger(seed), galleries="g" if person == "eve" else "gh"))
    assert refusal(abis.send("POST", "/persons/bob/merge/ada")) == (409, "encounter_exists")
    assert refusal(abis.send("POST", "/persons/ada/merge/ada")) == (409, "encounter_exists")
    assert len(abis.read("ada")) == 2
    card = "118:1603"
    ok(abis.api.put(subject_path("ada"), json={"attributes": {"desk": 7}, "cards": [card]}))
    ok(abis.send("POST", "/persons/eve/merge/ada"))
    assert [each["encounterId"] for each in abis.read("eve")] == ["1", "2", "3"]
    assert abis.read("eve", "2")["galleries"] == ["g", "h"]
    assert (abis.api.names(), abis.who(finger(2, 1))) == (["bob", "eve"], ["eve"])
    heir = ok(abis.api.get(subject_path("eve")))
    assert (heir["attributes"], heir["cards"]) == ({"desk": 7}, [])
    assert len(audited(abis, "subject.merge")) == 2


def test_a_native_merge_keeps_encounters_of_one_id_apart(sqlite_abis):
    abis = sqlite_abis
    ok(abis.create("ada", "1", finger(1), biographicData="moved"))
    ok(abis.create("bob", "1", finger(2), biographicData="own", galleries="h"))
    ok(abis.create("bob", "2", finger(1, 1), biographicData="other"))
    ok(abis.api.post(subject_path("bob") + "/merge", json={"source": "ada"}))
    assert [each["biographicData"] for each in abis.read("bob")] == ["moved", "own", "other"]


def test_a_match_is_learned_from_but_what_was_learned_is_neither_shown_nor_moved(sqlite_abis):
    def origins(person):
        return [each["origin"] for each in ok(abis.api.get(subject_path(person)))["templates"]]

    abis = sqlite_abis
    ok(abis.api.patch("/v1/galleries/g", json={"self_update": "plain"}))
    ok(abis.create("ada", "1", finger(1)))
    ok(abis.create("bob", "2"))
    ok(abis.verify("ada", finger(1, 1)))
    abis.api.service.settle()
    assert origins("ada") == ["enrolled", "learned"]
    assert len(abis.read("ada", "1")["biometricData"]) == 1
    ok(abis.send("POST", "/persons/bob/move/ada/encounters/1"))
    assert origins("bob") == ["enrolled"]


def test_a_legal_hold_in_one_gallery_blocks_all_that_would_take_data_away(sqlite_abis):
    abis = sqlite_abis
    ok(abis.create("ada", "1", finger(1), galleries="gh"))
    ok(abis.create("bob", "2"))
    ok(abis.api.put(subject_path("ada", "h") + "/hold"))
    before = abis.read("ada")
    for request in (
        ("DELETE", "/persons/ada"),
        ("DELETE", path_of("ada", "1")),
        ("PUT", path_of("ada", "1"), encounter(galleries="gh")),
        ("PUT", path_of("ada", "1") + "/galleries", ["g"]),
        ("POST", "/persons/bob/merge/ada"),
        ("POST", "/persons/bob/move/ada/encounters/1"),
    ):
        assert refusal(abis.send(*request)) == (403, "legal_hold"), request
    assert abis.read("ada") == before


@pytest.mark.parametrize(
    "request_",
    [
        ("POST", "/persons/bob/merge/ada"),
        ("POST", "/persons/bob/move/ada/encounters/1"),
        ("PUT", path_of("ada", "1") + "/galleries", ["h"]),
        ("PUT", path_of("ada", "1"), encounter(finger(1), galleries="h")),
    ],
    ids=["merge", "move", "galleries", "update"],
)
def test_a_suspension_follows_the_samples(sqlite_abis, request_):
    abis = sqlite_abis
    ok(abis.create("ada", "1", finger(1)))
    ok(abis.create("bob", "2"))
    ok(abis.api.put(subject_path("ada"), json={"suspended": True}))
    ok(abis.send(*request_))
    assert abis.who(finger(1, 1), gallery="ALL") == []


def test_consent_is_required_where_the_gallery_asks_and_a_withdrawal_stands(sqlite_abis):
    abis, context = sqlite_abis, {"consent": CONSENT}
    ok(abis.api.patch("/v1/galleries/h", json={"require_consent": True}))
    assert refusal(abis.create("ada", "1", galleries="gh")) == (400, "consent_required")
    assert abis.api.names("g") == []
    ok(abis.create("ada", "1", finger(1), galleries="h", contextualData=context))
    assert ok(abis.api.get(subject_path("ada", "h")))["consent"]["purpose"] == "entry"
    ok(abis.api.put(subject_path("ada", "h") + "/hold"))
    ok(abis.api.delete(subject_path("ada", "h") + "/consent"))
    assert refusal(abis.create("ada", "2", galleries="h", contextualData=context)) == (
        403,
        "consent_withdrawn",
    )
    assert refusal(abis.send("PUT", path_of("ada", "1") + "/galleries", ["g", "h"]))[1] == "consent_withdrawn"


def test_what_cannot_be_matched_is_reported(sqlite_abis):
    iris, slap = finger(2, biometricType="IRIS"), finger(3, biometricSubType="PLAIN_THUMBS")
    ignored = ok(sqlite_abis.create("ada", "1", iris, finger(1), slap))["others"]["ignored"]
    assert [line.partition(":")[0] for line in ignored] == ["biometricData[0]", "biometricData[2]"]
    assert refusal(sqlite_abis.create("ada", "2", iris)) == (400, "no_sample")
    assert refusal(sqlite_abis.create("ada", "2", finger(1), galleries=["typo"])) == (
        400,
        "gallery_not_found",
    )


def test_a_finger_matches_in_every_form_that_osia_has(sqlite_abis):
    abis, pixels = sqlite_abis, pictures.decode(print_of(1), "L")
    bare = {"compression": "NONE", "height": pixels.shape[0], "width": pixels.shape[1], "bitdepth": 8}
    record = biorecords.dumps(biorecords.finger_image_record(print_of(1), dpi=500, position=2))
    forms = {
        "bare": {"image": b64(pixels.tobytes()), **bare},
        "record": {"image": b64(record)},
        "wsq": {"image": b64(pictures.encode(pixels, pictures.PictureCodec.WSQ)), "compression": "WSQ"},
        "minutiae": {"template": b64(minutiae_of(1))},
    }
    for name, form in forms.items():
        ok(abis.create(name, "1", {"biometricType": "FINGER", **form}))
        ok(abis.send("PUT", path_of(name, "1"), abis.read(name, "1")))
    assert sorted(abis.who(finger(1, 1))) == sorted(forms)


@pytest.mark.parametrize(
    "name",
    ["ISO_19794_2", "ISO_19794_2_NS", "ISO_19794_2_CS", "ISO_19794_2_2011", "ANSI_378", "ANSI_378_2009"],
)
def test_a_template_that_is_read_out_matches_again(sqlite_abis, name):
    abis = sqlite_abis
    ok(abis.create("ada", "1", finger(1, biometricSubType="RIGHT_INDEX", instance="a"), finger(2)))
    (computed,) = ok(abis.send("GET", path_of("ada", "1") + "/templates", templateFormat=name, instance="a"))
    assert (computed["templateFormat"], computed["biometricSubType"]) == (name, "RIGHT_INDEX")
    assert abis.who(computed) == ["ada"]


def test_a_face_is_enrolled_matched_and_has_only_the_engines_template(sqlite_abis):
    abis, templates = sqlite_abis, path_of("ada", "1") + "/templates"
    face, stranger = ({"biometricType": "FACE", "image": b64(photo(name))} for name in ("collins", "hopper"))
    ok(abis.create("ada", "1", face))
    assert (abis.who(face), abis.who(stranger)) == (["ada"], [])
    (computed,) = ok(abis.send("GET", templates))
    assert computed["templateFormat"] == "BIOKEEP" and base64.b64decode(computed["template"])
    assert ok(abis.send("GET", templates, templateFormat="ANSI_378")) == []
    assert refusal(abis.send("GET", templates, biometricType="FINGER")) == (404, "template_not_found")
    assert refusal(abis.send("GET", templates, templateFormat="OTHER")) == (400, "unknown_format")


def test_gallery_content_is_paged_and_lists_an_encounter_once(abis):
    people = {"ada": "gh", "=1+1": "h", "eve": "hg", "zed": "g"}
    for person, galleries in people.items():
        ok(abis.create(person, "1", galleries=galleries))
    assert ok(abis.send("GET", "/galleries")) == ["g", "h"]
    pages = [abis.content("ALL", offset=offset, limit=3) for offset in (0, 3, 6)]
    assert [[person for person, _ in page] for page in pages] == [["ada", "=1+1", "eve"], ["zed"], []]
    text = abis.send("GET", "/galleries/h", headers={"Accept": "text/csv"}).text
    assert list(csv.reader(io.StringIO(text)))[1:] == [["ada", "1"], ["'=1+1", "1"], ["eve", "1"]]
    assert refusal(abis.send("GET", "/galleries/nowhere")) == (404, "gallery_not_found")


def test_encounters_survive_a_backup(site, start, tmp_path):
    with site.api() as api:
        api.gallery(face_engine="builtin")
        ok(
            api.post(
                f"/osia/v1{path_of('ada', '1')}?transactionId=1", json=encounter(finger(1, comment="kept"))
            )
        )
    site.run("keys", "export", tmp_path / "keys")
    site.run("backup", tmp_path / "backup")
    site.run("restore", tmp_path / "backup")
    assert start(site).read("ada", "1")["biometricData"][0]["comment"] == "kept"
