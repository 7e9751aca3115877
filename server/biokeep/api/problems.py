"""Errors as RFC 9457 problem documents."""

import json
from http import HTTPStatus
from typing import Any

from flask import Response
from pydantic import BaseModel, ConfigDict

from biokeep import errors
from biokeep.engine import EngineUnavailableError
from biokeep.store.errors import DamagedDataError

MEDIA_TYPE = "application/problem+json"


class MalformedError(errors.BiokeepError):
    """The body cannot be parsed."""


class MediaTypeError(errors.BiokeepError):
    """The body is neither JSON nor a multipart form."""


_STATUSES = {
    MalformedError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    MediaTypeError: 415,
    errors.ThrottledError: 429,
    DamagedDataError: 500,
    errors.UnavailableError: 503,
    EngineUnavailableError: 503,
}


class Problem(BaseModel):
    """`code` is stable, and `detail` is for people. Some codes add fields."""

    model_config = ConfigDict(extra="allow")

    title: str
    status: int
    code: str
    detail: str


def document(status: int, code: str, detail: str, /, **details: Any) -> bytes:
    problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return json.dumps(problem | {"code": code, "detail": detail} | details).encode()


def response(status: int, code: str, detail: str, /, **details: Any) -> Response:
    answer = Response(document(status, code, detail, **details), status, mimetype=MEDIA_TYPE)
    if status == 401:
        answer.headers["WWW-Authenticate"] = "Bearer"
    if status in (429, 503):
        answer.headers["Retry-After"] = str(details.get("retry_after", 1))
    return answer


def of_error(error: errors.BiokeepError) -> Response:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
    # The driver's words name the database's host and user, and a caller gets this before any key is checked.
    detail = "the database is unavailable" if error.code == "database_unavailable" else str(error)
    return response(status, error.code, detail, **error.details)
