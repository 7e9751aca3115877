"""Enrolment: all of a request's samples are stored, or none."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from biokeep.engine import Modality, SampleError
from biokeep.errors import ConflictError, UnavailableError
from biokeep.gallery import profiles, sources
from biokeep.gallery.callers import Caller
from biokeep.gallery.duplicates import DuplicateSearch
from biokeep.gallery.fusion import Fusion
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, extract, modalities_of, references
from biokeep.gallery.service import Service, answered, gallery_in
from biokeep.gallery.uploads import Uploads
from biokeep.gallery.values import Model, SubjectName, omitted
from biokeep.store import audit, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.samples import StoredTemplate
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject

MAX_TEMPLATES = 100


class EnrolRequest(Uploads, profiles.ProfileChange):
    subject: SubjectName
    add: bool = False
    """Add to an existing subject although no sample matches them, as for a new finger."""


class NewTemplate(Model):
    id: int
    modality: Modality
    origin: str
    position: int
    quality: int
    advice: list[str] = Field(default_factory=list)
    """How the next capture could be better."""


class Enrolment(Model):
    subject: str
    created: bool
    templates: list[NewTemplate]
    """Those that hold this request's samples. A sample that the subject has already is not stored again."""
    ignored: list[str] | None = omitted()
    """Parts of records that cannot be matched, such as irises and slaps."""


@dataclass(frozen=True)
class Prepared:
    """A probe fit to enrol, with its source ready to seal."""

    probe: Probe
    source: bytes | None


def enrol(service: Service, caller: Caller, gallery_name: str, request: EnrolRequest) -> Enrolment:
    gallery = service.gallery(caller, gallery_name)
    received = request.receive()
    probes = extract(service, gallery, received)
    prepared = [prepare(probe) for probe in probes]
    duplicates = None
    if gallery.settings.duplicates != "allow":
        with service.store.read() as session:
            searched = _unchanged(gallery, gallery_in(session, caller, gallery_name))
            known = subjects.find(session, gallery.id, request.subject)
            own = len(samples.templates_of(session, {known.id: known})) if known else 0
        duplicates = DuplicateSearch(service, searched, probes, own)
    try:
        with service.change(caller) as transaction:
            now = _unchanged(gallery, gallery_in(transaction, caller, gallery_name))
            subject, enrolment = store(transaction, caller, now, request, prepared, duplicates)
            enrolment.ignored = received.ignored or None
            return answered(transaction, caller, enrolment, subject)
    except ConflictError as refusal:
        service.log(caller, Action.ENROL_REFUSED, gallery.id, result=refusal.code)
        raise


def prepare(probe: Probe) -> Prepared:
    quality = probe.engine.quality(probe.template)
    if not quality.usable:
        raise SampleError(
            "poor_quality",
            f"{probe.label}: the sample would match badly. {' '.join(quality.advice)}",
            sample=probe.label,
            quality=quality.score,
            advice=list(quality.advice),
        )
    return Prepared(probe, sources.dumps(probe.sample))


def store(
    transaction: Transaction,
    caller: Caller,
    gallery: Gallery,
    request: EnrolRequest,
    prepared: Sequence[Prepared],
    duplicates: DuplicateSearch | None,
) -> tuple[Subject, Enrolment]:
    """Every refusal comes before the first write."""
    known = subjects.find(transaction, gallery.id, request.subject)
    held = samples.templates_of(transaction, {known.id: known}) if known else []
    if held and not request.add:
        _require_own_match(gallery, [each.probe for each in prepared], held)
    if duplicates and (
        others := duplicates.finish(transaction, gallery.revision, known.id if known else None)
    ):
        raise _duplicate_error(caller, others)
    same = {template.dumped: template for template in held if template.active}
    fresh = [each for each in prepared if each.probe.dumped not in same]
    if len({template.sample_id for template in held}) + len(fresh) > MAX_TEMPLATES:
        raise ConflictError("too_many_templates", f"a subject may have {MAX_TEMPLATES} templates; erase some")

    subject = profiles.create_or_change(transaction, gallery, request.subject, known, request)
    if known:
        subjects.mark_used(transaction, subject.id)
    encounter_id = samples.add_encounter(transaction, subject) if fresh else 0
    templates = []
    for each in prepared:
        if twin := same.get(each.probe.dumped):
            templates.append(_describe(each.probe, twin.sample_id, twin.origin))
        else:
            origin = "imported" if each.probe.sample.record else "enrolled"
            templates.append(
                _describe(each.probe, add(transaction, gallery, subject, encounter_id, each, origin), origin)
            )
    ids = [template.id for template in templates]
    audit.append(
        transaction, Action.ENROL, caller.actor, gallery.id, subject.id, templates=ids, add=request.add
    )
    return subject, Enrolment(subject=subject.name, created=known is None, templates=templates)


def add(
    transaction: Transaction,
    gallery: Gallery,
    subject: Subject,
    encounter_id: int,
    prepared: Prepared,
    origin: str,
) -> int:
    """Store one sample and its template, without any check. Returns the id that callers see."""
    modality, position = prepared.probe.sample.modality, prepared.probe.sample.position
    source = prepared.source if gallery.settings.keep_samples else None
    sample_id = samples.add_sample(
        transaction,
        subject,
        encounter_id,
        modality=modality.value,
        position=position,
        origin=origin,
        source=source,
    )
    samples.add_template(
        transaction, subject, sample_id, position, gallery.tag(modality), prepared.probe.dumped
    )
    return sample_id


def _describe(probe: Probe, sample_id: int, origin: str) -> NewTemplate:
    quality = probe.engine.quality(probe.template)
    return NewTemplate(
        id=sample_id,
        modality=probe.sample.modality,
        origin=origin,
        position=probe.sample.position,
        quality=quality.score,
        advice=list(quality.advice),
    )


def _unchanged(before: Gallery, now: Gallery) -> Gallery:
    def basis(gallery: Gallery) -> object:
        return gallery.id, gallery.document.engines, gallery.settings.duplicates

    if basis(before) != basis(now):
        raise UnavailableError("gallery_changed", "the gallery was changed during the request; send it again")
    return now


def _require_own_match(gallery: Gallery, probes: list[Probe], held: list[StoredTemplate]) -> None:
    modalities = modalities_of(probes)
    theirs = references(gallery, held, modalities)[held[0].subject_id]
    scores = Fusion(probes).against(theirs).by_modality
    if not any(score >= gallery.verify_threshold([modality]) for modality, score in scores.items()):
        raise ConflictError(
            "subject_mismatch",
            "this subject exists, and no sample matches them; check the id, or send add=true if it is theirs",
        )


def _duplicate_error(caller: Caller, others: dict[str, float]) -> ConflictError:
    # Naming them would be a search, which is a right of its own.
    named = [{"subject": name, "score": score} for name, score in others.items() if caller.rights.identify]
    return ConflictError("duplicate", "a sample matches another subject of this gallery", duplicates=named)
