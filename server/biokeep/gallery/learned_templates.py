"""Listing, pruning and rolling back what self-update has learned."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from biokeep import clock
from biokeep.engine import Modality
from biokeep.gallery import erasing, people, pruning
from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Gallery, MaxTemplates, Pruning, Settings
from biokeep.gallery.probes import references
from biokeep.gallery.service import Service, answered, gallery_in, subject_in
from biokeep.gallery.values import Model, Moment, SubjectName
from biokeep.store import audit, erasure, learned, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.session import Session, Transaction
from biokeep.store.subjects import Subject


class LearnedTemplate(Model):
    id: int
    modality: Modality
    parent: int
    """The enrolled template that it matched. Erasing that one erases this one."""
    score: float
    vouched: bool
    """Whether it was learned only because the attempt's other modality was confident."""
    key: str
    """The id of the API key that sent it."""
    wins: int
    created_at: datetime


class LearnedList(Model):
    templates: list[LearnedTemplate]


class Rollback(Model):
    since: Moment | None = None
    """Erase only what was learned from this time on."""


class RolledBack(Model):
    erased: list[int]


class PruneRequest(Model):
    dry_run: bool = False
    """Only show what would go."""
    subject: SubjectName | None = None
    pruning: Pruning | None = None
    """Instead of the gallery's setting, for this call."""
    max_templates: MaxTemplates | None = None


class Pruned(Model):
    dry_run: bool
    templates: dict[str, list[int]]
    """By subject. Those under a legal hold are left out."""


def listing(service: Service, caller: Caller, gallery_name: str, name: str) -> LearnedList:
    with service.store.read() as session:
        gallery = gallery_in(session, caller, gallery_name)
        subject = subject_in(session, gallery, name)
        origins, held = (
            learned.of_subject(session, subject.id),
            people.templates_of(session, gallery, subject),
        )
    service.log(caller, Action.SUBJECT_READ, gallery.id, subject.id)
    return LearnedList(
        templates=[
            LearnedTemplate(
                id=template.sample_id,
                modality=Modality(template.modality),
                parent=row.parent_id,
                score=row.score,
                vouched=row.vouched,
                key=row.actor,
                wins=row.wins,
                created_at=clock.to_datetime(template.created_at),
            )
            for template in held
            if (row := origins.get(template.sample_id))
        ]
    )


def roll_back(
    service: Service, caller: Caller, gallery_name: str, name: str, request: Rollback
) -> RolledBack:
    since = clock.to_ms(request.since) if request.since else 0
    with service.change(caller) as transaction:
        gallery = gallery_in(transaction, caller, gallery_name)
        subject = subject_in(transaction, gallery, name)
        erasing.refuse_if_held(subject.legal_hold)
        held = people.templates_of(transaction, gallery, subject)
        ids = [each.sample_id for each in held if each.origin == samples.LEARNED and each.created_at >= since]
        erase(transaction, caller.actor, subject, ids, "rollback")
        done = answered(transaction, caller, RolledBack(erased=ids))
    erasing.reach_indexes(service, caller, gallery_name)
    return done


def prune(service: Service, caller: Caller, gallery_name: str, request: PruneRequest) -> Pruned:
    gallery = service.gallery(caller, gallery_name)
    settings = gallery.settings.model_copy(
        update=request.model_dump(include={"pruning", "max_templates"}, exclude_none=True)
    )
    going = {}
    for subject in _learners(service, gallery, request.subject):
        with service.store.read() as session:
            ids = [] if subject.legal_hold else surplus(session, gallery, subject, settings)
        if ids and not request.dry_run:
            with service.store.write() as transaction:
                now = subjects.by_ids(transaction, [subject.id]).get(subject.id)
                ids = ids if now and not now.legal_hold else []
                erase(transaction, caller.actor, subject, ids, "pruning")
        if ids:
            going[subject.name] = ids
    service.log(caller, Action.SUBJECT_LIST, gallery.id, count=len(going))
    erasing.reach_indexes(service, caller, gallery_name)
    return Pruned(dry_run=request.dry_run, templates=going)


def surplus(session: Session, gallery: Gallery, subject: Subject, settings: Settings) -> list[int]:
    """The learned samples beyond `max_templates`, for the face and for each finger."""
    origins, held = (
        learned.of_subject(session, subject.id),
        samples.templates_of(session, {subject.id: subject}),
    )
    modalities = {Modality(each.modality) for each in held if each.sample_id in origins}
    traits: defaultdict[tuple[str, int], dict[int, pruning.Member]] = defaultdict(dict)
    for reference in references(gallery, held, modalities)[subject.id]:
        stored, row = reference.stored, origins.get(reference.stored.sample_id)
        use = (row.wins, row.last_win_at) if row else ()
        traits[stored.modality, stored.position][stored.sample_id] = pruning.Member(
            reference.template, bool(row), *use
        )
    going = []
    for (modality, _), members in traits.items():
        engine = gallery.engine(Modality(modality))
        places = pruning.surplus(engine, list(members.values()), settings.pruning, settings.max_templates)
        going += [list(members)[place] for place in places]
    return going


def erase(transaction: Transaction, actor: str, subject: Subject, ids: Sequence[int], cause: str) -> None:
    if ids:
        erasure.erase_samples(transaction, ids)
        audit.append(
            transaction,
            Action.TEMPLATE_ERASE,
            actor,
            subject.gallery_id,
            subject.id,
            templates=ids,
            cause=cause,
        )


def _learners(service: Service, gallery: Gallery, name: str | None) -> Iterator[Subject]:
    ids = [0]
    while ids:
        with service.store.read() as session:
            ids = [] if name else learned.learners_after(session, gallery.id, ids[-1], 200)
            page = (
                [subject_in(session, gallery, name)] if name else list(subjects.by_ids(session, ids).values())
            )
        yield from page
