"""The Flask application."""

import hashlib
import json
import logging
import random
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from biokeep import console
from biokeep.access.decisions import Decision
from biokeep.api import docs, doors, logs, metrics, osia, parsing, problems, rendering
from biokeep.api.admission import DEFAULT_QUEUE, Admission
from biokeep.api.authentication import authenticate
from biokeep.api.route import Route
from biokeep.api.routes import EVERY_ROUTE
from biokeep.errors import BiokeepError, InvalidError, UnavailableError
from biokeep.gallery.callers import Caller, Role
from biokeep.gallery.matching import Identification, Verification
from biokeep.gallery.service import AlreadyAnsweredError, Service, refuse_retry
from biokeep.gallery.values import Model
from biokeep.store.errors import DamagedDataError
from biokeep.store.replies import Attempt
from biokeep.store.session import report_damage
from biorecords import RecordError

_log = logging.getLogger("biokeep.api")
_IDEMPOTENCY_KEY = re.compile(r"[ -~]{1,255}")
_POLLED = ("/healthz", "/readyz", "/metrics")
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}


class Api(Flask):
    """`is_ready` tells whether the indexes are loaded and the kernels warm."""

    def __init__(self, service: Service, is_ready: Callable[[], bool], queue: int = DEFAULT_QUEUE) -> None:
        super().__init__("biokeep.api", static_folder=None)
        self._service, self._is_ready = service, is_ready
        self._admission = Admission(queue)
        self._metrics = metrics.Metrics(service, self._admission)
        self.url_map.merge_slashes = False
        for route in EVERY_ROUTE:
            rule = route.path.replace("{", "<").replace("}", ">")
            self.add_url_rule(rule, route.name, partial(self._answer, route), methods=[route.method])
        self.add_url_rule("/healthz", "healthz", lambda: {"status": "alive"})
        self.add_url_rule("/readyz", view_func=self._readiness)
        self.add_url_rule("/metrics", view_func=self._scrape)
        self.register_blueprint(docs.blueprint(service))
        self.register_blueprint(doors.blueprint(service))
        self.register_blueprint(osia.blueprint(service, self._admission, self._metrics))
        self.register_blueprint(console.blueprint(service))
        self.register_error_handler(Exception, _problem)
        self.before_request(_begin)
        self.after_request(self._end)

    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Route on the path as it was sent: once decoded, a %2F in a subject id looks like a separator.
        environ["PATH_INFO"] = environ["REQUEST_URI"].partition("?")[0]
        return super().wsgi_app(environ, start_response)

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """No view is a coroutine, so Flask need not look at each on every request."""
        return func

    def _answer(self, route: Route, **segments: str) -> Response:
        caller = authenticate(self._service, route.role)
        limit = parsing.body_limit(route) if route.has_body else 0
        with self._admission.of(
            limit if request.content_length is None else min(request.content_length, limit)
        ):
            arguments = parsing.arguments(route, request, segments)
            try:
                if route.writes and "Idempotency-Key" in request.headers:
                    caller = self._with_attempt(caller, route, arguments)
                answer = route.use_case(self._service, caller, *arguments)
            except AlreadyAnsweredError as retry:
                response = rendering.of_json(retry.answer, route.status)
                response.headers["Idempotent-Replayed"] = "true"
                return response
            if isinstance(answer, Verification | Identification):
                self._metrics.count_decision(route.path, match=bool(answer.match))
            elif isinstance(answer, Decision):
                self._metrics.count_decision(route.path, match=answer.granted)
            return rendering.render(answer, route.status)

    def _with_attempt(self, caller: Caller, route: Route, arguments: list[Any]) -> Caller:
        key, keys = request.headers["Idempotency-Key"], self._service.store.keys
        if not _IDEMPOTENCY_KEY.fullmatch(key):
            raise InvalidError(
                "invalid_request", "Idempotency-Key must be 1 to 255 printable ASCII characters"
            )
        # The parsed request, since a client picks a new multipart boundary for each try.
        asked = json.dumps([route.name, arguments], sort_keys=True, default=_digestible)
        attempt = Attempt(keys.lookup("attempt", caller.actor, key), keys.lookup("request", asked))
        caller = replace(caller, attempt=attempt)
        with self._service.store.read() as session:
            refuse_retry(session, caller)
        return caller

    def _readiness(self) -> dict[str, str]:
        if not self._is_ready():
            raise UnavailableError("not_ready", "indexes are loading")
        if not self._service.store.database.answers():
            raise UnavailableError("database_unavailable", "the database is unavailable")
        return {"status": "ready"}

    def _scrape(self) -> Response:
        authenticate(self._service, Role.OPERATOR)
        return Response(self._metrics.text(), content_type=metrics.MEDIA_TYPE)

    def _end(self, response: Response) -> Response:
        seconds, rule, status = time.perf_counter() - g.started, request.url_rule, response.status_code
        method, route = (request.method, rule.rule.replace("<", "{").replace(">", "}")) if rule else ("", "")
        self._metrics.count_request(method, route, status, seconds)
        if route not in _POLLED or status not in (200, 503):
            fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            _log.info("request", extra={"fields": fields | {"key": g.get("actor"), "code": g.get("code")}})
        own = set(response.headers.keys())
        for name, value in _HEADERS.items():
            if name not in own:
                response.headers.add(name, value)
        response.headers.add("X-Request-ID", g.request_id)
        return response


def _begin() -> None:
    # A caller's own id is not taken over: it could hold a name.
    g.started, g.request_id = time.perf_counter(), random.randbytes(8).hex()
    logs.request_id.set(g.request_id)


def _digestible(value: object) -> object:
    if isinstance(value, Model):
        return value.model_dump(exclude_unset=True)
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else str(value)


def _problem(error: Exception) -> Response:
    if isinstance(error, RecordError):
        error = InvalidError(error.code, str(error))
    if isinstance(error, DamagedDataError):
        report_damage(error)
    if isinstance(error, BiokeepError):
        g.code = error.code
        return problems.of_error(error)
    if isinstance(error, HTTPException) and error.code:
        code = error.name.lower().replace(" ", "_")
        response = problems.response(error.code, code, "there is no such operation; /docs lists them")
        if isinstance(error, MethodNotAllowed):
            response.allow.update(error.valid_methods or ())
        return response
    _log.error("request failed", exc_info=error)
    return problems.response(500, "internal_error", f"the log has a trace of request {g.request_id}")
