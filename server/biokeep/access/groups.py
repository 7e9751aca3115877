"""Groups. One exists by being named: on a subject, and in a door's rules."""

from collections import defaultdict

from biokeep.access.doors import EVERYONE, doors_of
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service, gallery_in
from biokeep.gallery.values import Model, Paging
from biokeep.store import cards, subjects
from biokeep.store.audit import Action


class GroupView(Model):
    name: str
    members: int
    doors: list[str]


class GroupList(Model):
    groups: list[GroupView]
    """Those that a door's rules name."""


class MemberPage(Model):
    subjects: list[str]
    next: int | None


def listing(service: Service, caller: Caller, gallery_name: str) -> GroupList:
    named = defaultdict(list)
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        for door in doors_of(session, gallery.id):
            for group in {rule.group for rule in door.settings.rules} - {EVERYONE}:
                named[group].append(door.name)
        return GroupList(
            groups=[
                GroupView(name=name, members=cards.count_members(session, gallery.id, name), doors=doors)
                for name, doors in sorted(named.items())
            ]
        )


def members(service: Service, caller: Caller, gallery_name: str, group: str, paging: Paging) -> MemberPage:
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        ids = cards.member_ids(session, gallery.id, group, paging.after, paging.limit + 1)
        found = subjects.by_ids(session, ids[: paging.limit])
    names = [each.name for _, each in sorted(found.items()) if group in each.profile.get("groups", ())]
    service.log(caller, Action.SUBJECT_LIST, gallery.id, count=len(names))
    return MemberPage(subjects=names, next=paging.next(ids))
