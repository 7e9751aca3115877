"""Verify and identify."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from biokeep import clock
from biokeep.engine import Modality
from biokeep.gallery import learning
from biokeep.gallery.callers import Caller
from biokeep.gallery.fusion import Evidence, Fusion
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, extract, modalities_of, references
from biokeep.gallery.service import Service, gallery_in, no_such_subject
from biokeep.gallery.throttle import too_many_failures
from biokeep.gallery.uploads import Uploads
from biokeep.gallery.values import Model, SubjectName, omitted
from biokeep.store import audit, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Transaction
from biokeep.store.subjects import USE_PRECISION_MS, Subject

# A subject can have several of the best templates.
_HITS_PER_CANDIDATE = 4

Reason = Literal["below_threshold", "modality_mismatch", "not_enrolled", "suspended"]


class _MatchRequest(Uploads):
    threshold: float | None = Field(None, ge=0, le=100)
    """Raises the gallery's threshold. A lower value has no effect."""


class VerifyRequest(_MatchRequest):
    subject: SubjectName


class IdentifyRequest(_MatchRequest):
    limit: int = Field(5, ge=1, le=100)
    """How many candidates to list."""


class Verification(Model):
    """A device key gets `match` alone."""

    match: bool
    score: float | None = omitted()
    threshold: float | None = omitted()
    scores: dict[Modality, float] | None = omitted()
    reason: Reason | None = omitted()


class Candidate(Model):
    subject: str
    score: float
    scores: dict[Modality, float]


class Identification(Model):
    """A device key gets `match` alone. Candidates below the threshold are the nearest strangers."""

    match: str | None
    candidates: list[Candidate] | None = omitted()
    threshold: float | None = omitted()
    reason: Reason | None = omitted()


@dataclass(frozen=True)
class Outcome:
    """How one subject fared. `reason` is None for a match."""

    subject: Subject | None
    evidence: Evidence
    threshold: float
    reason: Reason | None


def verify(service: Service, caller: Caller, gallery_name: str, request: VerifyRequest) -> Verification:
    gallery, probes = _prepare(service, caller, gallery_name, request)
    outcome = compare_with(service, gallery, request.subject, probes, request.threshold)
    # A device is not told which ids exist.
    if outcome.subject is None and not caller.is_device:
        raise no_such_subject(gallery)
    wait_s = count_claim(service, caller, gallery, request.subject, failed=outcome.reason is not None)
    conclude(service, caller, Action.VERIFY, gallery, outcome.subject, outcome, wait_s)
    if outcome.subject and outcome.reason is None:
        learning.offer(service, caller, gallery, outcome.subject, probes)
    if caller.is_device:
        return Verification(match=outcome.reason is None)
    return Verification(
        match=outcome.reason is None,
        score=outcome.evidence.score,
        threshold=outcome.threshold,
        scores=outcome.evidence.by_modality,
        reason=outcome.reason,
    )


def identify(service: Service, caller: Caller, gallery_name: str, request: IdentifyRequest) -> Identification:
    caller.require_identify()
    gallery, probes = _prepare(service, caller, gallery_name, request)
    ranked = search(service, gallery, probes, request.limit, request.threshold)
    best = ranked[0]
    matched = best.subject if best.reason is None else None
    wait_s = service.identify_failures.settle(caller.actor, failed=matched is None) if caller.is_device else 0
    recognised = best.subject if best.reason in (None, "suspended") else None
    conclude(service, caller, Action.IDENTIFY, gallery, recognised, best, wait_s)
    if matched:
        learning.offer(service, caller, gallery, matched, probes)
    if caller.is_device:
        return Identification(match=matched.name if matched else None)
    return Identification(
        match=matched.name if matched else None,
        candidates=[
            Candidate(subject=each.subject.name, score=each.evidence.score, scores=each.evidence.by_modality)
            for each in ranked
            if each.subject
        ],
        threshold=best.threshold,
        reason=best.reason,
    )


def compare_with(
    service: Service, gallery: Gallery, name: str, probes: Sequence[Probe], at_least: float | None = None
) -> Outcome:
    modalities = modalities_of(probes)
    with service.store.read() as session:
        subject = subjects.find(session, gallery.id, name)
        stored = samples.templates_of(session, {subject.id: subject} if subject else {})
    theirs = references(gallery, stored, modalities)[subject.id if subject else 0]
    damaged = [template for template in stored if template.dumped is None and template.modality in modalities]
    if damaged and not theirs:
        raise DamagedDataError(f"template {damaged[0].sample_id}".encode())
    threshold = max(gallery.verify_threshold(modalities), at_least or 0)
    return _judge(gallery, subject, Fusion(probes, gallery).against(theirs), modalities, threshold)


def search(
    service: Service, gallery: Gallery, probes: Sequence[Probe], limit: int, at_least: float | None = None
) -> list[Outcome]:
    """The best subjects first; in an empty gallery, one outcome without a subject.

    The index only proposes. Each subject that it proposes is read from SQL and scored as verify would.
    """
    modalities = modalities_of(probes)
    indexes = {modality: service.indexes.current(gallery, modality) for modality in modalities}
    wanted = _HITS_PER_CANDIDATE * (limit + 1)
    hits = [indexes[probe.sample.modality].search(probe.template, wanted) for probe in probes]
    with service.store.read() as session:
        owner_of = samples.owners_of(session, {key for found in hits for key, _ in found})
        proposed: set[int] = set()
        for found in hits:
            best_first = dict.fromkeys(owner_of[key] for key, _ in found if key in owner_of)
            proposed.update(list(best_first)[: limit + 1])
        owners = subjects.by_ids(session, proposed)
        stored = samples.templates_of(session, owners)
    chances = min(gallery.subjects, sum(map(len, indexes.values())))
    threshold = max(gallery.identify_threshold(modalities, chances), at_least or 0)
    fusion = Fusion(probes, gallery)
    outcomes = [
        _judge(gallery, owners[subject_id], fusion.against(theirs), modalities, threshold)
        for subject_id, theirs in references(gallery, stored, modalities).items()
    ]
    outcomes.sort(key=lambda outcome: -outcome.evidence.score)
    return outcomes[:limit] or [Outcome(None, Evidence(0.0, {}), threshold, "not_enrolled")]


def _prepare(
    service: Service, caller: Caller, name: str, request: _MatchRequest
) -> tuple[Gallery, list[Probe]]:
    caller.require_threshold(request.threshold)
    with service.store.read() as session:
        gallery = gallery_in(session, caller, name)
    return gallery, extract(service, gallery, request.receive())


def _judge(
    gallery: Gallery, subject: Subject | None, evidence: Evidence, sent: set[Modality], threshold: float
) -> Outcome:
    reason: Reason | None = None
    if subject is None or not evidence.by_modality:
        reason = "not_enrolled"
    elif evidence.score < threshold:
        reason = "below_threshold"
    elif gallery.settings.fusion == "all" and any(
        evidence.by_modality.get(modality, 0) < gallery.verify_threshold([modality]) for modality in sent
    ):
        reason = "modality_mismatch"
    elif subject.suspended:
        reason = "suspended"
    return Outcome(subject, evidence, threshold, reason)


def count_claim(service: Service, caller: Caller, gallery: Gallery, name: str, *, failed: bool) -> int:
    """Count a key's attempt to pass as this subject. Returns 0, or the seconds to wait if it is refused."""
    bucket = service.store.keys.lookup("failures", caller.actor, gallery.id, name)
    return service.verify_failures.settle(bucket, failed=failed)


def conclude(
    service: Service,
    caller: Caller,
    action: Action,
    gallery: Gallery,
    subject: Subject | None,
    outcome: Outcome,
    wait_s: int,
) -> None:
    """Put the decision on disk before it is answered."""
    result = "throttled" if wait_s else outcome.reason or "match"
    figures = {"score": round(outcome.evidence.score, 2), "threshold": round(outcome.threshold, 2)}

    def record(transaction: Transaction) -> None:
        subject_id = subject.id if subject else None
        audit.append(transaction, action, caller.actor, gallery.id, subject_id, result=result, **figures)
        if subject and result == "match" and subject.last_used_at < clock.now_ms() - USE_PRECISION_MS:
            subjects.mark_used(transaction, subject.id)

    service.store.write_shared(record)
    if wait_s:
        raise too_many_failures(wait_s)
