"""Erasure on request, on withdrawal of consent and at the end of retention; and the hold that blocks it."""

from contextlib import suppress
from functools import partial

from biokeep import clock
from biokeep.errors import BiokeepError, ConflictError
from biokeep.gallery import people, profiles
from biokeep.gallery.callers import HOUSEKEEPING, Caller
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import Service, answered, gallery_in, no_such_subject, subject_in
from biokeep.gallery.values import Model
from biokeep.store import audit, erasure, galleries, jobs, subjects
from biokeep.store.audit import Action
from biokeep.store.session import Session, Transaction


class Withdrawal(Model):
    erased: bool
    """False under a legal hold: the subject is then suspended, and erased when the hold is lifted."""


def erase_subject(service: Service, caller: Caller, gallery_name: str, name: str) -> None:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        row = subjects.find_unopened(transaction, gallery.id, name)
        if row is None:
            raise no_such_subject(gallery)
        refuse_if_held(row.legal_hold)
        erase_rows(transaction, caller, gallery, [row.id], "request")
        answered(transaction, caller, None)
    reach_indexes(service, caller, gallery_name)


def erase_template(service: Service, caller: Caller, gallery_name: str, name: str, template_id: int) -> None:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        subject = subject_in(transaction, gallery, name)
        people.template_of(transaction, gallery, subject, template_id)
        refuse_if_held(subject.legal_hold)
        erasure.erase_samples(transaction, [template_id])
        audit.append(
            transaction, Action.TEMPLATE_ERASE, caller.actor, gallery.id, subject.id, template=template_id
        )
        answered(transaction, caller, None)
    reach_indexes(service, caller, gallery_name)


def erase_gallery(service: Service, caller: Caller, gallery_name: str) -> None:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        if held := subjects.count_held(transaction, gallery.id):
            raise ConflictError("legal_hold", f"{held} of the gallery's subjects are under a legal hold")
        galleries.withdraw(transaction, gallery.id)
        jobs.delete(transaction, gallery_id=gallery.id)
        audit.append(transaction, Action.GALLERY_ERASE, caller.actor, gallery.id, subjects=gallery.subjects)
        answered(transaction, caller, None)
    service.indexes.drop(gallery.id)
    erase_abandoned(service)


def withdraw_consent(service: Service, caller: Caller, gallery_name: str, name: str) -> Withdrawal:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        subject = subject_in(transaction, gallery, name)
        if subject.legal_hold:
            subject.suspended = True
            subject.profile.setdefault(profiles.WITHDRAWN, clock.to_datetime(transaction.now).isoformat())
            subjects.save(transaction, subject)
            audit.append(
                transaction, Action.SUBJECT_UPDATE, caller.actor, gallery.id, subject.id, withdrawn=True
            )
        else:
            erase_rows(transaction, caller, gallery, [subject.id], "withdrawal")
        withdrawal = answered(transaction, caller, Withdrawal(erased=not subject.legal_hold))
    reach_indexes(service, caller, gallery_name)
    return withdrawal


def place_hold(service: Service, caller: Caller, gallery_name: str, name: str) -> None:
    _set_hold(service, caller, gallery_name, name, True)


def lift_hold(service: Service, caller: Caller, gallery_name: str, name: str) -> None:
    _set_hold(service, caller, gallery_name, name, False)


def _set_hold(service: Service, caller: Caller, gallery_name: str, name: str, held: bool) -> None:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        subject = subject_in(transaction, gallery, name)
        subject.legal_hold = held
        subjects.save(transaction, subject)
        audit.append(
            transaction, Action.SUBJECT_UPDATE, caller.actor, gallery.id, subject.id, legal_hold=held
        )
        if not held and profiles.WITHDRAWN in subject.profile:
            erase_rows(transaction, caller, gallery, [subject.id], "withdrawal")
        answered(transaction, caller, None)
    reach_indexes(service, caller, gallery_name)


def erase_abandoned(service: Service) -> None:
    """Finish erasing galleries, also after a crash."""

    def erase_some(transaction: Transaction, size: int) -> int:
        ids = galleries.abandoned(transaction, size)
        if ids:
            erasure.erase_subjects(transaction, ids)
        return len(ids)

    with service.store.read() as session:
        if not galleries.abandoned(session, 1):
            return
    sum(service.store.in_batches(erase_some))
    sum(service.store.in_batches(galleries.trim_withdrawn_feeds))


def erase_expired(service: Service, gallery: Gallery, now_ms: int) -> int:
    """Erase the subjects whose retention period has ended."""
    with service.store.read() as session:
        if not _expired(session, gallery, now_ms, 1):
            return 0
    return sum(service.store.in_batches(partial(_erase_some_expired, gallery.name, now_ms)))


def _erase_some_expired(gallery_name: str, now_ms: int, transaction: Transaction, size: int) -> int:
    # Read again under the lock: an administrator may just have lengthened the period.
    gallery = gallery_in(transaction, HOUSEKEEPING, gallery_name)
    ids = _expired(transaction, gallery, now_ms, size)
    if ids:
        erase_rows(transaction, HOUSEKEEPING, gallery, ids, "retention")
    return len(ids)


def _expired(session: Session, gallery: Gallery, now_ms: int, limit: int) -> list[int]:
    days = gallery.settings.retention_days
    if days is None:
        return []
    return subjects.unused_since(
        session, gallery.id, now_ms - days * clock.DAY_MS - subjects.USE_PRECISION_MS, limit
    )


def erase_rows(
    transaction: Transaction, caller: Caller, gallery: Gallery, ids: list[int], cause: str
) -> None:
    erasure.erase_subjects(transaction, ids)
    for subject_id in ids:
        audit.append(transaction, Action.SUBJECT_ERASE, caller.actor, gallery.id, subject_id, cause=cause)


def refuse_if_held(held: bool) -> None:
    if held:
        raise ConflictError(
            "legal_hold", "the subject is under a legal hold; an administrator must lift it first"
        )


def reach_indexes(service: Service, caller: Caller, gallery_name: str) -> None:
    """Take erased templates out of this process's memory now. Other processes follow the feed."""
    with suppress(BiokeepError):
        service.indexes.refresh(service.gallery(caller, gallery_name))
