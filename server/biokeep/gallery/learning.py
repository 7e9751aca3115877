"""Self-update: after a match has been answered, its samples may join the subject's templates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from biokeep import clock
from biokeep.engine import Modality
from biokeep.gallery import enrolment, learned_templates, sources, update_rules
from biokeep.gallery.callers import HOUSEKEEPING, Caller
from biokeep.gallery.fusion import best_of
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, Reference, modalities_of, references
from biokeep.gallery.service import Service, gallery_in
from biokeep.gallery.update_rules import Offer
from biokeep.store import audit, learned, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.samples import LEARNED, StoredTemplate
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject

# A learned face's grid of grey levels is stored as if an engine of this name had made it.
_LIGHTING = "lighting/1"


@dataclass(frozen=True)
class _Scored:
    """A probe against its subject: `parent` is the best enrolled template, `winner` the best of all."""

    probe: Probe
    parent: StoredTemplate
    enrolled: float
    winner: StoredTemplate
    nearest: float


def offer(
    service: Service, caller: Caller, gallery: Gallery, subject: Subject, probes: Sequence[Probe]
) -> None:
    """Returns at once. Under load the offer is dropped."""
    if gallery.settings.self_update != "off":
        service.later(partial(_consider, service, caller.actor, gallery, subject, probes))


def _consider(
    service: Service, actor: str, gallery: Gallery, subject: Subject, probes: Sequence[Probe]
) -> None:
    with service.store.read() as session:
        held = samples.templates_of(session, {subject.id: subject})
    theirs = references(gallery, held, modalities_of(probes))[subject.id]
    scored = [each for probe in probes if (each := _score(probe, theirs))]
    for sample_id in {each.winner.sample_id for each in scored if each.winner.origin == LEARNED}:
        service.store.write_shared(partial(learned.count_win, sample_id=sample_id))
    thresholds = {modality: gallery.verify_threshold([modality]) for modality in Modality}
    confident = {
        each.parent.modality
        for each in scored
        if update_rules.is_confident(each.enrolled, thresholds[each.probe.sample.modality])
    }
    # Samples of one attempt are too alike to be worth more than one for each trait.
    best = {
        (each.parent.modality, each.parent.position): each
        for each in sorted(scored, key=lambda each: each.enrolled)
    }
    for each in best.values():
        probe, modality = each.probe, each.probe.sample.modality
        if any(template.dumped == probe.dumped for template in held):
            continue
        quality = probe.engine.quality(probe.template)
        vouched = bool(confident - {modality})
        offered = Offer(each.enrolled, each.nearest, quality.score if quality.usable else 0, vouched)
        if not update_rules.is_safe(offered, gallery.settings, thresholds[modality]):
            continue
        grid, lights = _lighting(service, gallery, subject, probe, theirs, held)
        offered = replace(offered, lights=lights)
        if update_rules.is_wanted(offered, gallery.settings, thresholds[modality]) and _is_distinct(
            service, gallery, offered, probe, held
        ):
            prepared = enrolment.prepare(probe)
            alone = update_rules.is_confident(each.enrolled, thresholds[modality])
            with service.store.write() as transaction:
                _learn(transaction, actor, gallery, subject.id, each, prepared, grid, vouched=not alone)


def _score(probe: Probe, theirs: Sequence[Reference]) -> _Scored | None:
    scores = [
        (probe.engine.compare(probe.template, reference.template), reference.stored)
        for reference in theirs
        if probe.may_match(reference)
    ]
    scores.sort(key=lambda pair: -pair[0])
    enrolled = [pair for pair in scores if pair[1].origin != LEARNED]
    if not enrolled:
        return None
    return _Scored(
        probe, enrolled[0][1], best_of([score for score, _ in enrolled]), scores[0][1], scores[0][0]
    )


def _lighting(
    service: Service,
    gallery: Gallery,
    subject: Subject,
    probe: Probe,
    theirs: Sequence[Reference],
    held: Sequence[StoredTemplate],
) -> tuple[bytes | None, list[float] | None]:
    """The probe's grid and its likeness to the subject's, if the gallery judges by light."""
    settings = gallery.settings
    if (settings.self_update, settings.context_test, probe.sample.modality) != (
        "context",
        "luminance",
        "face",
    ):
        return None, None
    from biokeep.engine.face import lighting

    grids = {each.sample_id: each.dumped for each in held if each.engine == _LIGHTING and each.dumped}
    for reference in theirs:
        sample_id = reference.stored.sample_id
        if probe.may_match(reference) and sample_id not in grids:
            with service.store.read() as session:
                source = samples.source_of(session, subject, sample_id)
            if source:
                grids[sample_id] = lighting.grid(sources.loads(source, Modality.FACE, 0), reference.template)
    own = lighting.grid(probe.sample, probe.template)
    return own, [lighting.likeness(own, grid) for grid in grids.values()]


def _is_distinct(
    service: Service, gallery: Gallery, offered: Offer, probe: Probe, held: Sequence[StoredTemplate]
) -> bool:
    now, modality = service.gallery(HOUSEKEEPING, gallery.name), probe.sample.modality
    if (now.id, now.tag(modality)) != (gallery.id, gallery.tag(modality)):
        return False
    hits = service.indexes.current(now, modality).search(probe.at_any_position, len(held) + 1)
    own = {template.key for template in held}
    rival = max((score for key, score in hits if key not in own), default=0.0)
    return update_rules.is_distinct(offered, rival, now.identify_threshold([modality], now.subjects))


def _learn(
    transaction: Transaction,
    actor: str,
    seen: Gallery,
    subject_id: int,
    scored: _Scored,
    prepared: enrolment.Prepared,
    grid: bytes | None,
    *,
    vouched: bool,
) -> None:
    """Checks again, under the lock, whatever an operator may have changed since the match."""
    gallery, parent = gallery_in(transaction, HOUSEKEEPING, seen.name), scored.parent
    subject = subjects.by_ids(transaction, [subject_id]).get(subject_id)
    modality = scored.probe.sample.modality
    unchanged = (gallery.id, gallery.tag(modality), gallery.settings) == (
        seen.id,
        parent.engine,
        seen.settings,
    )
    # A legal hold forbids the pruning that learning needs.
    if not unchanged or subject is None or subject.suspended or subject.legal_hold:
        return
    if not any(
        each.key == parent.key and each.active
        for each in samples.templates_of(transaction, {subject.id: subject})
    ):
        return
    if not learned.is_first_offer(transaction, subject, scored.probe.dumped):
        return
    today = audit.entries(
        transaction, subject_id=subject.id, action=Action.LEARN.value, since=transaction.now - clock.DAY_MS
    )
    if sum(f'"{modality}"' in entry.details for entry in today) >= gallery.settings.daily_updates:
        return
    # It takes its parent's encounter and position, so that it is made inactive, and pruned, with that trait.
    placed = prepared.at_position(parent.position)
    sample_id = enrolment.add(transaction, gallery, subject, parent.encounter_id, placed, LEARNED)
    if grid:
        samples.add_template(transaction, subject, sample_id, parent.position, _LIGHTING, grid)
    learned.add(transaction, subject, sample_id, parent.sample_id, scored.enrolled, vouched, actor)
    details = {"template": sample_id, "modality": modality, "parent": parent.sample_id}
    audit.append(transaction, Action.LEARN, actor, gallery.id, subject.id, **details)
    surplus = learned_templates.surplus(transaction, gallery, subject, gallery.settings)
    learned_templates.erase(transaction, actor, subject, surplus, "pruning")
