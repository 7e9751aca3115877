"""Continuous authentication: a verification that camera frames keep alive.

Sessions are held in memory, so a restart ends them.
"""

import secrets
import threading
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from pydantic import Field

from biokeep import clock
from biokeep.engine import SampleError
from biokeep.errors import NotFoundError, ThrottledError
from biokeep.gallery import matching
from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, extract
from biokeep.gallery.service import Service, gallery_in
from biokeep.gallery.trust import Ending, State, Trust
from biokeep.gallery.uploads import FileBytes, Uploads
from biokeep.gallery.values import Model, omitted
from biokeep.store import subjects
from biokeep.store.audit import Action
from biokeep.store.subjects import Subject

MAX_SESSIONS_PER_KEY = 1000
_NOBODY = ("no_face", "blank_picture")


class OpenRequest(matching.VerifyRequest):
    half_life_s: float = Field(10, ge=1, le=300)
    """Without a matching frame, trust halves in this time."""


class FrameRequest(Model):
    face: FileBytes
    depth: FileBytes | None = None
    """The picture's depth map."""


class SessionView(Model):
    """Act on `trusted` alone. `session` is null if the verification failed."""

    session: str | None
    trusted: bool
    state: State
    trust: float
    """1 at a match. The session is trusted down to 0.5."""
    reason: Ending | None = omitted()


@dataclass
class _Session:
    gallery: str
    subject_id: int
    at_least: float | None
    trust: Trust
    turn: threading.Lock = field(default_factory=threading.Lock)


# By service, then by key, then by id.
_sessions: WeakKeyDictionary[Service, dict[str, dict[str, _Session]]] = WeakKeyDictionary()
_listing = threading.Lock()


def start(service: Service, caller: Caller, gallery_name: str, request: OpenRequest) -> SessionView:
    with service.store.read() as session:
        subject = subjects.find(session, gallery_in(session, caller, gallery_name).id, request.subject)
    if not matching.verify(service, caller, gallery_name, request).match or subject is None:
        return SessionView(session=None, trusted=False, state="ended", trust=0, reason="unmatched")
    now, name = _now(), secrets.token_hex(16)
    opened = _Session(gallery_name, subject.id, request.threshold, Trust(request.half_life_s, now))
    with _listing:
        held = _held(service, caller)
        for ended in [key for key, each in held.items() if each.trust.state(now) == "ended"]:
            del held[ended]
        if len(held) >= MAX_SESSIONS_PER_KEY:
            raise ThrottledError(
                "too_many_sessions", f"a key may hold {MAX_SESSIONS_PER_KEY} sessions", retry_after=60
            )
        held[name] = opened
    return _view(name, opened)


def frame(service: Service, caller: Caller, name: str, request: FrameRequest) -> SessionView:
    found = _find(service, caller, name)
    with found.turn:
        standing = _standing(service, caller, found)
        if standing and (probe := _face(service, standing[0], request)):
            gallery, subject = standing
            outcome = matching.compare_with(service, gallery, subject.name, [probe], found.at_least)
            # A poor picture of the subject scores as a stranger does.
            if outcome.reason is None or probe.engine.quality(probe.template).usable:
                found.trust.observe(_now(), probe.dumped, outcome.evidence.score, outcome.threshold)
            if found.trust.ending:
                service.log(caller, Action.VERIFY, gallery.id, subject.id, result=found.trust.ending)
        return _view(name, found)


def read(service: Service, caller: Caller, name: str) -> SessionView:
    found = _find(service, caller, name)
    _standing(service, caller, found)
    return _view(name, found)


def end(service: Service, caller: Caller, name: str) -> None:
    _find(service, caller, name).trust.ending = "revoked"
    with _listing:
        _held(service, caller).pop(name, None)


def _now() -> float:
    return clock.now_ms() / 1000


def _held(service: Service, caller: Caller) -> dict[str, _Session]:
    return _sessions.setdefault(service, {}).setdefault(caller.actor, {})


def _find(service: Service, caller: Caller, name: str) -> _Session:
    with _listing:
        found = _held(service, caller).get(name)
    if found is None:
        raise NotFoundError("session_not_found", "this key has no such session; verify again")
    return found


def _standing(service: Service, caller: Caller, found: _Session) -> tuple[Gallery, Subject] | None:
    """Whose session it is, unless it has ended. Erasing or suspending the subject ends it."""
    if found.trust.state(_now()) == "ended":
        return None
    with service.store.read() as session:
        subject = subjects.by_id(session, found.subject_id)
        if subject and not subject.suspended:
            return gallery_in(session, caller, found.gallery), subject
    found.trust.ending = "revoked"
    return None


def _face(service: Service, gallery: Gallery, request: FrameRequest) -> Probe | None:
    sent = Uploads.model_validate({"face": request.face, "depth": request.depth})
    try:
        return extract(service, gallery, sent.receive())[0]
    except SampleError as error:
        if error.code in _NOBODY:
            return None
        raise


def _view(name: str, found: _Session) -> SessionView:
    now, trust = _now(), found.trust
    state = trust.state(now)
    level = round(trust.level(now), 3)
    return SessionView(
        session=name, trusted=state == "trusted", state=state, trust=level, reason=trust.ending
    )
