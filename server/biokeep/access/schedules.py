"""A gallery's schedules, which the rules of its doors name."""

from datetime import datetime
from functools import lru_cache

from biokeep import clock
from biokeep.access.doors import doors_of
from biokeep.access.week import Schedule
from biokeep.errors import ConflictError, NotFoundError
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service, answered, gallery_in
from biokeep.gallery.values import Model
from biokeep.store import audit, doors
from biokeep.store.audit import Action
from biokeep.store.session import Session

_parse = lru_cache(maxsize=1024)(Schedule.model_validate_json)


class ScheduleView(Schedule):
    name: str
    open_now: bool


class ScheduleList(Model):
    schedules: list[ScheduleView]


def is_open(session: Session, gallery_id: int, name: str, moment: datetime) -> bool:
    document = doors.schedule(session, gallery_id, name)
    return document is not None and _parse(document).is_open(moment)


def put(service: Service, caller: Caller, gallery_name: str, name: str, schedule: Schedule) -> ScheduleView:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        doors.set_schedule(transaction, gallery.id, name, schedule.model_dump_json().encode())
        settings = schedule.model_dump(mode="json")
        audit.append(transaction, Action.ACCESS_UPDATE, caller.actor, gallery.id, schedule=name, **settings)
        return answered(transaction, caller, _view(name, schedule))


def listing(service: Service, caller: Caller, gallery_name: str) -> ScheduleList:
    with service.store.read() as session:
        documents = doors.every_schedule(session, gallery_in(session, caller, gallery_name).id)
    return ScheduleList(schedules=[_view(name, _parse(document)) for name, document in documents.items()])


def read(service: Service, caller: Caller, gallery_name: str, name: str) -> ScheduleView:
    with service.store.read() as session:
        document = doors.schedule(session, gallery_in(session, caller, gallery_name).id, name)
    if document is None:
        raise _no_such_schedule(name)
    return _view(name, _parse(document))


def delete(service: Service, caller: Caller, gallery_name: str, name: str) -> None:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        for door in doors_of(transaction, gallery.id):
            if any(rule.schedule == name for rule in door.settings.rules):
                raise ConflictError("schedule_in_use", f"a rule of door {door.name} names this schedule")
        if not doors.delete_schedule(transaction, gallery.id, name):
            raise _no_such_schedule(name)
        audit.append(transaction, Action.ACCESS_UPDATE, caller.actor, gallery.id, schedule=name, deleted=True)
        answered(transaction, caller, None)


def _view(name: str, schedule: Schedule) -> ScheduleView:
    now = clock.to_datetime(clock.now_ms())
    return ScheduleView(**vars(schedule), name=name, open_now=schedule.is_open(now))


def _no_such_schedule(name: str) -> NotFoundError:
    return NotFoundError("schedule_not_found", f"the gallery has no schedule {name}")
