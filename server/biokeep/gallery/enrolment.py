"""Enrolment: all of a request's samples are stored, or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import Field

from biokeep.engine import Modality, SampleError
from biokeep.errors import ConflictError, UnavailableError
from biokeep.gallery import profiles, sources
from biokeep.gallery.callers import Caller
from biokeep.gallery.duplicates import DuplicateSearch, RecentTemplates
from biokeep.gallery.fusion import Fusion
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, extract, modalities_of, references
from biokeep.gallery.service import Service, answered, gallery_in
from biokeep.gallery.uploads import Uploads
from biokeep.gallery.values import Model, SubjectName, omitted
from biokeep.store import audit, reviews, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.samples import StoredTemplate
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject

MAX_TEMPLATES = 100


class Claim(profiles.ProfileChange):
    """Whose the samples are."""

    subject: SubjectName
    add: bool = False
    """Add to an existing subject although no sample matches them, as for a new finger."""


class EnrolRequest(Uploads, Claim):
    pass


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
    flagged: bool | None = omitted()
    """Set if a sample matches another subject, and the pair waits for review."""
    ignored: list[str] | None = omitted()
    """Parts of records that cannot be matched, such as irises and slaps."""


@dataclass(frozen=True)
class Prepared:
    """A probe fit to enrol, with its source ready to seal."""

    probe: Probe
    source: bytes | None
    origin: str = "enrolled"

    def at_position(self, position: int) -> "Prepared":
        probe = self.probe
        if position == probe.sample.position:
            return self
        sample, template = (
            replace(probe.sample, position=position),
            probe.engine.at_position(probe.template, position),
        )
        return replace(
            self, probe=Probe(probe.label, sample, probe.engine, template, probe.engine.dumps(template))
        )


@dataclass(frozen=True)
class Admitted:
    """`held` has the subject's active, enrolled templates by their dumped form."""

    subject: Subject
    created: bool
    held: dict[bytes | None, StoredTemplate]
    flagged: bool


def enrol(service: Service, caller: Caller, gallery_name: str, request: EnrolRequest) -> Enrolment:
    gallery = service.gallery(caller, gallery_name)
    received = request.receive()
    probes = extract(service, gallery, received)
    prepared = [prepare(probe) for probe in probes]
    duplicates = None
    if gallery.settings.duplicates != "allow":
        with service.store.read() as session:
            searched = unchanged(gallery, gallery_in(session, caller, gallery_name))
            known = subjects.find(session, gallery.id, request.subject)
            own = len(samples.templates_of(session, {known.id: known})) if known else 0
        duplicates = DuplicateSearch(service, searched, probes, own, RecentTemplates(searched))
    try:
        with service.change(caller) as transaction:
            now = unchanged(gallery, gallery_in(transaction, caller, gallery_name))
            known = subjects.find(transaction, now.id, request.subject)
            admitted = admit(transaction, caller, now, known, request, prepared, duplicates)
            ids = store(transaction, caller, now, admitted, prepared)
            enrolment = Enrolment(
                subject=admitted.subject.name,
                created=admitted.created,
                templates=[_describe(each, ids[each.probe.dumped]) for each in prepared],
                flagged=admitted.flagged or None,
                ignored=received.ignored or None,
            )
            return answered(transaction, caller, enrolment, admitted.subject)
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
    return Prepared(probe, sources.dumps(probe.sample), "imported" if probe.sample.record else "enrolled")


def admit(
    transaction: Transaction,
    caller: Caller,
    gallery: Gallery,
    known: Subject | None,
    claim: Claim,
    prepared: Sequence[Prepared],
    duplicates: DuplicateSearch | None,
) -> Admitted:
    """Apply the rules, and then create or change the subject. Every refusal comes before the first write.

    `known` is the subject as this transaction has read them.
    """
    held = samples.templates_of(transaction, {known.id: known}) if known else []
    held = [template for template in held if template.origin != samples.LEARNED]
    if held and not claim.add:
        require_own_match(gallery, [each.probe for each in prepared], held)
    others = duplicates.finish(transaction, gallery, known.id if known else None) if duplicates else []
    if others and gallery.settings.duplicates == "refuse":
        # Naming them would be a search, which is a right of its own.
        named = [{"subject": other.name, "score": score} for other, score in others if caller.rights.identify]
        raise ConflictError("duplicate", "a sample matches another subject of this gallery", duplicates=named)
    same = {template.dumped: template for template in held if template.active}
    fresh = [each for each in prepared if each.probe.dumped not in same and each.origin != samples.LEARNED]
    require_room(len({template.sample_id for template in held}) + len(fresh))

    subject = profiles.create_or_change(transaction, gallery, claim.subject, known, claim)
    if known:
        subjects.mark_used(transaction, subject.id)
    flagged = [
        reviews.raise_pair(transaction, gallery.id, subject.id, other.id, score) for other, score in others
    ]
    return Admitted(subject, known is None, same, any(flagged))


def store(
    transaction: Transaction,
    caller: Caller,
    gallery: Gallery,
    admitted: Admitted,
    prepared: Sequence[Prepared],
) -> dict[bytes, int]:
    """Store, as one encounter, the samples that the subject lacks. Returns the id of each dumped template."""
    subject, ids = (
        admitted.subject,
        {dumped: each.sample_id for dumped, each in admitted.held.items() if dumped},
    )
    fresh = {each.probe.dumped: each for each in prepared if each.probe.dumped not in ids}
    encounter_id = samples.add_encounter(transaction, subject) if fresh else 0
    added = {
        dumped: add(transaction, gallery, subject, encounter_id, each, each.origin)
        for dumped, each in fresh.items()
    }
    audit.append(
        transaction, Action.ENROL, caller.actor, gallery.id, subject.id, templates=list(added.values())
    )
    return ids | added


def require_room(templates: int) -> None:
    if templates > MAX_TEMPLATES:
        raise ConflictError("too_many_templates", f"a subject may have {MAX_TEMPLATES} templates; erase some")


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


def _describe(prepared: Prepared, sample_id: int) -> NewTemplate:
    probe = prepared.probe
    quality = probe.engine.quality(probe.template)
    return NewTemplate(
        id=sample_id,
        modality=probe.sample.modality,
        origin=prepared.origin,
        position=probe.sample.position,
        quality=quality.score,
        advice=list(quality.advice),
    )


def unchanged(before: Gallery, now: Gallery) -> Gallery:
    def basis(gallery: Gallery) -> object:
        return gallery.id, gallery.document.engines, gallery.settings.duplicates

    if basis(before) != basis(now):
        raise UnavailableError("gallery_changed", "the gallery was changed during the request; send it again")
    return now


def require_own_match(gallery: Gallery, probes: list[Probe], held: list[StoredTemplate]) -> None:
    modalities = modalities_of(probes)
    theirs = references(gallery, held, modalities)[held[0].subject_id]
    scores = Fusion(probes, gallery).against(theirs).by_modality
    if not any(score >= gallery.verify_threshold([modality]) for modality, score in scores.items()):
        raise ConflictError(
            "subject_mismatch",
            "this subject exists, and no sample matches them; check the id, or send add=true if it is theirs",
        )
