"""A client of the REST API. It needs only the standard library, so the file can be copied to a reader."""

import base64
import http.client
import json
import ssl
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote, urlencode, urlsplit

T = TypeVar("T")
File = bytes | Path
EventType = Literal["access.granted", "access.denied", "access.logged"]

_BROKEN = (OSError, http.client.HTTPException)
_RESUME_S = 1


class Samples(TypedDict, total=False):
    face: File | Sequence[File]
    depth: File | Sequence[File]
    finger: File | Sequence[File]
    record: File | Sequence[File]
    dpi: int | Sequence[int]
    position: int | Sequence[int]
    face_choice: Literal["center", "largest"]
    format: str


class SubjectFields(TypedDict, total=False):
    """A card is `FACILITY:NUMBER`, or `FORMAT:FACILITY:NUMBER`."""

    attributes: Mapping[str, Any]
    cards: Sequence[str]
    groups: Sequence[str]
    valid_from: date | None
    valid_until: date | None
    suspended: bool
    consent: Mapping[str, Any]


class ApiError(Exception):
    """The server refused. `code` is stable, and `problem` is the whole problem document."""

    def __init__(self, status: int, problem: Mapping[str, Any]) -> None:
        super().__init__(f"{problem['detail']} ({problem['code']})")
        self.status, self.problem = status, problem
        self.code: str = problem["code"]


@dataclass(frozen=True)
class Enrolment:
    subject: str
    created: bool
    templates: list[dict[str, Any]]
    ignored: list[str] | None = None


@dataclass(frozen=True)
class Verification:
    match: bool
    score: float | None = None
    threshold: float | None = None
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True)
class Candidate:
    subject: str
    score: float


@dataclass(frozen=True)
class Identification:
    match: str | None
    candidates: Sequence[Candidate] = ()
    threshold: float | None = None

    def __bool__(self) -> bool:
        return self.match is not None


@dataclass(frozen=True)
class Decision:
    """True only when granted, so that `if client.decide(...)` is safe."""

    granted: bool
    reason: str
    event: int
    subject: str | None = None
    detail: str | None = None
    score: float | None = None

    def __bool__(self) -> bool:
        return self.granted


@dataclass(frozen=True)
class Event:
    id: int
    type: EventType
    timestamp: datetime
    door: str
    gallery: str | None
    subject: str | None
    reason: str | None = None


class Client:
    """Threads may share it, and take turns. A call raises ApiError, or OSError if no answer came."""

    def __init__(self, url: str, key: str, *, ca_file: Path | None = None, timeout_s: float = 30) -> None:
        self._url, self._key, self._timeout_s = urlsplit(url), key.strip(), timeout_s
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError("the URL must start with http:// or https://")
        self._tls = ssl.create_default_context(cafile=ca_file) if self._url.scheme == "https" else None
        self._connection, self._turn = self._connect(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def enroll(
        self, gallery: str, subject: str, *, add: bool = False, **samples: Unpack[Samples]
    ) -> Enrolment:
        body = {"subject": subject, "add": add, **samples}
        return _as(Enrolment, self.request("POST", _path("galleries", gallery, "enroll"), body))

    def verify(self, gallery: str, subject: str, **samples: Unpack[Samples]) -> Verification:
        body = {"subject": subject, **samples}
        return _as(Verification, self.request("POST", _path("galleries", gallery, "verify"), body))

    def identify(self, gallery: str, *, limit: int = 5, **samples: Unpack[Samples]) -> Identification:
        answer = self.request("POST", _path("galleries", gallery, "identify"), {"limit": limit, **samples})
        candidates = [_as(Candidate, each) for each in answer.get("candidates", ())]
        return _as(Identification, answer | {"candidates": candidates})

    def decide(
        self, door: str, *, card: str | None = None, live: bool | None = None, **samples: Unpack[Samples]
    ) -> Decision:
        body = {"card": card, "live": live, **samples}
        return _as(Decision, self.request("POST", _path("doors", door, "decide"), body))

    def subject(self, gallery: str, subject: str) -> dict[str, Any]:
        return dict(self.request("GET", _path("galleries", gallery, "subjects", subject)))

    def set_subject(self, gallery: str, subject: str, **changes: Unpack[SubjectFields]) -> dict[str, Any]:
        """Creates the subject if need be. A field that is left out stays as it is."""
        return dict(self.request("PUT", _path("galleries", gallery, "subjects", subject), changes))

    def erase(self, gallery: str, subject: str) -> None:
        self.request("DELETE", _path("galleries", gallery, "subjects", subject))

    def export(self, gallery: str, subject: str, format: str) -> bytes:
        path = _path("galleries", gallery, "subjects", subject, "export")
        return self._call("GET", f"{path}?{urlencode({'format': format})}", None)

    def request(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Any:
        """Any other operation that answers in JSON. In `body`, bytes and paths go as files."""
        content = self._call(
            method, path, None if body is None else json.dumps(body, default=_plain).encode()
        )
        return json.loads(content) if content else None

    def events(self, *, after: int | None = None, door: str | None = None) -> Iterator[Event]:
        """Follows decisions for ever, from now or from `after`, and resumes after a break."""
        ever_open = False
        while True:
            query = {name: value for name, value in (("after", after), ("door", door)) if value is not None}
            try:
                with closing(self._connect()) as connection:
                    response = self._send(
                        connection, "GET", f"/v1/events/stream?{urlencode(query)}", None, {}
                    )
                    ever_open = True
                    for after, event in _read_events(response):  # noqa: B007
                        if event:
                            yield event
            except (*_BROKEN, ApiError) as error:
                if not ever_open or (isinstance(error, ApiError) and error.status < 500):
                    raise
            time.sleep(_RESUME_S)

    def _connect(self) -> http.client.HTTPConnection:
        if self._tls:
            return http.client.HTTPSConnection(self._url.netloc, timeout=self._timeout_s, context=self._tls)
        return http.client.HTTPConnection(self._url.netloc, timeout=self._timeout_s)

    def _call(self, method: str, path: str, body: bytes | None) -> bytes:
        """A connection that breaks is tried once more, under the same key, so nothing is done twice."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}

        def attempt() -> bytes:
            try:
                return self._send(self._connection, method, path, body, headers).read()
            except _BROKEN as error:
                self._connection.close()
                raise error if isinstance(error, OSError) else ConnectionError(repr(error)) from None

        with self._turn:
            try:
                return attempt()
            except (ConnectionError, ssl.SSLEOFError):
                return attempt()

    def _send(
        self,
        connection: http.client.HTTPConnection,
        method: str,
        path: str,
        body: bytes | None,
        headers: dict[str, str],
    ) -> http.client.HTTPResponse:
        authorised = headers | {"Authorization": f"Bearer {self._key}"}
        connection.request(method, self._url.path.rstrip("/") + path, body, authorised)
        response = connection.getresponse()
        if response.status < 300:
            return response
        content = response.read()
        if response.headers.get_content_type() == "application/problem+json":
            raise ApiError(response.status, json.loads(content))
        raise ApiError(
            response.status, {"code": "http_error", "detail": f"{response.status} {response.reason}"}
        )


def _path(*segments: str) -> str:
    return "/v1/" + "/".join(quote(segment, safe="") for segment in segments)


def _plain(value: object) -> str:
    if isinstance(value, bytes | bytearray | Path):
        return base64.b64encode(value.read_bytes() if isinstance(value, Path) else value).decode()
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} cannot be sent")


def _as(kind: type[T], answer: Mapping[str, Any]) -> T:
    """Fields that a later server adds are left out."""
    declared: Any = kind
    return kind(**{each.name: answer[each.name] for each in fields(declared) if each.name in answer})


def _read_events(response: http.client.HTTPResponse) -> Iterator[tuple[int, Event | None]]:
    """Each place from which to resume, with its event. Only a whole message counts."""
    message: dict[bytes, bytes] = {}
    for line in response:
        name, _, value = line.rstrip(b"\n").partition(b": ")
        if line != b"\n":
            message[name] = value
            continue
        if b"id" in message:
            yield int(message[b"id"]), _event(json.loads(message[b"data"])) if b"data" in message else None
        message = {}


def _event(data: dict[str, Any]) -> Event:
    event = _as(Event, data | {"timestamp": datetime.fromisoformat(data["timestamp"])})
    # A grant can grow old in this machine's own buffers, while the caller is busy.
    if event.type == "access.granted" and datetime.fromisoformat(data["expires_at"]) <= datetime.now(UTC):
        return replace(event, type="access.logged")
    return event
