"""Signing in to the console. A session has its API key's rights, and lasts no longer than the key."""

from biokeep.errors import UnauthorizedError
from biokeep.gallery import credentials
from biokeep.gallery.callers import Caller, Role
from biokeep.gallery.service import Service
from biokeep.store import audit, sessions
from biokeep.store.audit import Action

LIFETIME_S = 8 * 3600


def sign_in(service: Service, api_key: str, secret: str) -> Caller:
    caller = credentials.authenticate(service, api_key)
    caller.require(Role.OPERATOR)
    with service.store.write() as transaction:
        sessions.create(transaction, secret, api_key, transaction.now + 1000 * LIFETIME_S)
        audit.append(transaction, Action.SIGN_IN, caller.actor)
    return caller


def authenticate(service: Service, secret: str) -> Caller:
    with service.store.read() as session:
        api_key = sessions.api_key(session, secret)
    if api_key is None:
        raise UnauthorizedError("session_ended", "the session has ended; sign in again")
    return credentials.authenticate(service, api_key)


def sign_out(service: Service, caller: Caller, secret: str) -> None:
    with service.store.write() as transaction:
        sessions.delete(transaction, secret)
        audit.append(transaction, Action.SIGN_OUT, caller.actor)
