"""Sessions, over HTTP alone."""

from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from biokeep import clock
from biokeep.gallery import sessions
from support.client import Client, ok, problem
from support.samples import minutiae_of, print_of

SESSION = "/console/session"


def sign_in(api, key=None):
    """A client that has the session's cookie and token, and no key."""
    browser = Client(api.base_url, None, transport=api._transport)
    token = ok(browser.post(SESSION, headers={"Authorization": f"Bearer {key or api.key}"}))["token"]
    browser.headers["Biokeep-Session"] = token
    return browser


def test_a_session_has_the_rights_of_its_key(sqlite_api):
    sqlite_api.gallery("other", face_engine="builtin")
    browser = sign_in(sqlite_api, sqlite_api.with_role("operator", galleries=["g"]).key)
    assert ok(browser.get(SESSION))["role"] == "operator"
    assert ok(browser.get("/v1/galleries/g"))["name"] == "g"
    for path in ("/v1/galleries/other", "/v1/apikeys"):
        assert problem(browser.get(path)) == (403, "forbidden")


def test_only_a_live_key_of_an_operator_signs_in(sqlite_api):
    for key, status in ((sqlite_api.with_role("device").key, 403), (sqlite_api.key[:-1], 401)):
        response = sqlite_api.post(SESSION, headers={"Authorization": f"Bearer {key}"})
        assert (response.status_code, response.headers.get("Set-Cookie")) == (status, None)


def test_the_cookie_is_guarded_and_is_secure_behind_tls(sqlite_api):
    cookie = sqlite_api.post(SESSION).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=Strict", "Max-Age=28800"} <= set(cookie.split("; "))
    assert "Secure" not in cookie
    proxied = sqlite_api.post(SESSION, headers={"Origin": "https://biokeep.example"})
    assert "Secure" in proxied.headers["Set-Cookie"].split("; ")


def test_neither_the_cookie_nor_the_token_works_alone(sqlite_api):
    forged, borrowed, cookieless = (sign_in(sqlite_api) for _ in range(3))
    borrowed.headers["Biokeep-Session"] = forged.headers.pop("Biokeep-Session")
    cookieless.cookies.clear()
    for browser in (forged, borrowed, cookieless):
        for method, path in (
            ("DELETE", "/v1/galleries/g"),
            ("GET", "/v1/galleries"),
            ("POST", "/console/preview"),
            ("GET", "/console/practice/1/0"),
        ):
            assert browser.request(method, path).status_code == 401
    preflight = forged.options("/v1/galleries/g", headers={"Origin": "https://elsewhere.example"})
    assert not [name for name in preflight.headers if name.startswith("access-control")]


def test_every_server_honours_a_session_and_its_end(site):
    with site.api() as first, site.api() as second:
        here, there = sign_in(first), Client(second.base_url, None, transport=second._transport)
        there.cookies, there.headers = dict(here.cookies), here.headers
        assert ok(there.get("/v1/galleries")) == {"galleries": []}
        ok(here.delete(SESSION))
        assert problem(there.get("/v1/galleries")) == (401, "session_ended")
        actions = [entry["action"] for entry in ok(first.get("/v1/audit"))["entries"]]
        assert actions[-2:] == ["console.sign_in", "console.sign_out"]


def test_signing_out_ends_an_event_stream(sqlite_api):
    browser = sign_in(sqlite_api)
    with browser.stream("GET", "/v1/events/stream") as stream:
        ok(browser.delete(SESSION))
        assert stream.status_code == 200
        assert len(list(islice(stream.iter_lines(), 20))) < 20


def test_a_session_ends_with_its_key(sqlite_api, monkeypatch):
    soon = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    expiring = sign_in(sqlite_api, sqlite_api.with_role("admin", expires_at=soon).key)
    revoked = sign_in(sqlite_api, sqlite_api.with_role("admin").key)
    ok(sqlite_api.delete(f"/v1/apikeys/{ok(revoked.get(SESSION))['key']}"))
    assert problem(revoked.get("/v1/galleries")) == (401, "unauthorized")
    later = clock.now_ms() + 2 * 3600_000
    monkeypatch.setattr(clock, "now_ms", lambda: later)
    assert problem(expiring.get("/v1/galleries")) == (401, "key_expired")


def test_a_session_expires_and_cannot_be_extended_in_the_database(sqlite_site, sqlite_api, monkeypatch):
    browser = sign_in(sqlite_api)
    later = clock.now_ms() + 1000 * sessions.LIFETIME_S
    monkeypatch.setattr(clock, "now_ms", lambda: later)
    assert problem(browser.get("/v1/galleries")) == (401, "session_ended")
    with sqlite_api.service.store.write() as transaction:
        transaction.connection.exec_driver_sql("UPDATE console_sessions SET expires_at = expires_at + 60000")
    assert problem(browser.get("/v1/galleries")) == (500, "damaged_data")
    later += 60_000
    sign_in(sqlite_api)
    assert sqlite_site.sql("SELECT count(*) FROM console_sessions") == [(1,)]


def test_the_database_holds_no_secret_of_a_session(sqlite_site, sqlite_api):
    browser = sign_in(sqlite_api)
    for secret in (sqlite_api.key, browser.headers["Biokeep-Session"], *browser.cookies.values()):
        assert secret.encode() not in sqlite_site.stored_bytes()


def test_a_subject_is_named_by_header_and_a_lost_header_is_refused(sqlite_api):
    path = "/v1/galleries/g/subjects/%7F"
    assert ok(sqlite_api.put(path, json={}, headers={"Biokeep-Subject": "a%2F%C3%A9"}))["subject"] == "a/é"
    assert problem(sqlite_api.put(path, json={})) == (422, "invalid_request")


def test_the_page_allows_only_its_own_scripts(sqlite_api):
    policy = sqlite_api.get("/").headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
    assert sqlite_api.get("/console/static/%2E%2E/previews.py").status_code == 404


@pytest.mark.parametrize(("sample", "kind"), [(print_of, "grey"), (minutiae_of, "record")])
def test_a_preview_tells_its_kind_and_is_not_stored(sqlite_api, sample, kind):
    headers = sign_in(sqlite_api).post("/console/preview", content=sample(1)).headers
    assert (headers["Biokeep-Kind"], headers["Cache-Control"]) == (kind, "no-store")


def test_a_preview_refuses_what_it_cannot_show(sqlite_api):
    browser = sign_in(sqlite_api)
    for content, status in (
        (b"", 422),
        (b"plain text", 422),
        (print_of(1)[:999], 422),
        (bytes(33 << 20), 413),
    ):
        assert problem(browser.post("/console/preview", content=content))[0] == status
