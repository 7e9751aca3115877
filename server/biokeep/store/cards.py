"""Who holds a card or is in a group. Both are in the sealed profile; this is the index of them."""

from typing import Any

import sqlalchemy as sa

from biokeep.store import subjects
from biokeep.store.session import Session, Transaction
from biokeep.store.subjects import Subject
from biokeep.store.tables.doors import holdings

# The field of a profile that tells when consent was withdrawn.
WITHDRAWN = "consent_withdrawn"

_HOLDERS = sa.select(holdings.c.subject_id).where(holdings.c.lookup == sa.bindparam("lookup"))


def _card(session: Session, gallery_id: int, card: dict[str, Any]) -> bytes:
    """Without the format: many panels keep only the two numbers."""
    return session.keys.lookup("card", gallery_id, card["facility"], card["number"])


def _group(session: Session, gallery_id: int, name: str) -> bytes:
    return session.keys.lookup("group", gallery_id, name)


def _lookups(session: Session, subject: Subject) -> set[bytes]:
    cards = {_card(session, subject.gallery_id, card) for card in subject.profile.get("cards", ())}
    return cards | {_group(session, subject.gallery_id, name) for name in subject.profile.get("groups", ())}


def reindex(transaction: Transaction, subject: Subject) -> None:
    transaction.execute(holdings.delete().where(holdings.c.subject_id == subject.id))
    for lookup in _lookups(transaction, subject):
        transaction.insert(holdings, lookup=lookup, subject_id=subject.id)


def holder(session: Session, gallery_id: int, card: dict[str, Any]) -> Subject | None:
    lookup = _card(session, gallery_id, card)
    ids = session.execute(_HOLDERS, {"lookup": lookup}).scalars().all()
    return next(
        (each for each in subjects.by_ids(session, ids).values() if lookup in _lookups(session, each)), None
    )


def member_ids(session: Session, gallery_id: int, group: str, after: int, limit: int) -> list[int]:
    query = _HOLDERS.where(holdings.c.subject_id > after).order_by(holdings.c.subject_id).limit(limit)
    return list(session.execute(query, {"lookup": _group(session, gallery_id, group)}).scalars())


def count_members(session: Session, gallery_id: int, group: str) -> int:
    query = sa.select(sa.func.count()).where(holdings.c.lookup == _group(session, gallery_id, group))
    return int(session.execute(query).scalar_one())


def keep_withdrawals(transaction: Transaction, subject: Subject, later: dict[str, Any]) -> None:
    """Narrow a restored subject's access and consent to what their `later` profile allows too."""
    profile = dict(subject.profile)
    for name in {"cards", "groups"} & profile.keys():
        profile[name] = [each for each in profile[name] if each in later.get(name, ())]
    for name, narrower in (("valid_from", max), ("valid_until", min)):
        if later.get(name):
            profile[name] = narrower(later[name], profile.get(name) or later[name])
    if withdrawn_at := later.get(WITHDRAWN):
        profile[WITHDRAWN] = withdrawn_at
    if profile != subject.profile:
        subject.profile = profile
        subjects.save(transaction, subject)
        reindex(transaction, subject)
