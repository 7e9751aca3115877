import pytest

from support.abis import finger, path_of, refusal
from support.client import ok, subject_path
from support.samples import print_of


@pytest.fixture
def enrolled(sqlite_abis):
    """Ada and her double have the same finger."""
    abis = sqlite_abis
    ok(abis.create("ada", "a", finger(1), galleries="gh", biographicData={"born": "1985-11-30", "sex": "F"}))
    ok(abis.create("double", "d", finger(1, 2), biographicData={"born": "1970-01-01"}))
    ok(abis.create("bob", "b", finger(2), galleries="h"))
    return abis


def test_identify_lists_each_matching_person_once_with_their_galleries(enrolled):
    first, second = ok(enrolled.identify(finger(1), gallery="ALL"))
    assert [(each["personId"], each["rank"]) for each in (first, second)] == [("ada", 1), ("double", 2)]
    detail = {"encounterId": "a", "biometricType": "FINGER", "galleries": ["g", "h"], "score": first["score"]}
    assert first["scores"] == [detail]
    assert enrolled.who(finger(1), maxNbCand=1) == ["ada"]
    assert (enrolled.who(finger(2, 1)), enrolled.who(finger(2, 1), gallery="ALL")) == ([], ["bob"])
    assert refusal(enrolled.identify(finger(1), gallery="nowhere")) == (404, "gallery_not_found")


def test_a_search_finds_more_matches_than_it_first_looks_for(abis):
    for number in range(7):
        ok(abis.create(f"twin {number}", "1", finger(1), biographicData={"n": number}))
    assert len(abis.who(finger(1, 1))) == 7
    assert [abis.who(finger(1, 1), filter={"n": n}) for n in (0, 6)] == [["twin 0"], ["twin 6"]]


def test_a_threshold_can_be_raised_but_not_lowered(enrolled):
    for threshold in (0, -5):
        assert enrolled.who(finger(9), threshold=threshold) == []
        assert ok(enrolled.verify("ada", finger(9), threshold=threshold))["decision"] is False
        pair = {"biometricData1": [finger(1)], "biometricData2": [finger(9)]}
        assert ok(enrolled.send("POST", "/verify", pair, threshold=threshold))["decision"] is False
    assert enrolled.who(finger(1, 1), threshold=3500) == []
    assert ok(enrolled.verify("ada", finger(1, 1), threshold=3500))["decision"] is False


def test_a_filter_narrows_the_candidates_and_the_samples(enrolled):
    for criteria, found in (
        ({"bornMin": "1980-01-01", "bornMax": "2019-12-31"}, ["ada"]),
        ({"bornMax": "1979-12-31"}, ["double"]),
        ({"sex": ["F", "X"], "biometricType": ["FINGER", "IRIS"]}, ["ada"]),
        ({"bornMin": 5}, []),
    ):
        assert enrolled.who(finger(1, 1), filter=criteria) == found, criteria
    assert refusal(enrolled.identify(finger(1), filter={"biometricType": "FACE"})) == (400, "no_sample")


def test_a_search_with_stored_samples_finds_the_others_who_have_them(enrolled):
    def found(path):
        return [each["personId"] for each in ok(enrolled.send("POST", f"/identify/{path}"))]

    assert (found("g/ada"), found("h/double/encounters/d"), found("ALL/bob")) == (["double"], ["ada"], [])
    ok(enrolled.send("PUT", path_of("ada", "a") + "/status", status="INACTIVE"))
    assert refusal(enrolled.send("POST", "/identify/g/ada")) == (400, "no_sample")
    assert found("g/ada/encounters/a") == ["double"]
    assert refusal(enrolled.send("POST", "/identify/g/eve")) == (404, "person_not_found")


def test_verify_gives_the_native_score_and_is_audited(enrolled):
    answer = ok(enrolled.verify("ada", finger(1, 1)))
    (entry,) = ok(enrolled.api.get("/v1/audit", params={"action": "verify"}))["entries"]
    assert answer["decision"] is True and entry["details"]["result"] == "match"
    assert answer["scores"][0]["score"] == ok(enrolled.api.verify("ada", finger=print_of(1, 1)))["score"]
    assert ok(enrolled.verify("bob", finger(2, 1), gallery="ALL"))["decision"] is True
    assert refusal(enrolled.verify("bob", finger(2, 1))) == (404, "person_not_found")
    pair = {"biometricData1": [finger(1)], "biometricData2": [finger(1, 1)]}
    assert ok(enrolled.send("POST", "/verify", pair))["decision"] is True


def test_a_suspension_holds_in_its_gallery_and_in_all(enrolled):
    ok(enrolled.api.put(subject_path("ada", "h"), json={"suspended": True}))
    for gallery, matches in (("g", True), ("h", False), ("ALL", False)):
        assert ("ada" in enrolled.who(finger(1, 1), gallery=gallery)) is matches
        assert ok(enrolled.verify("ada", finger(1, 1), gallery=gallery))["decision"] is matches


def test_failed_verifications_count_together_with_the_native_ones(enrolled):
    for _ in range(5):
        ok(enrolled.verify("ada", finger(9)))
        ok(enrolled.api.verify("ada", finger=print_of(9)))
    refused = enrolled.verify("ada", finger(1, 1))
    assert refusal(refused) == (403, "too_many_failures") and int(refused.headers["Retry-After"]) > 0


def test_decisions_are_counted_in_the_metrics(enrolled):
    assert enrolled.who(finger(1)) and not enrolled.who(finger(9))
    assert ok(enrolled.verify("ada", finger(1)))["decision"]
    counted = [line for line in enrolled.api.get("/metrics").text.splitlines() if "decisions_total{" in line]
    assert sorted(counted) == [
        'biokeep_decisions_total{match="no",route="/osia/v1/identify/{galleryId}"} 1.0',
        'biokeep_decisions_total{match="yes",route="/osia/v1/identify/{galleryId}"} 1.0',
        'biokeep_decisions_total{match="yes",route="/osia/v1/verify/{galleryId}/{personId}"} 1.0',
    ]


def test_a_gallery_name_that_cannot_be_used_is_refused_in_plain_words(sqlite_api):
    for name, cause in (("ALL", "reserved"), ("my staff", "start with a letter or digit")):
        refused = sqlite_api.post("/v1/galleries", json={"name": name})
        assert refused.status_code == 422
        assert cause in refused.json()["detail"]
