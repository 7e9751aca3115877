"""Listing, reading and changing subjects."""

from collections import Counter
from datetime import datetime

from pydantic import JsonValue

from biokeep import clock
from biokeep.engine import EngineUnavailableError, Modality
from biokeep.errors import NotFoundError
from biokeep.gallery import profiles
from biokeep.gallery.callers import Caller
from biokeep.gallery.cards import Card
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import Service, answered, gallery_in, subject_in
from biokeep.gallery.values import Model, Paging, omitted
from biokeep.store import audit, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.samples import StoredTemplate
from biokeep.store.session import Session
from biokeep.store.subjects import Subject


class TemplateView(Model):
    id: int
    modality: Modality
    origin: str
    """`enrolled` from a picture, `imported` from a record, or `learned` by self-update."""
    position: int
    quality: int | None
    engine: str
    encounter: int
    active: bool
    created_at: datetime
    damaged: bool | None = omitted()


class SubjectView(Model):
    subject: str
    templates: list[TemplateView]
    attributes: dict[str, JsonValue]
    cards: list[Card]
    groups: list[str]
    valid_from: datetime | None
    valid_until: datetime | None
    consent: profiles.Consent | None
    consent_withdrawn: datetime | None = omitted()
    suspended: bool
    legal_hold: bool
    created_at: datetime
    last_used_at: datetime


class SubjectSummary(Model):
    subject: str
    templates: int
    suspended: bool
    created_at: datetime


class SubjectPage(Model):
    subjects: list[SubjectSummary]
    total: int
    next: int | None
    """Send it as `after` for the next page. Null on the last."""


class SubjectChange(profiles.ProfileChange, profiles.Access):
    """A field that is left out stays as it is."""

    suspended: bool | None = None
    """A suspended subject never matches."""


class EncounterChange(Model):
    active: bool
    """The templates of an inactive encounter are kept, but not matched."""


def page(service: Service, caller: Caller, gallery_name: str, paging: Paging) -> SubjectPage:
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        ids = subjects.ids_after(session, gallery.id, paging.after, paging.limit + 1)
        owners = subjects.by_ids(session, ids[: paging.limit])
        counts = Counter(samples.sample_owners(session, owners))
    listed = [
        SubjectSummary(
            subject=subject.name,
            templates=counts[subject_id],
            suspended=subject.suspended,
            created_at=clock.to_datetime(subject.created_at),
        )
        for subject_id, subject in sorted(owners.items())
    ]
    service.log(caller, Action.SUBJECT_LIST, gallery.id, count=len(listed))
    return SubjectPage(subjects=listed, total=gallery.subjects, next=paging.next(ids))


def read(service: Service, caller: Caller, gallery_name: str, name: str) -> SubjectView:
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        subject = subject_in(session, gallery, name)
        found = view(session, gallery, subject)
    service.log(caller, Action.SUBJECT_READ, gallery.id, subject.id)
    return found


def read_template(
    service: Service, caller: Caller, gallery_name: str, name: str, template_id: int
) -> TemplateView:
    for template in read(service, caller, gallery_name, name).templates:
        if template.id == template_id:
            return template
    raise _no_such_template(template_id)


def put(service: Service, caller: Caller, gallery_name: str, name: str, change: SubjectChange) -> SubjectView:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        subject = subjects.find(transaction, gallery.id, name)
        fields = sorted(change.changes() | change.access_changes())
        # Suspending someone must never wait for paperwork.
        if subject is None or fields or not change.suspended:
            subject = profiles.create_or_change(transaction, gallery, name, subject, change)
            profiles.set_access(transaction, subject, change)
        if change.suspended is not None:
            subject.suspended = change.suspended
            subjects.save(transaction, subject)
        details = {"fields": fields, "suspended": subject.suspended}
        audit.append(transaction, Action.SUBJECT_UPDATE, caller.actor, gallery.id, subject.id, **details)
        return answered(transaction, caller, view(transaction, gallery, subject), subject)


def change_encounter(
    service: Service, caller: Caller, gallery_name: str, name: str, encounter_id: int, change: EncounterChange
) -> SubjectView:
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        subject = subject_in(transaction, gallery, name)
        if not samples.set_active(transaction, subject, encounter_id, change.active):
            raise NotFoundError("encounter_not_found", f"the subject has no encounter {encounter_id}")
        details = {"encounter": encounter_id, "active": change.active}
        audit.append(transaction, Action.ENCOUNTER_UPDATE, caller.actor, gallery.id, subject.id, **details)
        return answered(transaction, caller, view(transaction, gallery, subject), subject)


def templates_of(session: Session, gallery: Gallery, subject: Subject) -> list[StoredTemplate]:
    """One for each sample: that of the gallery's engine, if there is one."""
    by_sample: dict[int, StoredTemplate] = {}
    for template in samples.templates_of(session, {subject.id: subject}):
        if template.sample_id not in by_sample or template.engine == gallery.tag(Modality(template.modality)):
            by_sample[template.sample_id] = template
    return list(by_sample.values())


def template_of(session: Session, gallery: Gallery, subject: Subject, template_id: int) -> StoredTemplate:
    for template in templates_of(session, gallery, subject):
        if template.sample_id == template_id:
            return template
    raise _no_such_template(template_id)


def _no_such_template(template_id: int) -> NotFoundError:
    return NotFoundError("template_not_found", f"the subject has no template {template_id}")


def view(session: Session, gallery: Gallery, subject: Subject) -> SubjectView:
    return SubjectView(
        subject=subject.name,
        templates=[_template_view(gallery, template) for template in templates_of(session, gallery, subject)],
        attributes=subject.profile.get("attributes", {}),
        **vars(profiles.Access.of(subject)),
        consent=subject.profile.get("consent"),
        consent_withdrawn=subject.profile.get(profiles.WITHDRAWN),
        suspended=subject.suspended,
        legal_hold=subject.legal_hold,
        created_at=clock.to_datetime(subject.created_at),
        last_used_at=clock.to_datetime(subject.last_used_at),
    )


def _template_view(gallery: Gallery, template: StoredTemplate) -> TemplateView:
    return TemplateView(
        id=template.sample_id,
        modality=Modality(template.modality),
        origin=template.origin,
        position=template.position,
        quality=_quality(gallery, template),
        engine=template.engine,
        encounter=template.encounter_id,
        active=template.active,
        created_at=clock.to_datetime(template.created_at),
        damaged=template.dumped is None or None,
    )


def _quality(gallery: Gallery, template: StoredTemplate) -> int | None:
    """None without the engine: a subject can be read and erased while its models are missing."""
    modality = Modality(template.modality)
    if template.dumped is None or template.engine != gallery.tag(modality):
        return None
    try:
        engine = gallery.engine(modality)
    except EngineUnavailableError:
        return None
    return engine.quality(engine.loads(template.dumped)).score
