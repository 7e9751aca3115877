"""Who sent the current request."""

from flask import g, request

from biokeep.errors import UnauthorizedError
from biokeep.gallery import credentials
from biokeep.gallery.callers import Caller, Role
from biokeep.gallery.service import Service


def bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthorizedError("unauthorized", "send an API key, as `Authorization: Bearer KEY`")
    return token.strip()


def authenticate(service: Service, role: Role) -> Caller:
    caller = credentials.authenticate(service, bearer_token())
    g.actor = caller.actor
    caller.require(role)
    return caller
