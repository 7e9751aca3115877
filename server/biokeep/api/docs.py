"""The OpenAPI document and its viewer, which loads nothing from another host."""

import json
from functools import cache
from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response, send_from_directory

from biokeep.api import openapi
from biokeep.gallery.service import Service

_OURS = Path(__file__).with_name("static")
_VIEWER = Path(flask_swagger_ui.__file__).with_name("dist")
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)
_FALLBACK_NOTICE = (
    "\n**Some galleries use the face engine `builtin`, which misses far more often than `sface`.** "
    "To upgrade one, run `biokeep models install PATH`, then `biokeep gallery reextract NAME --engine sface`."
)


def blueprint(service: Service) -> Blueprint:
    docs = Blueprint("docs", __name__)
    built = cache(openapi.document)

    @docs.get("/openapi.json")
    def description() -> Response:
        document = built()
        if any(gallery.notices for gallery in service.galleries()):
            info = document["info"] | {"description": document["info"]["description"] + _FALLBACK_NOTICE}
            document = document | {"info": info}
        return Response(json.dumps(document), mimetype="application/json")

    @docs.get("/docs")
    def page() -> Response:
        response = send_from_directory(_OURS, "docs.html")
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    @docs.get("/docs/<name>")
    def asset(name: str) -> Response:
        return send_from_directory(_OURS if name == "docs.js" else _VIEWER, name)

    return docs
