"""Creating, reading and configuring doors."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal

from pydantic import Field

from biokeep import clock
from biokeep.access import output_settings
from biokeep.errors import ConflictError, InvalidError, NotFoundError
from biokeep.gallery import credentials
from biokeep.gallery.callers import Caller
from biokeep.gallery.cards import CardFormat
from biokeep.gallery.service import Service, answered, gallery_in
from biokeep.gallery.values import GalleryName, Model, Name
from biokeep.store import audit, doors, outbox_outputs
from biokeep.store.audit import Action
from biokeep.store.doors import DoorRow
from biokeep.store.session import Session

Policy = Literal["face", "finger", "either", "both", "card_and_biometric"]
EVERYONE = "*"


class Rule(Model):
    group: Name | Literal["*"] = Field(examples=["employees"])
    """`*` is every subject of the gallery."""
    schedule: Name | None = Field(None, examples=[None])
    """Null means at all times."""


class DoorSettings(Model):
    policy: Policy = "either"
    rules: list[Rule] = Field(default_factory=list, max_length=100)
    """One rule that holds is enough. Without any, nobody gets in."""
    require_liveness: bool = False
    """Deny unless the reader sends `live=true`."""
    card_format: CardFormat | None = None
    """Which of a person's cards the panel is told. Null: the one that was shown, or else their first."""
    locked: bool = False
    """Deny everyone."""


class NewDoor(DoorSettings):
    name: Name = Field(examples=["front"])
    gallery: GalleryName


class DoorView(DoorSettings):
    name: str
    gallery: str | None
    """Null once the gallery has been erased. The door then denies everyone."""
    created_at: datetime


class DoorList(Model):
    doors: list[DoorView]


_parse = lru_cache(maxsize=4096)(DoorSettings.model_validate_json)


@dataclass(frozen=True)
class Door(DoorRow):
    @property
    def settings(self) -> DoorSettings:
        return _parse(self.document)


def doors_of(session: Session, gallery_id: int) -> list[Door]:
    return [Door(**vars(row)) for row in doors.every_door(session) if row.gallery_id == gallery_id]


def door_in(session: Session, caller: Caller, name: str) -> Door:
    caller.require_door(name)
    row = doors.find(session, name)
    if row is None or not caller.reaches(row.gallery or ""):
        raise no_such_door(name)
    return Door(**vars(row))


def no_such_door(name: str) -> NotFoundError:
    return NotFoundError("door_not_found", f"there is no door {name}")


def create(service: Service, caller: Caller, request: NewDoor) -> DoorView:
    settings = DoorSettings(**request.model_dump(exclude={"name", "gallery"}))
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, request.gallery)
        if doors.find_unopened(transaction, request.name):
            raise ConflictError("door_exists", f"door {request.name} exists already")
        doors.create(transaction, request.name, gallery.id, _checked(transaction, gallery.id, settings))
        details = {"door": request.name, **settings.model_dump()}
        audit.append(transaction, Action.ACCESS_UPDATE, caller.actor, gallery.id, **details)
        return answered(transaction, caller, _view(door_in(transaction, caller, request.name)))


def listing(service: Service, caller: Caller) -> DoorList:
    with service.store.read() as session:
        rows = doors.every_door(session)
    return DoorList(doors=[_view(row) for row in rows if caller.reaches(row.gallery or "")])


def read(service: Service, caller: Caller, name: str) -> DoorView:
    with service.store.read() as session:
        return _view(door_in(session, caller, name))


def configure(service: Service, caller: Caller, name: str, change: DoorSettings) -> DoorView:
    """Only the fields that were set in `change` apply."""
    changed = change.model_dump(exclude_unset=True)
    with service.change(caller) as transaction:
        door = door_in(transaction, caller, name)
        settings = DoorSettings(**door.settings.model_dump() | changed)
        doors.set_document(transaction, door, _checked(transaction, door.gallery_id, settings))
        audit.append(transaction, Action.ACCESS_UPDATE, caller.actor, door.gallery_id, door=name, **changed)
        return answered(transaction, caller, _view(door_in(transaction, caller, name)))


def delete(service: Service, caller: Caller, name: str) -> None:
    """Also revokes the door's keys."""
    with service.change(caller) as transaction:
        door = doors.find_unopened(transaction, name)
        if door is None or not caller.reaches(door.gallery or ""):
            raise no_such_door(name)
        # Otherwise a later door of this name would open that panel's lock.
        for output in outbox_outputs.every_output(transaction):
            if name in (output_settings.parse(output.document).named_doors or ()):
                raise ConflictError("door_in_use", f"output {output.name} names this door")
        doors.delete(transaction, door.id)
        credentials.revoke_at_door(transaction, caller, name)
        audit.append(
            transaction, Action.ACCESS_UPDATE, caller.actor, door.gallery_id, door=name, deleted=True
        )
        answered(transaction, caller, None)


def _checked(session: Session, gallery_id: int, settings: DoorSettings) -> bytes:
    for rule in settings.rules:
        if rule.schedule and doors.schedule(session, gallery_id, rule.schedule) is None:
            raise InvalidError("schedule_not_found", f"rules: the gallery has no schedule {rule.schedule}")
    return settings.model_dump_json().encode()


def _view(door: DoorRow) -> DoorView:
    created_at = clock.to_datetime(door.created_at)
    return DoorView(
        **vars(_parse(door.document)), name=door.name, gallery=door.gallery, created_at=created_at
    )
