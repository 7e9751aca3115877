"""A session as the browser holds it.

Its secret has two halves. Scripts cannot read the cookie. Other origins can neither read nor send the token,
which every request must carry in a header. That stops forged requests, and also makes the cookie useless
to a server on another port of the same host, which browsers send it to.
"""

import secrets

from flask import Response, g, jsonify, request

from biokeep.gallery import sessions
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service

TOKEN_HEADER = "Biokeep-Session"


def secret(service: Service) -> str:
    return _joined(request.cookies.get(_cookie_name(service), ""), request.headers.get(TOKEN_HEADER, ""))


def signed_in(service: Service) -> Caller:
    caller = sessions.authenticate(service, secret(service))
    g.actor = caller.actor
    return caller


def sign_in(service: Service) -> Response:
    """The key comes in `Authorization`, which another site's form cannot set."""
    api_key = request.headers.get("Authorization", "").removeprefix("Bearer ")
    cookie, token = secrets.token_urlsafe(), secrets.token_urlsafe()
    g.actor = sessions.sign_in(service, api_key, _joined(cookie, token)).actor
    response = jsonify(token=token)
    # Behind a proxy, only the browser's Origin tells that the page came over TLS.
    secure = request.is_secure or (request.origin or "").startswith("https:")
    response.set_cookie(
        _cookie_name(service), cookie, sessions.LIFETIME_S, secure=secure, httponly=True, samesite="Strict"
    )
    return response


def describe(service: Service) -> Response:
    caller = signed_in(service)
    return jsonify(key=caller.actor, **caller.rights.model_dump(mode="json"))


def sign_out(service: Service) -> Response:
    sessions.sign_out(service, signed_in(service), secret(service))
    response = Response(status=204)
    response.delete_cookie(_cookie_name(service))
    return response


def _joined(cookie: str, token: str) -> str:
    return f"{cookie}.{token}"


def _cookie_name(service: Service) -> str:
    """Differs between installations, since those on one host share their cookies."""
    return f"biokeep-{service.store.keys.lookup('console cookie')[:4].hex()}"
