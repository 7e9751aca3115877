"""The queue of suspected duplicates, and merging two subjects."""

from datetime import datetime

from biokeep import clock
from biokeep.engine import Modality, Sample
from biokeep.errors import ConflictError, InvalidError, NotFoundError
from biokeep.gallery import enrolment, erasing, people, profiles
from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, references
from biokeep.gallery.service import Service, answered, gallery_in, subject_in
from biokeep.gallery.values import Model, Paging, SubjectName, request_of
from biokeep.store import audit, erasure, learned, osia_encounters, reviews, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.samples import StoredTemplate
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject


class Review(Model):
    id: int
    subject: str
    """The later of the two."""
    other: str
    score: float
    created_at: datetime


class ReviewPage(Model):
    duplicates: list[Review]
    next: int | None


class Merge(Model):
    source: SubjectName
    """The subject who is merged in, and erased."""
    add: bool = False
    """Merge although their samples do not match."""


def page(service: Service, caller: Caller, gallery_name: str, paging: Paging) -> ReviewPage:
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        caller.require_identify()
        rows = reviews.open_after(session, gallery.id, paging.after, paging.limit + 1)
        owners = subjects.by_ids(session, {each for row in rows for each in (row.subject_id, row.other_id)})
    listed = [
        Review(
            id=row.id,
            subject=owners[row.subject_id].name,
            other=owners[row.other_id].name,
            score=row.score,
            created_at=clock.to_datetime(row.created_at),
        )
        for row in rows[: paging.limit]
        if {row.subject_id, row.other_id} <= owners.keys()
    ]
    service.log(caller, Action.SUBJECT_LIST, gallery.id, count=len(listed))
    return ReviewPage(duplicates=listed, next=paging.next([row.id for row in rows]))


def dismiss(service: Service, caller: Caller, gallery_name: str, review_id: int) -> None:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        row = reviews.dismiss(transaction, gallery.id, review_id)
        if row is None:
            raise NotFoundError("review_not_found", "no such pair waits for review")
        audit.append(
            transaction,
            Action.DUPLICATE_DISMISS,
            caller.actor,
            gallery.id,
            row.subject_id,
            other=row.other_id,
        )
        answered(transaction, caller, None)


def merge(
    service: Service, caller: Caller, gallery_name: str, name: str, request: Merge
) -> people.SubjectView:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        target, source = (subject_in(transaction, gallery, each) for each in (name, request.source))
        if source.id == target.id:
            raise InvalidError("invalid_request", "source: must be another subject")
        theirs, ours = (_enrolled(transaction, each) for each in (source, target))
        if theirs and ours and not request.add:
            enrolment.require_own_match(gallery, _as_probes(gallery, theirs), ours)
        merge_into(transaction, caller, gallery, target, source)
        merged = answered(transaction, caller, people.view(transaction, gallery, target), target)
    erasing.reach_indexes(service, caller, gallery_name)
    return merged


def merge_into(
    transaction: Transaction, caller: Caller, gallery: Gallery, target: Subject, source: Subject
) -> None:
    """The target gains the source's enrolled samples and missing attributes, but none of their access."""
    erasing.refuse_if_held(source.legal_hold)
    enrolment.require_room(
        len({each.sample_id for one in (source, target) for each in _enrolled(transaction, one)})
    )
    attributes = source.profile.get("attributes", {}) | target.profile.get("attributes", {})
    change = request_of(profiles.ProfileChange, attributes=attributes)
    profiles.create_or_change(transaction, gallery, target.name, target, change)
    _move_encounters(transaction, source, target)
    # Otherwise a suspended person could come back under a second id.
    target.suspended |= source.suspended
    subjects.save(transaction, target)
    erasing.erase_rows(transaction, caller, gallery, [source.id], "merge")
    audit.append(transaction, Action.SUBJECT_MERGE, caller.actor, gallery.id, target.id, source=source.id)


def _enrolled(transaction: Transaction, subject: Subject) -> list[StoredTemplate]:
    return [
        each
        for each in samples.templates_of(transaction, {subject.id: subject})
        if each.origin != samples.LEARNED
    ]


def _as_probes(gallery: Gallery, stored: list[StoredTemplate]) -> list[Probe]:
    probes = []
    for reference in references(gallery, stored, {Modality(each.modality) for each in stored})[
        stored[0].subject_id
    ]:
        sample = Sample(Modality(reference.stored.modality), position=reference.stored.position)
        probes.append(Probe("source", sample, gallery.engine(sample.modality), reference.template, b""))
    return probes


def _move_encounters(transaction: Transaction, source: Subject, target: Subject) -> None:
    encounters = osia_encounters.of_subjects(transaction, {source.id: source, target.id: target})
    if len({each.name for each in encounters}) < len(encounters):
        raise ConflictError("encounter_exists", "both subjects have an OSIA encounter of one id")
    erasure.erase_samples(transaction, list(learned.of_subject(transaction, source.id)))
    for encounter in encounters:
        if encounter.subject is source:
            osia_encounters.move(transaction, encounter, target)
