import base64

import pytest

from biokeep import clock
from biokeep.gallery import erasing
from biokeep.gallery.callers import COMMAND_LINE
from support.client import ok, problem, subject_path
from support.samples import minutiae_of, print_of

CONSENT = {"purpose": "entry", "legal_basis": "consent", "date": "2024-05-01"}


def test_awkward_ids_live_side_by_side(api):
    names = ["a", "/a", "a/export", "50%?", "a%2Fexport", "A", " a", "a#b", "<b>'\";--", "李/../x", "a+b"]
    for seed, name in enumerate(names):
        ok(api.enrol(name, record=minutiae_of(seed)))
    for seed, name in enumerate(names):
        assert ok(api.get(subject_path(name)))["subject"] == name
        assert api.who(record=minutiae_of(seed)) == name
        assert api.delete(subject_path(name)).status_code == 204
        assert problem(api.get(subject_path(name))) == (404, "subject_not_found")
        assert api.names() == names[seed + 1 :]


def test_ids_are_compared_after_nfc(api):
    ok(api.enrol("Zoe\u0308", record=minutiae_of(1)))
    assert ok(api.get(subject_path("Zo\u00eb")))["subject"] == "Zo\u00eb"


@pytest.mark.parametrize("name", ["", ".", "..", "a\nb", "a\0", "x" * 257])
def test_an_impossible_id_is_refused(sqlite_api, name):
    sent = {"subject": name, "record": base64.b64encode(minutiae_of(1)).decode()}
    assert problem(sqlite_api.post("/v1/galleries/g/enroll", json=sent)) == (422, "invalid_request")


def test_pages_cover_every_subject_once(api):
    for number in range(5):
        ok(api.put(subject_path(f"s{number}"), json={}))
    first = ok(api.get("/v1/galleries/g/subjects", params={"limit": 3}))
    ok(api.delete(subject_path("s2")))
    second = ok(api.get("/v1/galleries/g/subjects", params={"limit": 3, "after": first["next"]}))
    assert [each["subject"] for each in first["subjects"] + second["subjects"]] == [
        "s0",
        "s1",
        "s2",
        "s3",
        "s4",
    ]
    assert (first["total"], second["next"]) == (5, None)


def test_put_changes_only_what_it_names(api):
    ok(api.enrol("ada", finger=print_of(1), attributes='{"desk": 7}'))
    changed = ok(api.put(subject_path("ada"), json={"consent": CONSENT}))
    assert changed["attributes"] == {"desk": 7}
    assert [each["origin"] for each in changed["templates"]] == ["enrolled"]


def test_erasing_a_template_leaves_the_others(api):
    first, second = ok(api.enrol("ada", finger=[print_of(1), print_of(2)]))["templates"]
    assert api.who(finger=print_of(1, 1)) == "ada"
    ok(api.delete(f"{subject_path('ada')}/templates/{first['id']}"))
    assert problem(api.get(f"{subject_path('ada')}/templates/{first['id']}")) == (404, "template_not_found")
    assert api.get(f"{subject_path('ada')}/templates/{second['id']}/sample").content == print_of(2)
    assert (api.who(finger=print_of(1, 1)), api.who(finger=print_of(2, 1))) == (None, "ada")
    assert api.service.indexes.templates() == 1


def test_an_erased_gallerys_name_starts_empty(api, site):
    ok(api.enrol("ada", record=minutiae_of(1)))
    ok(api.delete("/v1/galleries/g"))
    assert problem(api.identify(record=minutiae_of(1))) == (404, "gallery_not_found")
    assert site.sql("SELECT id FROM ciphertexts WHERE sealed IS NOT NULL") == []
    api.gallery(face_engine="builtin")
    assert api.who(record=minutiae_of(1)) is None


def test_a_gallery_can_require_consent_and_withdrawal_erases(api):
    ok(api.patch("/v1/galleries/g", json={"require_consent": True}))
    assert problem(api.enrol("ada", record=minutiae_of(1))) == (422, "consent_required")
    ok(api.put(subject_path("ada"), json={"consent": CONSENT}))
    ok(api.enrol("ada", record=minutiae_of(1)))
    assert ok(api.delete(f"{subject_path('ada')}/consent")) == {"erased": True}
    assert api.names() == []


def test_a_legal_hold_blocks_every_erasure_until_it_is_lifted(api):
    path = subject_path("ada")
    template = ok(api.enrol("ada", record=minutiae_of(1)))["templates"][0]["id"]
    ok(api.put(f"{path}/hold"))
    for target in (path, f"{path}/templates/{template}", "/v1/galleries/g"):
        assert problem(api.delete(target)) == (409, "legal_hold")
    assert ok(api.delete(f"{path}/consent")) == {"erased": False}
    assert api.who(record=minutiae_of(1)) is None
    assert problem(api.put(path, json={"suspended": False})) == (409, "consent_withdrawn")
    ok(api.delete(f"{path}/hold"))
    assert api.names() == []


def test_retention_counts_from_the_last_match(api, site):
    ok(api.patch("/v1/galleries/g", json={"retention_days": 30}))
    for seed, name in enumerate(["idle", "held", "regular"]):
        ok(api.enrol(name, record=minutiae_of(seed)))
    ok(api.put(f"{subject_path('held')}/hold"))
    site.sql("UPDATE subjects SET last_used_at = last_used_at - :age", age=20 * clock.DAY_MS)
    assert api.who(record=minutiae_of(2)) == "regular"
    gallery = api.service.gallery(COMMAND_LINE, "g")
    assert erasing.erase_expired(api.service, gallery, clock.now_ms() + 9 * clock.DAY_MS) == 0
    assert erasing.erase_expired(api.service, gallery, clock.now_ms() + 11 * clock.DAY_MS) == 1
    assert api.names() == ["held", "regular"]


def test_one_call_gives_everything_held_on_a_person(api):
    ok(api.enrol("ada", finger=print_of(1), attributes='{"desk": 7}'))
    ok(api.enrol("bob", finger=print_of(2)))
    assert api.who(finger=print_of(1, 1)) == "ada"
    held = ok(api.get(f"{subject_path('ada')}/everything"))
    assert held["attributes"] == {"desk": 7}
    assert [base64.b64decode(each["file"]) for each in held["samples"]] == [print_of(1)]
    assert [entry["action"] for entry in held["audit"]] == ["enroll", "identify"]


def test_a_retried_write_happens_once(api):
    retry = {"Idempotency-Key": "42"}
    first = api.enrol("ada", record=minutiae_of(1), headers=retry)
    again = api.enrol("ada", record=minutiae_of(1), headers=retry)
    assert (again.status_code, again.json()) == (201, first.json())
    assert again.headers["Idempotent-Replayed"] == "true"
    assert problem(api.enrol("ada", record=minutiae_of(2), headers=retry)) == (422, "idempotency_key_reused")
    for _ in range(2):
        assert api.delete(subject_path("ada"), headers={"Idempotency-Key": "43"}).status_code == 204
    assert problem(api.enrol("ada", record=minutiae_of(1), headers=retry)) == (409, "answer_erased")
    assert api.names() == []
