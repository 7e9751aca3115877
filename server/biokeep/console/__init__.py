"""The web console: static pages that call the REST API, and the few routes that only they need."""

from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request, send_from_directory

from biokeep.console import previews, signing_in
from biokeep.gallery.service import Service

SUBJECT_HEADER = "Biokeep-Subject"
# A control character, which no id may hold: if a proxy drops the header, the request is refused.
SUBJECT_STAND_IN = "%7F"

_STATIC = Path(__file__).with_name("static")
# Windows takes these from its registry, where .js is often text/plain.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}


def blueprint(service: Service) -> Blueprint:
    console = Blueprint("console", __name__)
    console.add_url_rule("/", view_func=_page)
    console.add_url_rule("/console/static/<path:name>", view_func=_asset)
    for method, path, view in (
        ("POST", "session", signing_in.sign_in),
        ("GET", "session", signing_in.describe),
        ("DELETE", "session", signing_in.sign_out),
        ("POST", "preview", previews.preview),
        ("GET", "practice/<int(max=99):finger>/<int(max=99):impression>", previews.practice_print),
    ):
        console.add_url_rule(f"/console/{path}", view.__name__, partial(view, service), methods=[method])
    console.app_url_value_preprocessor(_subject_from_header)
    return console


def _page() -> Response:
    return Response((_STATIC / "index.html").read_bytes(), mimetype="text/html", headers=_PAGE_HEADERS)


def _asset(name: str) -> Response:
    suffix = Path(name).suffix
    # Code is checked for changes on each load. The icon would be, at every change of page.
    max_age_s = 86_400 if suffix == ".svg" else None
    return send_from_directory(_STATIC, name, mimetype=_MEDIA_TYPES.get(suffix), max_age=max_age_s)


def _subject_from_header(endpoint: str | None, segments: dict[str, Any] | None) -> None:
    """The console keeps subject ids out of URLs, which proxies log."""
    if segments and segments.get("subject") == SUBJECT_STAND_IN:
        segments["subject"] = request.headers.get(SUBJECT_HEADER, SUBJECT_STAND_IN)
