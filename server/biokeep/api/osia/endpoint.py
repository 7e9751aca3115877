"""From an HTTP request to an OSIA operation, and from its result to a response."""

import csv
import io
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Response, g, request
from pydantic import BaseModel, ValidationError

from biokeep.api import parsing, problems, rendering
from biokeep.api.admission import Admission
from biokeep.api.authentication import authenticate, bearer_token
from biokeep.api.metrics import Metrics
from biokeep.api.osia.operations import Operation
from biokeep.errors import BiokeepError, InvalidError, UnauthorizedError
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service
from biokeep.gallery.values import invalid
from biokeep.osia import reading, tasks
from biokeep.osia.addresses import AllowList
from biokeep.osia.calls import Call, Result
from biokeep.osia.changes import ID_CLASH
from biokeep.osia.items import MAX_FETCHED_BYTES
from biokeep.osia.messages import Deferrable
from biokeep.osia.tokens import Tokens
from biokeep.store.errors import DamagedDataError
from biokeep.store.session import report_damage
from biorecords import RecordError

_CSV = "text/csv"
# A spreadsheet would run these as formulas. The quote is there so that the escaping can be undone.
_FORMULA = re.compile(r"^(?=\s*[=+\-@]|')")


class Endpoint:
    def __init__(self, service: Service, admission: Admission, metrics: Metrics) -> None:
        self._service, self._admission, self._metrics = service, admission, metrics
        self._tokens, self._allowed = Tokens.from_environment(), AllowList.from_environment()

    def answer(self, operation: Operation, **segments: str) -> Response:
        g.osia_operation = operation
        call = Call(self._service, self._caller(operation), self._allowed)
        limit = parsing.MAX_BODY_BYTES if operation.takes_samples else parsing.MAX_PLAIN_BODY_BYTES
        sent = limit if request.content_length is None else min(request.content_length, limit)
        fetched = MAX_FETCHED_BYTES if self._allowed and operation.takes_samples else 0
        with self._admission.of(sent + fetched):
            query = _validated(operation.query, parsing.query_fields(request))
            arguments = [*(_segment(name, value) for name, value in segments.items()), query]
            if operation.body:
                arguments.append(_validated(operation.body, _body(limit)))
            if isinstance(query, Deferrable) and query.callback is not None:
                self._allowed.require(query.callback, "callback")
                outcome = _outcome(partial(self._carry_out, operation, call, arguments))
                task_id = tasks.defer(call, query.callback, query.transaction_id, *outcome)
                return _json({"taskId": task_id}, 202)
            body = self._carry_out(operation, call, arguments).body
            if operation.use_case is reading.gallery_content and _wants_csv():
                return _csv(body)
            return rendering.of_json(b"", 204) if body is None else _json(body, 200)

    def _carry_out(self, operation: Operation, call: Call, arguments: list[Any]) -> Result:
        result = operation.use_case(call, *arguments)
        if result.match is not None:
            self._metrics.count_decision(operation.route, match=result.match)
        return result

    def _caller(self, operation: Operation) -> Caller:
        token = bearer_token()
        # A JWT has dots, and an API key has none.
        if "." not in token:
            return authenticate(self._service, operation.role)
        if self._tokens is None:
            raise UnauthorizedError(
                "unauthorized", "the server has no BIOKEEP_OSIA_JWT_KEY_FILE to check tokens with"
            )
        caller = self._tokens.caller(token, operation.scope)
        g.actor = "jwt"
        return caller


def in_own_error_format(response: Response) -> Response:
    """Rewrites a problem document. The status becomes one that OSIA lists; `code` keeps the exact one."""
    if request.path.startswith("/osia/") and response.mimetype == problems.MEDIA_TYPE:
        problem = json.loads(response.get_data())
        response.set_data(json.dumps(tasks.error_body(problem["status"], problem["code"], problem["detail"])))
        response.content_type = tasks.JSON
        if operation := g.get("osia_operation"):
            response.status_code = _listed_status(operation, problem["status"], problem["code"])
    return response


def _listed_status(operation: Operation, status: int, code: str) -> int:
    if code == ID_CLASH or (status == 404 and operation.has_404):
        return status
    return 500 if status >= 500 else 403 if status in (401, 403, 409, 429) else 400


def _outcome(carry_out: Callable[[], Result]) -> tuple[Result, str]:
    """What a callback is to receive, with its media type."""
    try:
        return carry_out(), tasks.JSON
    except (BiokeepError, RecordError) as error:
        if isinstance(error, DamagedDataError):
            report_damage(error)
        status = problems.of_error(error).status_code if isinstance(error, BiokeepError) else 422
        g.code = error.code
        return Result(tasks.error_body(status, error.code, str(error))), tasks.ERROR_JSON


def _segment(name: str, value: str) -> Any:
    """Every id follows the rules of a subject's."""
    try:
        return parsing.path_parameter("gallery" if name == "galleryId" else "subject", value)
    except InvalidError as error:
        raise InvalidError(error.code, f"{name}:{str(error).partition(':')[2]}") from None


def _body(limit: int) -> Any:
    data = parsing.read_body(request, limit)
    if data and not request.is_json:
        raise problems.MediaTypeError("unsupported_media_type", "Content-Type must be application/json")
    return parsing.parse_json(data, "the body") if data else {}


def _validated(model: type[BaseModel], value: Any) -> Any:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise invalid(error) from None


def _json(body: object, status: int) -> Response:
    return rendering.of_json(json.dumps(body).encode(), status)


def _wants_csv() -> bool:
    return request.accept_mimetypes.best_match([tasks.JSON, _CSV]) == _CSV


def _csv(pairs: list[dict[str, str]]) -> Response:
    text = io.StringIO()
    rows = [[_FORMULA.sub("'", value) for value in pair.values()] for pair in pairs]
    csv.writer(text).writerows([["personId", "encounterId"], *rows])
    return Response(text.getvalue(), mimetype=_CSV)
