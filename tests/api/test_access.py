import re
from collections import defaultdict

import pytest

from biokeep import clock
from biokeep.api.routes import EVERY_ROUTE
from biokeep.gallery.throttle import Throttle
from support.client import Client, ok, problem
from support.samples import minutiae_of

# Written out apart from the routes, so that a slip in either shows.
FOR_DEVICES = r"POST .*/(verify|identify|detect)|.*/continuous.*"
FOR_ADMINS = "|".join(
    [
        r".* /v1/(apikeys|audit|outputs|jobs).*",
        r".*/(hold|impostors)",
        r"POST .*{gallery}/(prune|import|export|dedup)",
        r"(POST|PATCH|DELETE) /v1/(galleries|doors)(/{\w+})?",
        r"(PUT|DELETE) .*/schedules/.*",
    ]
)


def address(route, gallery="absent"):
    return route.path.format_map(defaultdict(lambda: "1", gallery=gallery, subject="ada", key="0" * 12))


def test_every_route_for_each_role(sqlite_api):
    nobody = Client(sqlite_api.base_url, None, transport=sqlite_api._transport)
    clients = {role: sqlite_api.with_role(role) for role in ("device", "operator", "admin")}
    for route in EVERY_ROUTE:
        name = f"{route.method} {route.path}"
        assert problem(nobody.request(route.method, address(route))) == (401, "unauthorized"), name
        allowed = {"device": re.fullmatch(FOR_DEVICES, name), "operator": not re.fullmatch(FOR_ADMINS, name)}
        for role, client in clients.items():
            status = client.request(route.method, address(route)).status_code
            assert status in ((200, 404, 422) if allowed.get(role, True) else (403,)), (role, name)
    assert [nobody.get(path).status_code for path in ("/healthz", "/readyz", "/openapi.json", "/docs")] == [
        200
    ] * 4
    assert [client.get("/metrics").status_code for client in (nobody, *clients.values())] == [
        401,
        403,
        200,
        200,
    ]


def test_a_device_gets_decisions_and_nothing_else(api):
    ok(api.enrol("ada", record=minutiae_of(1)))
    device = api.with_role("device")
    assert ok(device.verify("ada", record=minutiae_of(1, 1))) == {"match": True}
    assert ok(device.verify("nobody", record=minutiae_of(1, 1))) == {"match": False}
    assert ok(device.identify(record=minutiae_of(1, 1))) == {"match": "ada"}
    assert ok(device.identify(record=minutiae_of(2))) == {"match": None}
    assert problem(device.verify("ada", record=minutiae_of(1), threshold=9)) == (403, "forbidden")


def test_identify_is_a_right_of_its_own(sqlite_api):
    ok(sqlite_api.enrol("ada", record=minutiae_of(1)))
    clerk = sqlite_api.with_role("operator", identify=False)
    assert ok(clerk.verify("ada", record=minutiae_of(1)))["match"]
    assert problem(clerk.identify(record=minutiae_of(1))) == (403, "forbidden")
    assert "ada" not in clerk.enrol("eve", record=minutiae_of(1)).text


def test_a_key_limited_to_other_galleries_reaches_nothing_here(sqlite_api):
    ok(sqlite_api.enrol("ada", record=minutiae_of(1)))
    limited = sqlite_api.with_role("admin", galleries=["other"])
    bodies = {name: {"subject": "ada"} for name in ("enroll", "verify", "continuous")} | {
        "{encounter}": {"active": False}
    }
    bodies |= {
        "{schedule}": {"time_zone": "UTC", "periods": []},
        "merge": {"source": "bob"},
        "import": {"archive": ""},
    }
    for route in EVERY_ROUTE:
        if "{gallery}" in route.path or re.match("/v1/(apikeys|audit)", route.path):
            last = route.path.rpartition("/")[2]
            body = {"role": "admin"} if last == "apikeys" else bodies.get(last, {})
            query = {"format": "iso19794-2:2011"} if route.name == "export_record" else {}
            answer = limited.request(route.method, address(route, "g"), json=body, params=query)
            assert problem(answer) == (403, "forbidden"), route.name
    assert ok(limited.get("/v1/galleries")) == {"galleries": []}


def test_revoked_expired_and_edited_keys_stop_working(api, site, monkeypatch):
    revoked, edited = api.with_role("operator"), api.with_role("device")
    expiring = api.with_role("operator", expires_at=clock.to_datetime(clock.now_ms() + 60_000).isoformat())
    assert revoked.names() == expiring.names() == []
    site.run("apikey", "revoke", revoked.key)
    assert problem(revoked.get("/v1/galleries")) == (401, "unauthorized")
    site.sql("UPDATE api_keys SET rights = replace(rights, 'device', 'admin')")
    assert problem(edited.get("/v1/galleries")) == (401, "unauthorized")
    later = clock.now_ms() + 61_000
    monkeypatch.setattr(clock, "now_ms", lambda: later)
    assert problem(expiring.get("/v1/galleries")) == (401, "key_expired")
    assert "revoked" in site.run("apikey", "list").stdout


def test_one_failing_device_does_not_lock_a_person_out_elsewhere(sqlite_api):
    ok(sqlite_api.enrol("ada", record=minutiae_of(1)))
    ok(sqlite_api.enrol("bob", record=minutiae_of(3)))
    guessing, other = sqlite_api.with_role("device"), sqlite_api.with_role("device")
    for _ in range(10):
        assert ok(guessing.verify("ada", record=minutiae_of(2))) == {"match": False}
    throttled = guessing.verify("ada", record=minutiae_of(1))
    assert problem(throttled) == (429, "too_many_failures")
    assert 0 < int(throttled.headers["Retry-After"]) <= 30
    assert ok(other.verify("ada", record=minutiae_of(1)))["match"]
    assert ok(guessing.verify("bob", record=minutiae_of(3)))["match"]


@pytest.mark.parametrize(("elapsed_s", "wait_s"), [(0, 30), (29, 1), (30, 0)])
def test_a_throttle_drains(elapsed_s, wait_s):
    now = 0
    throttle = Throttle(burst=2, drain_s=30, now=lambda: now)
    assert [throttle.settle("door", failed=True) for _ in range(2)] == [0, 0]
    now = elapsed_s
    assert throttle.settle("door", failed=False) == wait_s
