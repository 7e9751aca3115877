"""API keys: issuing, checking and revoking them."""

from datetime import datetime
from functools import lru_cache

from biokeep import clock
from biokeep.errors import InvalidError, NotFoundError, UnauthorizedError
from biokeep.gallery.callers import Caller, Rights, Role
from biokeep.gallery.service import Service, answered
from biokeep.gallery.values import Label, Model, omitted
from biokeep.store import apikeys, audit, doors
from biokeep.store.audit import Action
from biokeep.store.session import Row, Session, Transaction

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
        request = _at_its_door(transaction, request)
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


def revoke_at_door(transaction: Transaction, caller: Caller, door: str) -> None:
    """So that they do not open a later door of the same name."""
    for row in apikeys.every_key(transaction):
        if row.revoked_at is None and _parse_rights(row.rights).door == door:
            apikeys.revoke(transaction, row.id)
            audit.append(transaction, Action.APIKEY_REVOKE, caller.actor, key=row.id)


def _at_its_door(session: Session, request: NewKey) -> NewKey:
    if request.door is None:
        return request
    if request.role is not Role.DEVICE:
        raise InvalidError("invalid_request", "door: only a device key belongs to a door")
    door = doors.find(session, request.door)
    if door is None or door.gallery is None:
        raise NotFoundError("door_not_found", f"there is no door {request.door}; create it first")
    if request.galleries not in (None, [door.gallery]):
        raise InvalidError("invalid_request", f"galleries: this door's keys reach only {door.gallery}")
    return request.model_copy(update={"galleries": [door.gallery]})


def _view(row: Row) -> KeyView:
    return KeyView(
        **_parse_rights(row.rights).model_dump(),
        id=row.id,
        label=row.label,
        created_at=clock.to_datetime(row.created_at),
        revoked_at=clock.to_datetime(row.revoked_at) if row.revoked_at else None,
    )
