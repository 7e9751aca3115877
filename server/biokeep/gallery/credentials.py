"""API keys: issuing, checking and revoking them."""

from datetime import datetime
from functools import lru_cache

from biokeep import clock
from biokeep.errors import InvalidError, NotFoundError, UnauthorizedError
from biokeep.gallery.callers import Caller, Rights
from biokeep.gallery.service import Service, answered
from biokeep.gallery.values import Label, Model, omitted
from biokeep.store import apikeys, audit
from biokeep.store.audit import Action
from biokeep.store.session import Row

_parse_rights = lru_cache(maxsize=4096)(Rights.model_validate_json)


class NewKey(Rights):
    label: Label = ""
    """What the key is for. It is stored unsealed."""


class KeyView(NewKey):
    id: str
    created_at: datetime
    revoked_at: datetime | None = None
    key: str | None = omitted()
    """Shown once, on creation. A retry does not get it again."""


class KeyList(Model):
    keys: list[KeyView]


def authenticate(service: Service, token: str) -> Caller:
    with service.store.read() as session:
        row = apikeys.find(session, token)
    if row is None or row.revoked_at is not None:
        raise UnauthorizedError("unauthorized", "the API key is unknown or revoked")
    rights = _parse_rights(row.rights)
    if rights.expires_at and clock.to_ms(rights.expires_at) <= clock.now_ms():
        raise UnauthorizedError("key_expired", "the API key has expired")
    return Caller(row.id, rights)


def issue(service: Service, caller: Caller, request: NewKey) -> KeyView:
    caller.require_all_galleries()
    if request.expires_at and clock.to_ms(request.expires_at) <= clock.now_ms():
        raise InvalidError("invalid_request", "expires_at: must be in the future")
    with service.change(caller) as transaction:
        key_id, token = apikeys.create(transaction, request.label, request.model_dump_json(exclude={"label"}))
        audit.append(transaction, Action.APIKEY_CREATE, caller.actor, key=key_id, role=request.role)
        issued = KeyView(**request.model_dump(), id=key_id, created_at=clock.to_datetime(transaction.now))
        return answered(transaction, caller, issued).model_copy(update={"key": token})


def listing(service: Service, caller: Caller) -> KeyList:
    caller.require_all_galleries()
    with service.store.read() as session:
        return KeyList(keys=[_view(row) for row in apikeys.every_key(session)])


def revoke(service: Service, caller: Caller, key_id: str) -> None:
    caller.require_all_galleries()
    with service.change(caller) as transaction:
        if apikeys.by_id(transaction, key_id) is None:
            raise NotFoundError("key_not_found", "there is no API key with that id")
        apikeys.revoke(transaction, key_id)
        audit.append(transaction, Action.APIKEY_REVOKE, caller.actor, key=key_id)
        answered(transaction, caller, None)


def _view(row: Row) -> KeyView:
    return KeyView(
        **_parse_rights(row.rights).model_dump(),
        id=row.id,
        label=row.label,
        created_at=clock.to_datetime(row.created_at),
        revoked_at=clock.to_datetime(row.revoked_at) if row.revoked_at else None,
    )
