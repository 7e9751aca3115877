"""The audit log: entries chained by a keyed hash. They hold row ids, never names or biometrics."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from biokeep.errors import ConflictError, InvalidError
from biokeep.store.session import Row, Session, Transaction
from biokeep.store.store import Store
from biokeep.store.tables import audit, state

_PAGE = 5000
_CHAINED = ("seq", "at", "action", "actor", "gallery_id", "subject_id", "details")


class Action(StrEnum):
    GALLERY_CREATE = "gallery.create"
    GALLERY_UPDATE = "gallery.update"
    GALLERY_ERASE = "gallery.erase"
    GALLERY_MEASURE = "gallery.measure"
    GALLERY_REEXTRACT = "gallery.reextract"
    SUBJECT_LIST = "subject.list"
    SUBJECT_READ = "subject.read"
    SUBJECT_UPDATE = "subject.update"
    SUBJECT_EXPORT = "subject.export"
    SUBJECT_DISCLOSE = "subject.disclose"
    SUBJECT_ERASE = "subject.erase"
    ENCOUNTER_UPDATE = "encounter.update"
    SAMPLE_READ = "sample.read"
    TEMPLATE_ERASE = "template.erase"
    ENROL = "enroll"
    ENROL_REFUSED = "enroll.refused"
    VERIFY = "verify"
    IDENTIFY = "identify"
    COMPARE = "compare"
    DECIDE = "door.decide"
    ACCESS_UPDATE = "access.update"
    OUTPUT_UPDATE = "output.update"
    EVENTS_READ = "events.read"
    ENCOUNTER_READ = "encounter.read"
    ENCOUNTER_MOVE = "encounter.move"
    ENCOUNTER_ERASE = "encounter.erase"
    LEARN = "template.learn"
    DUPLICATE_DISMISS = "duplicate.dismiss"
    GALLERY_DEDUP = "gallery.dedup"
    GALLERY_EXPORT = "gallery.export"
    GALLERY_IMPORT = "gallery.import"
    SUBJECT_MERGE = "subject.merge"
    SIGN_IN = "console.sign_in"
    SIGN_OUT = "console.sign_out"
    APIKEY_CREATE = "apikey.create"
    APIKEY_REVOKE = "apikey.revoke"
    KEYS_ROTATE = "keys.rotate"
    KEYS_RETIRE = "keys.retire"
    KEYS_EXPORT = "keys.export"
    BACKUP = "backup"
    RESTORE = "restore"
    AUDIT_READ = "audit.read"
    AUDIT_AGE = "audit.age"


@dataclass(frozen=True)
class Verdict:
    """`checkpoint` names the last entry. Kept elsewhere, it later shows whether the tail was cut."""

    entries: int
    checkpoint: str
    problems: list[str]


def _mac(session: Session, previous: bytes, entry: Mapping[Any, Any]) -> bytes:
    return session.keys.audit_mac(
        json.dumps([previous.hex(), *(entry[name] for name in _CHAINED)], default=repr).encode()
    )


def append(
    transaction: Transaction,
    action: Action,
    actor: str,
    gallery_id: int | None = None,
    subject_id: int | None = None,
    **details: object,
) -> None:
    transaction.audit_seq += 1
    values = (
        transaction.audit_seq,
        transaction.now,
        action.value,
        actor,
        gallery_id,
        subject_id,
        json.dumps(details),
    )
    entry = dict(zip(_CHAINED, values, strict=True))
    transaction.audit_mac = _mac(transaction, transaction.audit_mac, entry)
    transaction.insert(audit, **entry, mac=transaction.audit_mac)


def follows(transaction: Transaction, entry: Row) -> bool:
    """Whether `entry` is the next link of the chain."""
    return bool(entry.mac == _mac(transaction, transaction.audit_mac, entry._mapping))


def entries(
    session: Session,
    after: int = 0,
    *,
    limit: int = _PAGE,
    newest_first: bool = False,
    since: int | None = None,
    until: int | None = None,
    **equal: object,
) -> list[Row]:
    """A page of entries that follows `after` in the chosen order. A filter of None is left out."""
    query = audit.select().filter_by(**{name: value for name, value in equal.items() if value is not None})
    if after:
        query = query.where(audit.c.seq < after if newest_first else audit.c.seq > after)
    if since is not None:
        query = query.where(audit.c.at >= since)
    if until is not None:
        query = query.where(audit.c.at < until)
    return list(
        session.execute(query.order_by(audit.c.seq.desc() if newest_first else audit.c.seq).limit(limit))
    )


def every_entry(session: Session, after: int = 0, **filters: Any) -> Iterator[Row]:
    while page := entries(session, after, **filters):
        yield from page
        after = page[-1].seq


def verify(store: Store, checkpoint: str | None = None) -> Verdict:
    expected = _parse_checkpoint(checkpoint) if checkpoint else None
    with store.snapshot() as session:
        seq, mac = start = _anchor(session)
        problems, count, seen = [], 0, start == expected
        for entry in every_entry(session, seq):
            if entry.seq != seq + 1:
                problems.append(f"entries {seq + 1} to {entry.seq - 1} were removed")
            elif entry.mac != _mac(session, mac, entry._mapping):
                problems.append(f"entry {entry.seq} was edited or moved")
            seq, mac, count = entry.seq, entry.mac, count + 1
            seen = seen or (seq, mac) == expected
        if (seq, mac) != tuple(session.execute(sa.select(state.c.audit_seq, state.c.audit_mac)).one()):
            problems.append(f"the log ends at entry {seq}, which is not the last one written")
    if expected and expected[0] < start[0]:
        problems.append(f"the checkpoint's entry {expected[0]} has been aged out; use a later checkpoint")
    elif expected and not seen:
        problems.append(f"the checkpoint's entry {expected[0]} is gone or differs: the log was cut")
    return Verdict(count, f"{seq}:{mac.hex()}", problems)


def age(store: Store, actor: str, before: int) -> int:
    """Delete the entries older than `before`. A new entry vouches for where the chain now starts."""
    if problems := verify(store).problems:
        raise ConflictError("audit_broken", f"ageing would hide a fault in the log: {problems[0]}")
    with store.read() as session:
        last = next(iter(entries(session, limit=1, newest_first=True, until=before)), None)
        anchored = _anchor(session)[0]
    if last is None:
        return 0
    if last.seq > anchored:
        with store.write() as transaction:
            append(transaction, Action.AUDIT_AGE, actor, through=last.seq, mac=last.mac.hex())

    def delete_some(transaction: Transaction, size: int) -> int:
        some = sa.select(audit.c.seq).where(audit.c.seq <= last.seq).order_by(audit.c.seq).limit(size)
        return transaction.execute(audit.delete().where(audit.c.seq.in_(some))).rowcount

    return sum(store.in_batches(delete_some))


def _anchor(session: Session) -> tuple[int, bytes]:
    """The entry after which the chain starts, as the latest ageing says. That entry must be in the chain."""
    for entry in entries(session, limit=1, newest_first=True, action=Action.AUDIT_AGE.value):
        try:
            details = json.loads(entry.details)
            if 0 < details["through"] < entry.seq:
                previous = session.execute(
                    sa.select(audit.c.mac).where(audit.c.seq == entry.seq - 1)
                ).scalar()
                mac = bytes.fromhex(details["mac"])
                if entry.mac == _mac(session, previous or mac, entry._mapping):
                    return details["through"], mac
        except (ValueError, KeyError, TypeError):
            break
    return 0, b""


def _parse_checkpoint(text: str) -> tuple[int, bytes]:
    try:
        seq, mac = text.strip().split(":")
        return int(seq), bytes.fromhex(mac)
    except ValueError:
        raise InvalidError(
            "bad_checkpoint", "a checkpoint is NUMBER:HEX, as `audit verify` prints it"
        ) from None
