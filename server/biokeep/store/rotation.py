"""The life of a master key: rotation, export and retirement."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from biokeep.errors import ConflictError, NotFoundError
from biokeep.store import audit
from biokeep.store.audit import Action
from biokeep.store.errors import DamagedDataError
from biokeep.store.keyring import write_key_file
from biokeep.store.keys import service_key_place
from biokeep.store.session import Session, Transaction, report_damage
from biokeep.store.store import Store
from biokeep.store.subjects import key_place
from biokeep.store.tables import ciphertexts, master_keys, service_keys, state, subjects

_REWRAP = ciphertexts.update().where(ciphertexts.c.id == sa.bindparam("subject"))


@dataclass(frozen=True)
class Version:
    version: int
    fingerprint: str
    current: bool
    exported: bool
    subjects: int


def versions(session: Session) -> list[Version]:
    current = session.execute(sa.select(state.c.master_version)).scalar_one()
    users = (
        sa.select(sa.func.count()).where(subjects.c.master_version == master_keys.c.version).scalar_subquery()
    )
    rows = session.execute(sa.select(master_keys, users.label("users")).order_by(master_keys.c.version))
    return [
        Version(r.version, r.fingerprint, r.version == current, r.exported_at is not None, r.users)
        for r in rows
    ]


def left_to_rewrap(session: Session) -> int:
    return sum(version.subjects for version in versions(session) if not version.current)


def activate(store: Store, actor: str, fingerprint: str | None = None) -> int:
    """Make a new key current: the keyring's with that fingerprint, or a fresh one. Returns its version."""
    keyring = store.keys.keyring
    held = keyring.keys()
    if fingerprint and fingerprint not in held:
        raise NotFoundError("unknown_key", f"{keyring.source} holds no key {fingerprint}")
    # The key is on disk before anything is sealed with it.
    fingerprint = fingerprint or keyring.add_new()
    with store.write() as transaction:
        if transaction.execute(master_keys.select().filter_by(fingerprint=fingerprint)).first():
            raise ConflictError(
                "key_in_use", f"key {fingerprint} has been used already; see `biokeep keys new`"
            )
        version = transaction.master_version = transaction.master_version + 1
        added = master_keys.insert().values(
            version=version, fingerprint=fingerprint, created_at=transaction.now
        )
        transaction.execute(added)
        for name, old, wrapped in transaction.execute(service_keys.select()).all():
            rewrapped = _rewrap(transaction, old, wrapped, service_key_place(name))
            transaction.execute(
                service_keys.update().filter_by(name=name).values(master_version=version, wrapped=rewrapped)
            )
        audit.append(transaction, Action.KEYS_ROTATE, actor, version=version)
    return version


def rewrap(store: Store) -> Iterator[int]:
    """Move every data key to the current master key, yielding counts. It can stop and resume anywhere."""
    damaged: list[int] = []

    def rewrap_some(transaction: Transaction, size: int) -> int:
        behind = (
            sa.select(subjects.c.id, subjects.c.gallery_id, subjects.c.master_version, ciphertexts.c.sealed)
            .outerjoin(ciphertexts, ciphertexts.c.id == subjects.c.id)
            .where(subjects.c.master_version < transaction.master_version, subjects.c.id.not_in(damaged))
            .order_by(subjects.c.master_version)
        )
        rows, rewrapped = transaction.execute(behind.limit(size)).all(), {}
        for subject_id, gallery_id, old, wrapped in rows:
            try:
                rewrapped[subject_id] = _rewrap(transaction, old, wrapped, key_place(gallery_id, subject_id))
            except DamagedDataError as error:
                report_damage(error)
                damaged.append(subject_id)
        if rewrapped:
            transaction.execute(
                _REWRAP, [{"subject": row, "sealed": sealed} for row, sealed in rewrapped.items()]
            )
            moved = subjects.update().where(subjects.c.id.in_(rewrapped))
            transaction.execute(moved.values(master_version=transaction.master_version))
            transaction.erased = True
        return len(rows)

    return store.in_batches(rewrap_some)


def retire(store: Store, actor: str, version: int) -> str:
    """Forget a version that nothing uses, and take it out of the key file. Returns its fingerprint."""
    with store.write() as transaction:
        row = transaction.execute(master_keys.select().filter_by(version=version)).first()
        if row is None:
            raise NotFoundError("unknown_key", f"there is no master key {version}; see `biokeep keys list`")
        in_use = transaction.execute(
            sa.select(subjects.c.id).filter_by(master_version=version).limit(1)
        ).first()
        if in_use or version == transaction.master_version:
            raise ConflictError(
                "key_in_use", f"the database still uses key {version}; run `biokeep keys rotate`"
            )
        transaction.execute(master_keys.delete().filter_by(version=version))
        audit.append(transaction, Action.KEYS_RETIRE, actor, version=version)
    if not store.keys.keyring.in_environment:
        store.keys.keyring.remove(row.fingerprint)
    return str(row.fingerprint)


def export(store: Store, actor: str, path: Path, passphrase: str) -> None:
    """Write every key of the keyring to a recovery file."""
    held = store.keys.keyring.keys()
    write_key_file(path, held.values(), passphrase)
    with store.write() as transaction:
        exported = master_keys.update().where(master_keys.c.fingerprint.in_(held))
        transaction.execute(exported.values(exported_at=transaction.now))
        audit.append(transaction, Action.KEYS_EXPORT, actor, fingerprints=list(held))


def _rewrap(transaction: Transaction, old_version: int, wrapped: bytes | None, context: bytes) -> bytes:
    key = transaction.master(old_version).open(wrapped, context)
    return transaction.master(transaction.master_version).seal(key, context)
