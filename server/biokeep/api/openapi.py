"""The OpenAPI document, made from the routes."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any, get_origin

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from biokeep.api import event_stream, problems, rendering
from biokeep.api.route import FILE_FIELDS, PARAMETERS, Route
from biokeep.api.routes import EVERY_ROUTE, ROUTES
from biokeep.gallery.values import Download, File

Json = dict[str, Any]

_DESCRIPTION = """\
Enrol, verify and identify faces and fingers.

A score is -log10 of the estimated chance that two different people would match this well: 4 is one in 10,000.
Samples are multipart files, or base64 strings in JSON. In a path, percent-encode a subject id whole.
"""
_BINARY = {"type": "string", "format": "binary"}
_PROBLEM = {
    "description": "A problem document with a stable `code`.",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For a day, a retry with the same key gets the first answer and changes nothing.",
    "schema": {"type": "string", "pattern": "^[ -~]{1,255}$"},
}
_LAST_EVENT_ID = {
    "name": "Last-Event-ID",
    "in": "header",
    "description": "Takes the place of `after`.",
    "schema": {"type": "integer", "minimum": 0},
}
_MONITORING = {"/healthz": "The process is alive", "/readyz": "Indexes are loaded, and the database answers"}


def document() -> Json:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(problems.Problem, "serialization")]
    models += [(route.request, "validation") for route in (*EVERY_ROUTE, event_stream.ROUTE) if route.request]
    models += [(route.answer, "serialization") for route in EVERY_ROUTE if _answers_json(route)]
    references, top = models_json_schema(models, ref_template="#/components/schemas/{model}")
    paths: Json = {}
    for tag, routes in ROUTES.items():
        for route in routes:
            operation = _operation(route, references, top["$defs"]) | {"tags": [tag]}
            paths.setdefault(route.path, {})[route.method.lower()] = operation
    paths[event_stream.ROUTE.path] = {"get": _stream(references, top["$defs"])}
    for path, summary in _MONITORING.items():
        paths[path] = _monitoring(summary, "application/json") | {"security": []}
    paths["/metrics"] = _monitoring("Prometheus metrics; needs the role `operator`", "text/plain")
    paths |= {path: {"get": paths[path]} for path in (*_MONITORING, "/metrics")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "biokeep", "version": version("biokeep"), "description": _DESCRIPTION},
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": top["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _stream(references: dict[Any, Json], schemas: Json) -> Json:
    operation = _operation(event_stream.ROUTE, references, schemas)
    operation["parameters"].append(_LAST_EVENT_ID)
    operation["responses"]["200"] = {
        "description": "Server-sent events, without end. The `data` of each is an `Event` as JSON.",
        "content": {event_stream.MEDIA_TYPE: {"schema": {"type": "string"}}},
    }
    return operation | {"operationId": "events_stream", "tags": ["Doors"]}


def _monitoring(summary: str, media_type: str) -> Json:
    responses = {"200": {"description": "Yes.", "content": {media_type: {}}}, "default": _PROBLEM}
    return {"summary": summary, "tags": ["Monitoring"], "responses": responses}


def _answers_json(route: Route) -> bool:
    return isinstance(route.answer, type) and issubclass(route.answer, BaseModel)


def _operation(route: Route, references: dict[Any, Json], schemas: Json) -> Json:
    parameters: list[Json] = [
        {"name": name, "in": "path", "required": True, "schema": PARAMETERS[name].json_schema()}
        for name in route.parameters
    ]
    operation: Json = {
        "operationId": route.name,
        "summary": route.summary,
        "description": f"Needs the role `{route.role}`.",
        "parameters": parameters,
        "responses": {str(route.status): _success(route, references), "default": _PROBLEM},
    }
    if route.writes:
        parameters.append(_IDEMPOTENCY_KEY)
    if route.request:
        reference = references[route.request, "validation"]
        schema = schemas[reference["$ref"].rpartition("/")[2]]
        if route.has_body:
            form = {"multipart/form-data": {"schema": _form(schema)}} if route.takes_files else {}
            operation["requestBody"] = {
                "required": True,
                "content": form | {"application/json": {"schema": reference}},
            }
        else:
            parameters += [
                {
                    "name": name,
                    "in": "query",
                    "required": name in schema.get("required", ()),
                    **_text_field(field),
                }
                for name, field in schema["properties"].items()
            ]
    return operation


def _success(route: Route, references: dict[Any, Json]) -> Json:
    if route.answer is File:
        losses = {
            "description": "What could not be carried over, as a JSON list.",
            "schema": {"type": "string"},
        }
        content = {"*/*": {"schema": _BINARY}}
        return {"description": "The file.", "content": content, "headers": {rendering.LOSSES_HEADER: losses}}
    if route.answer is Download:
        job = {"description": "The id of the job that shows its progress.", "schema": {"type": "string"}}
        return {
            "description": "The file.",
            "content": {"*/*": {"schema": _BINARY}},
            "headers": {rendering.JOB_HEADER: job},
        }
    if get_origin(route.answer) is Iterator:
        return {"description": "One JSON object a line.", "content": {rendering.JSON_LINES: {}}}
    if _answers_json(route):
        content = {"application/json": {"schema": references[route.answer, "serialization"]}}
        return {"description": "Done.", "content": content}
    return {"description": "Done."}


def _text_field(field: Json) -> Json:
    """Queries and forms have no null, so a field takes the first of its alternatives."""
    plain = {
        key: value
        for key, value in field.items()
        if key not in ("anyOf", "description") and value is not None
    }
    return {"schema": plain | field.get("anyOf", [{}])[0], "description": field.get("description", "")}


def _form(schema: Json) -> Json:
    properties = {}
    first = [*schema.get("required", ()), *(name for name in FILE_FIELDS if name in schema["properties"])]
    for name in dict.fromkeys([*first, *schema["properties"]]):
        field = _text_field(schema["properties"][name])
        # An empty example keeps the documentation's form from sending made-up values.
        plain = _BINARY if name in FILE_FIELDS else field["schema"] | {"examples": [""]}
        properties[name] = plain | {"description": field["description"]}
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}
