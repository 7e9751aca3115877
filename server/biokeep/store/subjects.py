"""Subjects: a data key each, and a profile sealed with it."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from biokeep.store.errors import DamagedDataError
from biokeep.store.lookup import VALUES, Lookup
from biokeep.store.sealing import Sealer, new_key, place
from biokeep.store.session import Row, Session, Transaction, report_damage
from biokeep.store.tables import ciphertexts, subjects

# A subject's last use is stored no more often than this, so that most decisions write only their audit entry.
USE_PRECISION_MS = 3_600_000

_wrapped, _profile = ciphertexts.alias("wrapped"), ciphertexts.alias("profile")
_SEALED = (
    sa.select(subjects, _wrapped.c.sealed.label("wrapped"), _profile.c.sealed.label("profile"))
    .outerjoin(_wrapped, _wrapped.c.id == subjects.c.id)
    .outerjoin(_profile, _profile.c.id == subjects.c.profile_id)
)
_BY_LOOKUPS = Lookup(_SEALED.where(subjects.c.lookup.in_(VALUES)))
_BY_IDS = Lookup(_SEALED.where(subjects.c.id.in_(VALUES)))
_UPDATE = subjects.update().where(subjects.c.id == sa.bindparam("subject"))


@dataclass
class Subject:
    """`name` is the id that callers use; `id` is the row's, and means nothing once the subject is erased."""

    id: int
    gallery_id: int
    name: str = field(repr=False)
    profile: dict[str, Any] = field(repr=False)
    key: Sealer = field(repr=False)
    profile_id: int
    suspended: bool
    legal_hold: bool
    created_at: int
    last_used_at: int

    def seal(self, kind: str, row_id: int, plain: bytes) -> bytes:
        return self.key.seal(plain, place(kind, self.gallery_id, self.id, row_id))

    def open(self, kind: str, row_id: int, sealed: bytes | None) -> bytes:
        return self.key.open(sealed, place(kind, self.gallery_id, self.id, row_id))


def key_place(gallery_id: int, subject_id: int) -> bytes:
    return place("key", gallery_id, subject_id, subject_id)


def _lookup(session: Session, gallery_id: int, name: str) -> bytes:
    return session.keys.lookup("subject", gallery_id, name)


def _open(session: Session, row: Row) -> Subject:
    key = Sealer(session.master(row.master_version).open(row.wrapped, key_place(row.gallery_id, row.id)))
    profile_place = place("profile", row.gallery_id, row.id, row.profile_id)
    name, profile = json.loads(key.open(row.profile, profile_place))
    # A look-up hash moved from another row would let this subject answer to someone else's name.
    if row.lookup != _lookup(session, row.gallery_id, name):
        raise DamagedDataError(place("lookup", row.gallery_id, row.id, row.id))
    flags = (bool(row.suspended), bool(row.legal_hold))
    return Subject(
        row.id, row.gallery_id, name, profile, key, row.profile_id, *flags, row.created_at, row.last_used_at
    )


def find(session: Session, gallery_id: int, name: str) -> Subject | None:
    return by_names(session, gallery_id, [name]).get(name)


def find_unopened(session: Session, gallery_id: int, name: str) -> Row | None:
    """The plain columns alone, so that a damaged subject can still be erased."""
    return session.execute(
        subjects.select().where(subjects.c.lookup == _lookup(session, gallery_id, name))
    ).first()


def by_ids(session: Session, ids: Collection[int]) -> dict[int, Subject]:
    """Those that exist. A damaged one is reported and left out."""
    found = {}
    for row in session.look_up(_BY_IDS, ids):
        try:
            found[row.id] = _open(session, row)
        except DamagedDataError as error:
            report_damage(error)
    return found


def by_id(session: Session, subject_id: int) -> Subject | None:
    rows = session.look_up(_BY_IDS, [subject_id])
    return _open(session, rows[0]) if rows else None


def by_names(session: Session, gallery_id: int, names: Collection[str]) -> dict[str, Subject]:
    lookups = [_lookup(session, gallery_id, name) for name in names]
    found = [_open(session, row) for row in session.look_up(_BY_LOOKUPS, lookups)]
    return {subject.name: subject for subject in found}


def ids_after(session: Session, gallery_id: int, after: int, limit: int) -> list[int]:
    query = sa.select(subjects.c.id).where(subjects.c.gallery_id == gallery_id, subjects.c.id > after)
    return list(session.execute(query.order_by(subjects.c.id).limit(limit)).scalars())


def unused_since(session: Session, gallery_id: int, moment: int, limit: int) -> list[int]:
    query = sa.select(subjects.c.id).where(
        subjects.c.gallery_id == gallery_id, subjects.c.last_used_at < moment, ~subjects.c.legal_hold
    )
    return list(session.execute(query.limit(limit)).scalars())


def count_held(session: Session, gallery_id: int) -> int:
    query = sa.select(sa.func.count()).where(subjects.c.gallery_id == gallery_id, subjects.c.legal_hold)
    return int(session.execute(query).scalar_one())


def create(transaction: Transaction, gallery_id: int, name: str, profile: dict[str, Any]) -> Subject:
    data_key, now, version = new_key(), transaction.now, transaction.master_version
    subject = Subject(
        transaction.new_id(), gallery_id, name, profile, Sealer(data_key), 0, False, False, now, now
    )
    wrapped = transaction.master(version).seal(data_key, key_place(gallery_id, subject.id))
    transaction.insert(ciphertexts, id=subject.id, sealed=wrapped)
    _append_profile(transaction, subject)
    transaction.insert(
        subjects,
        id=subject.id,
        gallery_id=gallery_id,
        lookup=_lookup(transaction, gallery_id, name),
        master_version=version,
        created_at=now,
        **_changeable(subject),
    )
    transaction.revise(gallery_id, joined=1)
    return subject


def save(transaction: Transaction, subject: Subject) -> None:
    """Store a changed profile and flags. The old profile is erased."""
    transaction.execute(
        ciphertexts.update().where(ciphertexts.c.id == subject.profile_id).values(sealed=None)
    )
    _append_profile(transaction, subject)
    transaction.execute(_UPDATE, {"subject": subject.id, **_changeable(subject)})


def mark_used(transaction: Transaction, subject_id: int) -> None:
    transaction.execute(_UPDATE, {"subject": subject_id, "last_used_at": transaction.now})


def _changeable(subject: Subject) -> dict[str, Any]:
    return {
        name: getattr(subject, name) for name in ("profile_id", "suspended", "legal_hold", "last_used_at")
    }


def _append_profile(transaction: Transaction, subject: Subject) -> None:
    subject.profile_id = transaction.new_id()
    plain = json.dumps([subject.name, subject.profile]).encode()
    transaction.insert(
        ciphertexts, id=subject.profile_id, sealed=subject.seal("profile", subject.profile_id, plain)
    )
