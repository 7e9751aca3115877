"""Setting up outputs, and reading their delivery logs. A key limited to galleries may do neither."""

import base64
import importlib.util
import os
from datetime import datetime
from typing import Any

from pydantic import Field

from biokeep import clock
from biokeep.access.event import OPENS_FOR_MS, EventType
from biokeep.access.output_settings import SECRET_PREFIX, OutputFields, OutputSettings, parse
from biokeep.errors import ConflictError, InvalidError, NotFoundError
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service, answered
from biokeep.gallery.values import Model, Name, Paging, omitted
from biokeep.store import audit, doors, outbox, outbox_outputs
from biokeep.store.audit import Action
from biokeep.store.outbox import State
from biokeep.store.outbox_outputs import OutputRow
from biokeep.store.session import Row, Session, Transaction

_KINDS = {"webhook", "mqtt", "osdp"}
_SECRETS = {"webhook": {"secret"}, "mqtt": {"password"}, "osdp": {"key"}}


class OutputChange(OutputFields):
    """`webhook`, `mqtt` or `osdp` is replaced whole, except that a secret which is left out stays."""

    enabled: bool = True


class NewOutput(OutputChange):
    """Give one of `webhook`, `mqtt` and `osdp`."""

    name: Name = Field(examples=["front-panel"])


class OutputView(OutputFields):
    name: str
    enabled: bool
    status: str
    """`ready`, or what is wrong."""
    created_at: datetime
    secret: str | None = omitted()
    """The webhook's secret or the OSDP key, if it has just been made. It is not shown again."""


class OutputList(Model):
    outputs: list[OutputView]


class Delivery(Model):
    event: int
    type: EventType
    """What the event was last sent as."""
    state: State
    attempts: int
    detail: str
    """Why the last attempt failed."""
    updated_at: datetime


class DeliveryPage(Model):
    deliveries: list[Delivery]
    """Newest first."""
    next: int | None


def create(service: Service, caller: Caller, request: NewOutput) -> OutputView:
    caller.require_all_galleries()
    if len(request.model_dump(include=_KINDS)) != 1:
        raise InvalidError("invalid_request", "give one of `webhook`, `mqtt` and `osdp`")
    settings, made = OutputSettings(**request.model_dump(exclude={"name", "enabled"})), None
    if settings.webhook and not settings.webhook.secret:
        made = settings.webhook.secret = _new_secret()
    if settings.osdp and not settings.osdp.key:
        made = settings.osdp.key = os.urandom(16).hex()
    with service.change(caller) as transaction:
        if outbox_outputs.find(transaction, request.name):
            raise ConflictError("output_exists", f"output {request.name} exists already")
        document = _checked(transaction, request.name, settings)
        outbox_outputs.create(transaction, request.name, document, enabled=request.enabled)
        return _changed(transaction, caller, request.name, made, created=True)


def listing(service: Service, caller: Caller) -> OutputList:
    caller.require_all_galleries()
    with service.store.read() as session:
        return OutputList(outputs=[_view(row) for row in outbox_outputs.every_output(session)])


def read(service: Service, caller: Caller, name: str) -> OutputView:
    with service.store.read() as session:
        return _view(_output_in(session, caller, name))


def configure(service: Service, caller: Caller, name: str, change: OutputChange) -> OutputView:
    """Only the fields that were set in `change` apply."""
    changed = change.model_dump(include=change.model_fields_set)
    with service.change(caller) as transaction:
        row = _output_in(transaction, caller, name)
        old, fields = parse(row.document), sorted(changed)
        if any(getattr(old, kind) is None for kind in _KINDS & changed.keys()):
            raise InvalidError("invalid_request", "an output cannot change its kind; create another")
        enabled = changed.pop("enabled", row.enabled)
        settings = _with_secrets_of(old, OutputSettings(**old.model_dump() | changed))
        outbox_outputs.save(transaction, row, _checked(transaction, name, settings), enabled=enabled)
        return _changed(transaction, caller, name, None, fields=fields, enabled=enabled)


def rotate_secret(service: Service, caller: Caller, name: str) -> OutputView:
    """For a day, requests are signed with the old secret too."""
    with service.change(caller) as transaction:
        row = _output_in(transaction, caller, name)
        settings = parse(row.document).model_copy(deep=True)
        if settings.webhook is None:
            raise InvalidError("invalid_request", "only a webhook has a secret to rotate")
        settings.previous_secret, settings.webhook.secret = settings.webhook.secret, _new_secret()
        settings.previous_secret_until = transaction.now + clock.DAY_MS
        outbox_outputs.save(transaction, row, settings.model_dump_json().encode(), enabled=row.enabled)
        return _changed(transaction, caller, name, settings.webhook.secret, fields=["secret"])


def delete(service: Service, caller: Caller, name: str) -> None:
    caller.require_all_galleries()
    with service.change(caller) as transaction:
        if outbox_outputs.delete(transaction, name) is None:
            raise _no_such_output(name)
        audit.append(transaction, Action.OUTPUT_UPDATE, caller.actor, output=name, deleted=True)
        answered(transaction, caller, None)


def deliveries(service: Service, caller: Caller, name: str, paging: Paging) -> DeliveryPage:
    with service.store.read() as session:
        rows = outbox.log(session, _output_in(session, caller, name).id, paging.after, paging.limit + 1)
    return DeliveryPage(
        deliveries=[_delivery(row) for row in rows[: paging.limit]],
        next=paging.next([row.event_id for row in rows]),
    )


def _new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(os.urandom(32)).decode()


def _with_secrets_of(old: OutputSettings, new: OutputSettings) -> OutputSettings:
    if old.webhook and new.webhook:
        new.webhook.secret = new.webhook.secret or old.webhook.secret
        if new.webhook.secret != old.webhook.secret:
            new.previous_secret = None
    if old.osdp and new.osdp:
        new.osdp.key = new.osdp.key or old.osdp.key
    if old.mqtt and new.mqtt and old.mqtt.password and new.mqtt.username and new.mqtt.password is None:
        # Kept for another broker, the password would be handed to whoever runs that one.
        if (new.mqtt.broker, new.mqtt.tls) != (old.mqtt.broker, old.mqtt.tls):
            raise InvalidError("invalid_request", "mqtt.password: give it again with a new `broker` or `tls`")
        new.mqtt.password = old.mqtt.password
    return new


def _checked(session: Session, name: str, settings: OutputSettings) -> bytes:
    for door in settings.named_doors or ():
        if doors.find_unopened(session, door) is None:
            raise InvalidError("door_not_found", f"there is no door {door}")
    if settings.osdp and importlib.util.find_spec("osdp") is None:
        raise InvalidError("extra_missing", "OSDP needs biokeep's `osdp` extra")
    for other in outbox_outputs.every_output(session) if settings.osdp else ():
        if other.name != name and _line(parse(other.document)) == _line(settings):
            raise ConflictError(
                "line_in_use", f"output {other.name} uses that line; each reader needs its own"
            )
    return settings.model_dump_json().encode()


def _line(settings: OutputSettings) -> object:
    osdp = settings.osdp
    return osdp and (osdp.connect or (settings.server, osdp.serial, osdp.listen))


def _changed(
    transaction: Transaction, caller: Caller, name: str, made: str | None, **details: Any
) -> OutputView:
    audit.append(transaction, Action.OUTPUT_UPDATE, caller.actor, output=name, **details)
    view = answered(transaction, caller, _view(_output_in(transaction, caller, name)))
    return view.model_copy(update={"secret": made})


def _output_in(session: Session, caller: Caller, name: str) -> OutputRow:
    caller.require_all_galleries()
    row = outbox_outputs.find(session, name)
    if row is None:
        raise _no_such_output(name)
    return row


def _no_such_output(name: str) -> NotFoundError:
    return NotFoundError("output_not_found", f"there is no output {name}")


def _view(row: OutputRow) -> OutputView:
    if not row.enabled:
        status = row.status or "disabled"
    else:
        status = (row.owned_until >= clock.now_ms() and row.status) or "waiting for a server to take it"
    shown = parse(row.document).model_dump(include=set(OutputFields.model_fields), exclude=_SECRETS)
    return OutputView(
        **shown,
        name=row.name,
        enabled=row.enabled,
        status=status,
        created_at=clock.to_datetime(row.created_at),
    )


def _delivery(row: Row) -> Delivery:
    # While no server has the output, nothing marks its deliveries.
    lapsed = row.state == State.PENDING and row.expires_at + OPENS_FOR_MS <= clock.now_ms()
    return Delivery(
        event=row.event_id,
        type=row.type,
        state=State.EXPIRED if lapsed else row.state,
        attempts=row.attempts,
        detail=row.detail,
        updated_at=clock.to_datetime(row.updated_at),
    )
