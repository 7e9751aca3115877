"""From an HTTP request to a use case's arguments. Nothing is spooled to disk."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any
from urllib.parse import parse_qsl, unquote

from flask import Request
from pydantic import ValidationError
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge
from werkzeug.sansio import multipart

from biokeep.api.problems import MalformedError, MediaTypeError
from biokeep.api.route import FILE_FIELDS, PARAMETERS, Route
from biokeep.errors import InvalidError, TooLargeError
from biokeep.gallery.values import depth, invalid
from biokeep.turns import turns

MAX_BODY_BYTES = 48 << 20
MAX_PLAIN_BODY_BYTES = 256 << 10
MAX_PARTS = 200
MAX_JSON_DEPTH = 16
MAX_JSON_VALUES = 20_000
_ARRIVES_AT_ONCE = 8 << 10
_OBJECT_FIELDS = ("attributes", "consent")


def body_limit(route: Route) -> int:
    return MAX_BODY_BYTES if route.takes_files else MAX_PLAIN_BODY_BYTES


def too_large(limit: int) -> TooLargeError:
    return TooLargeError("body_too_large", f"the body of this request may have {limit} bytes")


def arguments(route: Route, request: Request, segments: dict[str, str]) -> list[Any]:
    found = [path_parameter(name, segments[name]) for name in route.parameters]
    fields = query_fields(request)
    if route.request is None:
        if fields:
            raise InvalidError("invalid_request", "this operation takes no query parameters")
        return found
    if route.has_body:
        fields = _without_repeats([*fields.items(), *_body(route, request).items()])
    try:
        return [*found, route.request.model_validate(fields)]
    except ValidationError as error:
        raise invalid(error) from None


def path_parameter(name: str, segment: str) -> Any:
    try:
        return PARAMETERS[name].validate_python(unquote(segment, errors="strict"))
    except UnicodeDecodeError:
        raise InvalidError("invalid_request", f"{name}: must be percent-encoded UTF-8") from None
    except ValidationError as error:
        raise invalid(error, name) from None


def query_fields(request: Request) -> dict[str, Any]:
    try:
        pairs = parse_qsl(request.query_string.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise MalformedError("malformed_request", "the query must be percent-encoded UTF-8") from None
    return _grouped(pairs)


def _body(route: Route, request: Request) -> dict[str, Any]:
    data = read_body(request, body_limit(route))
    if not data:
        return {}
    if request.is_json:
        fields = parse_json(data, "the body")
        if not isinstance(fields, dict):
            raise InvalidError("invalid_request", "the body must be a JSON object")
        return fields
    if request.mimetype == "multipart/form-data":
        return _grouped(_form(data, request.mimetype_params.get("boundary", "")))
    raise MediaTypeError(
        "unsupported_media_type", "Content-Type must be application/json or multipart/form-data"
    )


def read_body(request: Request, limit: int) -> bytes:
    declared = request.content_length
    if declared and declared > limit:
        raise too_large(limit)
    try:
        # A chunked body declares no length; one byte more than the limit shows that it is too long.
        request.max_content_length = limit + 1
        with nullcontext() if declared is not None and declared < _ARRIVES_AT_ONCE else turns.aside():
            data: bytes = request.stream.read() if declared is None else request.input_stream.read(declared)
    except RequestEntityTooLarge:
        raise too_large(limit) from None
    except (ClientDisconnected, OSError):
        raise MalformedError("malformed_request", "the body stopped short, or is too large") from None
    if len(data) > limit:
        raise too_large(limit)
    if len(data) < (declared or 0):
        raise MalformedError("malformed_request", "the body is shorter than its Content-Length")
    return data


def parse_json(data: bytes, what: str) -> Any:
    # Counted before parsing, since each value takes far more memory than its text. Base64 has none of these.
    if len(data) > MAX_JSON_VALUES and sum(_count(data, mark) for mark in b",[{") > MAX_JSON_VALUES:
        raise TooLargeError("json_too_large", f"{what} may hold {MAX_JSON_VALUES} JSON values")
    try:
        value = json.loads(data, object_pairs_hook=_without_repeats)
        if depth(value) <= MAX_JSON_DEPTH:
            return value
    except json.JSONDecodeError as error:
        raise MalformedError("malformed_json", f"{what} is not JSON: {error}") from None
    except ValueError:
        raise MalformedError("malformed_json", f"{what} is not UTF-8, or has an overlong number") from None
    except RecursionError:
        pass
    raise TooLargeError("json_too_deep", f"{what} may nest {MAX_JSON_DEPTH} deep")


def _count(data: bytes, mark: int) -> int:
    """Stops past the limit. For a rare byte, `find` is far quicker than `count`."""
    count = at = 0
    while count <= MAX_JSON_VALUES and (at := data.find(mark, at) + 1):
        count += 1
    return count


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keeping the last of two values would silently drop a sample or a safeguard."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise InvalidError(
            "invalid_request", "a field is given twice; in JSON, send several values as a list"
        )
    return fields


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}


def _form(data: bytes, boundary: str) -> Iterator[tuple[str, Any]]:
    for part, content in _parts(data, boundary):
        name, is_upload = part.name or "", isinstance(part, multipart.File) and part.filename != ""
        if name in FILE_FIELDS and (is_upload or not content.isascii()):
            yield name, content
        elif name in _OBJECT_FIELDS and content:
            yield name, parse_json(content, f"`{name}`")
        elif content:  # Forms send the inputs that were left empty.
            try:
                yield name, content.decode()
            except UnicodeDecodeError:
                files = ", ".join(FILE_FIELDS)
                raise InvalidError(
                    "invalid_request", f"{name[:64]}: is not UTF-8 text; files go in {files}"
                ) from None


def _cut_before(delimiter: bytes, data: bytes) -> Iterator[bytes]:
    """The decoder reads slowly up to a boundary that it holds, and quickly when it holds none.

    Chunks of a fixed size will not do: a cut inside a boundary can leave a stray byte in a file.
    """
    start = 0
    for _ in range(MAX_PARTS):
        if (found := data.find(delimiter, start + 2)) < 0:
            break
        yield data[start : (start := found - 1)]
    yield data[start:]


def _parts(data: bytes, boundary: str) -> Iterator[tuple[multipart.Field | multipart.File, bytes]]:
    decoder = multipart.MultipartDecoder(boundary.encode(), max_parts=MAX_PARTS)
    chunks = _cut_before(b"\n--" + boundary.encode(), data)
    try:
        while not isinstance(event := decoder.next_event(), multipart.Epilogue):
            if isinstance(event, multipart.NeedData):
                decoder.receive_data(next(chunks, None))
            elif isinstance(event, multipart.Field | multipart.File):
                part, pieces = event, []
            elif isinstance(event, multipart.Data):
                pieces.append(event.data)
                if not event.more_data:
                    yield part, b"".join(pieces)
    except RequestEntityTooLarge:
        raise TooLargeError("too_many_parts", f"a form may have {MAX_PARTS} parts") from None
    except ValueError:
        raise MalformedError("malformed_request", "the form is cut short, or lacks its boundary") from None
