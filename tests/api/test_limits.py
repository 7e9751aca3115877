import json
import socket
import time
from contextlib import ExitStack

import pytest

from biokeep.api.parsing import MAX_BODY_BYTES
from support.client import ok, problem, subject_path
from support.samples import minutiae_of

JSON = {"Content-Type": "application/json"}
VERIFY = "/v1/galleries/g/verify"


def begin(api, *headers, path=VERIFY):
    """A connection that has sent a request's head, and no body yet."""
    connection = socket.create_connection((api.base_url.host, api.base_url.port), timeout=20)
    lines = [f"POST {path} HTTP/1.1", "Host: test", f"Authorization: Bearer {api.key}", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection


def code_of(connection):
    with connection, connection.makefile("rb") as answer:
        return json.loads(answer.read().partition(b"\r\n\r\n")[2])["code"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b'{"subject": ', (400, "malformed_json")),
        (b'{"subject": "\xff"}', (400, "malformed_json")),
        (b"[]", (422, "invalid_request")),
        (b'{"subject": "a", "subject": "b"}', (422, "invalid_request")),
        (b'{"subject": "\\ud800"}', (422, "invalid_request")),
        (b'{"subject": "a", "\\ud800": 1}', (422, "invalid_request")),
        (b'{"subject": "a", "treshold": 9}', (422, "invalid_request")),
        (b'{"subject": "a", "threshold": NaN}', (422, "invalid_request")),
        (b"[" * 17 + b"]" * 17, (413, "json_too_deep")),
        (b"[" * 5000 + b"]" * 5000, (413, "json_too_deep")),
        (b"[" + b"0," * 30_000 + b"0]", (413, "json_too_large")),
    ],
    ids=range(11),
)
def test_bad_json_is_refused_by_cause(sqlite_api, body, expected):
    assert problem(sqlite_api.post(VERIFY, content=body, headers=JSON)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(sqlite_api, encoding):
    body = '{\r\n"attributes": {"name": "Zoë"}\r\n}'.encode(encoding)
    assert ok(sqlite_api.put(subject_path("z"), content=body, headers=JSON))["attributes"] == {"name": "Zoë"}


def test_other_mistakes_get_problem_documents(sqlite_api):
    api, form = sqlite_api, {"Content-Type": "multipart/form-data; boundary=x"}
    assert problem(api.post(VERIFY, data={"subject": "a"})) == (415, "unsupported_media_type")
    assert problem(api.post(VERIFY, content=b"--x\r\nContent-Disp", headers=form)) == (
        400,
        "malformed_request",
    )
    assert problem(api.get(VERIFY)) == (405, "method_not_allowed")
    assert problem(api.get("/v1/galleries/g/subjects/%ff")) == (422, "invalid_request")
    for path in ("/v1/galleries/", "/v1//galleries", "/v1/galleries/g/subjects//a", "/docs/..%2f__init__.py"):
        assert problem(api.get(path)) == (404, "not_found")


def test_stated_limits(sqlite_api):
    api = sqlite_api
    assert code_of(begin(api, f"Content-Length: {MAX_BODY_BYTES + 1}")) == "body_too_large"
    assert problem(api.post("/v1/galleries", json={"name": "x" * 300_000})) == (413, "body_too_large")
    assert problem(api.post("/v1/galleries", content=iter([b" " * 300_000]), headers=JSON)) == (
        413,
        "body_too_large",
    )
    assert (
        problem(api.enrol("a", record=[minutiae_of(1)] * 11, finger=[minutiae_of(1)] * 11))[1]
        == "too_many_samples"
    )
    assert problem(api.enrol("a", dpi=[500] * 300)) == (413, "too_many_parts")


def test_a_chunked_body_is_read(sqlite_api):
    assert ok(sqlite_api.put(subject_path("a"), content=iter([b'{"suspended"', b": true}"]), headers=JSON))[
        "suspended"
    ]


def test_a_body_that_stops_short_changes_nothing(sqlite_api):
    connection = begin(
        sqlite_api, "Content-Type: application/json", "Content-Length: 99", path="/v1/galleries"
    )
    connection.sendall(b'{"name": "half"}')
    connection.shutdown(socket.SHUT_WR)
    assert code_of(connection) == "malformed_request"
    assert len(ok(sqlite_api.get("/v1/galleries"))["galleries"]) == 1


def test_overload_gets_503_until_there_is_room(sqlite_site):
    with sqlite_site.api(queue=2) as api:

        def wait_for(in_hand):
            while f"biokeep_requests_in_hand {in_hand}.0" not in api.get("/metrics").text:
                time.sleep(0.01)

        with ExitStack() as slow:
            for _ in range(2):
                slow.enter_context(begin(api, "Content-Length: 10"))
            wait_for(2)
            refused = api.get("/v1/galleries")
            assert (problem(refused), refused.headers["Retry-After"]) == ((503, "overloaded"), "1")
            assert api.get("/readyz").is_success
        wait_for(0)
        assert api.get("/v1/galleries").is_success
