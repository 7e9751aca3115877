import time

from support.client import ok, problem, subject_path
from support.samples import minutiae_of, photo, print_of

QUEUE = "/v1/galleries/g/duplicates"


def pairs(api):
    return [(each["subject"], each["other"]) for each in ok(api.get(QUEUE))["duplicates"]]


def test_a_flagged_pair_waits_until_it_is_merged(api, site):
    ok(api.patch("/v1/galleries/g", json={"duplicates": "flag"}))
    ok(api.enrol("ada", record=minutiae_of(1), attributes='{"desk": 1}'))
    second = ok(
        api.enrol("lovelace", finger=[print_of(1, 1), print_of(2)], attributes='{"desk": 2, "floor": 3}')
    )
    ok(api.put(subject_path("lovelace"), json={"groups": ["vault"]}))
    assert second["flagged"]
    assert pairs(api) == [("lovelace", "ada")]
    merged = ok(api.post(f"{subject_path('ada')}/merge", json={"source": "lovelace"}))
    assert (len(merged["templates"]), merged["attributes"], merged["groups"]) == (
        3,
        {"desk": 1, "floor": 3},
        [],
    )
    assert (api.names(), pairs(api), api.who(record=minutiae_of(2, 1))) == (["ada"], [], "ada")
    assert site.json("db", "check", "--data")["ok"]


def test_strangers_are_not_merged_by_mistake(api):
    for seed, name in enumerate(["ada", "bob"]):
        ok(api.enrol(name, record=minutiae_of(seed)))
    merge = f"{subject_path('ada')}/merge"
    assert problem(api.post(merge, json={"source": "bob"})) == (409, "subject_mismatch")
    ok(api.put(subject_path("bob"), json={"suspended": True}))
    assert ok(api.post(merge, json={"source": "bob", "add": True}))["suspended"]


def test_dedup_finds_each_pair_until_it_is_dismissed(api, site):
    ok(api.patch("/v1/galleries/g", json={"duplicates": "allow"}))
    for seed in range(40):
        ok(api.enrol(f"s{seed}", record=minutiae_of(seed % 38, seed // 38), position=1 + seed % 3))
    for name, face in (("c1", "collins"), ("h", "hopper"), ("c2", "collins")):
        ok(api.enrol(name, face=photo(face)))
    expected = [("c2", "c1"), ("s38", "s0"), ("s39", "s1")]
    assert (
        sorted((each["subject"], each["other"]) for each in site.json("gallery", "dedup", "g")["duplicates"])
        == expected
    )
    assert sorted(pairs(api)) == expected
    ok(api.delete(f"{QUEUE}/{ok(api.get(QUEUE))['duplicates'][0]['id']}"))
    job = ok(api.post("/v1/galleries/g/dedup"))
    while (job := ok(api.get(f"/v1/jobs/{job['id']}")))["state"] == "running":
        time.sleep(0.02)
    assert (job["state"], job["done"], job["counts"], len(pairs(api))) == ("done", 43, {"pairs": 2}, 2)
