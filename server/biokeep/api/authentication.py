"""Who sent the current request."""

from collections.abc import Callable
from functools import partial

from flask import g, request

from biokeep.console import signing_in
from biokeep.errors import UnauthorizedError
from biokeep.gallery import credentials, sessions
from biokeep.gallery.callers import Caller, Role
from biokeep.gallery.service import Service


def bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthorizedError("unauthorized", "send an API key, as `Authorization: Bearer KEY`")
    return token.strip()


def credential(service: Service) -> Callable[[], Caller]:
    """A check of the request's API key or console session. A long answer can repeat it."""
    if signing_in.TOKEN_HEADER in request.headers:
        return partial(sessions.authenticate, service, signing_in.secret(service))
    return partial(credentials.authenticate, service, bearer_token())


def authenticate(service: Service, role: Role) -> Caller:
    caller = credential(service)()
    g.actor = caller.actor
    caller.require(role)
    return caller
