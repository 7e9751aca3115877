"""Identify and verify. A caller's threshold can raise a gallery's, and never lowers it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from biokeep import engine as engines
from biokeep.engine import Modality
from biokeep.errors import ForbiddenError, InvalidError
from biokeep.gallery import learning, matching
from biokeep.gallery.fusion import Evidence, Fusion
from biokeep.gallery.matching import Outcome
from biokeep.gallery.policy import Document, Gallery, Pin, Settings
from biokeep.gallery.probes import Probe, Reference, modalities_of, references
from biokeep.gallery.uploads import MAX_SAMPLES
from biokeep.osia import persons, reading
from biokeep.osia.calls import Call, Result
from biokeep.osia.filters import Criteria
from biokeep.osia.items import Reader
from biokeep.osia.messages import Filter, Identify, IdentifyQuery, Pair, Verify, VerifyQuery
from biokeep.store import osia_encounters, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.osia_encounters import Description
from biokeep.store.osia_tasks import Mention
from biokeep.store.samples import StoredTemplate
from biokeep.store.subjects import Subject

MAX_CANDIDATES = 100
# Few searches have many matches, so a search widens only while all that it finds do match.
_SEARCH_WIDTHS = (4, 20, MAX_CANDIDATES, 5 * MAX_CANDIDATES)


@dataclass(frozen=True)
class _Finding:
    gallery: Gallery
    probes: Sequence[Probe]
    subject: Subject
    outcome: Outcome

    @property
    def score(self) -> float:
        return self.outcome.evidence.score


def identify(call: Call, gallery: str, query: IdentifyQuery, body: Identify) -> Result:
    galleries, criteria = _to_search(call, gallery, query), Criteria(body.filter)
    intake = Reader(call).read(body.biometric_data, using=criteria.uses).require_sample()
    return _identify(call, galleries, intake.probes, query, criteria)


def identify_person(call: Call, gallery: str, person: str, query: IdentifyQuery, body: Filter) -> Result:
    return identify_encounter(call, gallery, person, None, query, body)


def identify_encounter(
    call: Call, gallery: str, person: str, encounter: str | None, query: IdentifyQuery, body: Filter
) -> Result:
    """Finds who else has these samples: without an `encounter`, the newest of the person's active ones."""
    galleries, criteria = _to_search(call, gallery, query), Criteria(body.root)
    with call.service.store.read() as session:
        known = persons.find(session, call.galleries(session), person).required()
        chosen = [known.copies(encounter)] if encounter else known.encounters.values()
        copies = [copy for copy in map(persons.fullest, chosen) if encounter or copy.stored.active]
        held = [
            (template, copy.subject)
            for copy in copies
            for template in copy.templates
            if criteria.uses(template.modality.upper())
        ][-MAX_SAMPLES:]
        kept = [samples.source_of(session, subject, template.sample_id) for template, subject in held]
    if not held:
        raise InvalidError("no_sample", "the person has no active sample to search with")
    reading.log_reading(call, copies, purpose="identify")

    def probes_for(gallery: Gallery) -> list[Probe]:
        stored = [template for template, _ in held]
        made = call.service.cores.map(persons.probe_for, [gallery] * len(held), stored, kept)
        return list({probe.dumped: probe for probe in made}.values())

    return _identify(call, galleries, probes_for, query, criteria, besides=person)


def verify(call: Call, gallery: str, person: str, query: VerifyQuery, body: Verify) -> Result:
    service, caller = call.service, call.caller
    _refuse_device_threshold(call, query)
    with service.store.read() as session:
        galleries = call.galleries(session, gallery)
        theirs = [each for each in galleries if subjects.find_unopened(session, each.id, person)]
    # A device is not told which ids exist, so its samples are read and judged in any case.
    if not theirs and not caller.is_device:
        raise persons.no_such_person()
    intake = Reader(call).read(body.biometric_data).require_sample()
    tried = []
    for each in theirs or galleries[:1]:
        probes = intake.probes(each)
        # Every gallery is one more try for an impostor.
        floor = each.verify_threshold(modalities_of(probes)) + math.log10(len(theirs) or 1)
        tried.append(
            (each, matching.compare_with(service, each, person, probes, max(floor, query.threshold or 0)))
        )
    suspended = any(outcome.subject and outcome.subject.suspended for _, outcome in tried)
    tried = [(each, _barred(outcome) if suspended else outcome) for each, outcome in tried]
    matched = [(each, outcome) for each, outcome in tried if outcome.reason is None]
    for each, outcome in matched or tried:
        bucket = service.store.keys.lookup("failures", caller.actor, each.id, person)
        wait_s = service.verify_failures.settle(bucket, failed=not matched)
        matching.conclude(service, caller, Action.VERIFY, each, outcome.subject, outcome, wait_s)
    findings = [
        _Finding(each, intake.probes(each), outcome.subject, outcome)
        for each, outcome in tried
        if outcome.subject
    ]
    _offer(call, [each for each in findings if each.outcome.reason is None])
    scores = {} if caller.is_device else {"scores": _scores(call, findings)}
    return Result({"decision": bool(matched)} | scores, [Mention(each.subject) for each in findings])


def compare(call: Call, query: VerifyQuery, body: Pair) -> Result:
    """Judged as a gallery with the default settings would, on the modalities that both sides have."""
    reader = Reader(call)
    first = reader.read(body.biometric_data1, "biometricData1").require_sample()
    second = reader.read(body.biometric_data2, "biometricData2").require_sample()
    sent = [{sample.modality for sample in side.received.samples} for side in (first, second)]
    if not sent[0] & sent[1]:
        raise InvalidError("no_sample", "a face cannot be compared with a finger")
    pins = {modality: Pin.of(engines.load(_default_engine(modality))) for modality in sent[0] | sent[1]}
    rules = Gallery(0, "", 0, 0, 0, Document(settings=Settings(), engines=pins))
    evidence = Fusion(first.probes(rules), rules).against(
        [_as_reference(probe) for probe in second.probes(rules)]
    )
    floor = rules.verify_threshold(pins)
    threshold = max(floor, query.threshold or 0)
    decision = evidence.score >= threshold and all(
        evidence.by_modality.get(modality, 0) >= floor for modality in sent[0] & sent[1]
    )
    figures = {"score": round(evidence.score, 2), "threshold": round(threshold, 2)}
    result = "match" if decision else "below_threshold"
    call.service.log(call.caller, Action.COMPARE, None, None, result=result, **figures)
    scores = [{"score": score, "biometricType": kind.upper()} for kind, score in evidence.by_modality.items()]
    return Result({"decision": decision, "scores": scores})


def _identify(
    call: Call,
    galleries: list[Gallery],
    probes_for: Callable[[Gallery], list[Probe]],
    query: IdentifyQuery,
    criteria: Criteria,
    besides: str | None = None,
) -> Result:
    service, caller = call.service, call.caller
    limit = 1 if caller.is_device else min(query.max_nb_cand, MAX_CANDIDATES)
    # A search of several galleries meets the strangers of all.
    strangers = sum(gallery.subjects for gallery in galleries) if len(galleries) > 1 else 0
    searched = []
    for gallery in galleries:
        probes = probes_for(gallery)
        floor = max(gallery.identify_threshold(modalities_of(probes), strangers), query.threshold or 0)
        searched.append((gallery, probes, _search(call, gallery, probes, floor, limit, criteria, besides)))
    found = {
        each.subject.name for _, _, ranked in searched for each in ranked if each.subject and not each.reason
    }
    suspended = _suspended(call, galleries, found) if len(galleries) > 1 else set()
    wait_s = (
        service.identify_failures.settle(caller.actor, failed=found <= suspended) if caller.is_device else 0
    )
    by_person = defaultdict(list)
    for gallery, probes, ranked in searched:
        judged = [
            _barred(each) if each.subject and each.subject.name in suspended else each for each in ranked
        ]
        best = next((each for each in judged if each.reason is None), judged[0])
        recognised = best.subject if best.reason in (None, "suspended") else None
        matching.conclude(service, caller, Action.IDENTIFY, gallery, recognised, best, wait_s)
        for each in judged:
            if each.subject and each.reason is None:
                by_person[each.subject.name].append(_Finding(gallery, probes, each.subject, each))
    listed = sorted(by_person.values(), key=lambda findings: -max(each.score for each in findings))[:limit]
    if listed and besides is None:
        _offer(call, listed[0])
    candidates = [_candidate(call, rank, findings) for rank, findings in enumerate(listed, 1)]
    return Result(candidates, [Mention(each.subject) for findings in listed for each in findings])


def _search(
    call: Call,
    gallery: Gallery,
    probes: list[Probe],
    floor: float,
    limit: int,
    criteria: Criteria,
    besides: str | None,
) -> list[Outcome]:
    """The best subjects that the filter lets through, or else one outcome without a subject."""
    for width in _SEARCH_WIDTHS:
        ranked = matching.search(call.service, gallery, probes, width, floor)
        eligible = [
            each
            for each in ranked
            if each.subject and each.subject.name != besides and _meets(call, each.subject, criteria)
        ]
        exhausted = len(ranked) < width or ranked[-1].evidence.score < ranked[-1].threshold
        if exhausted or sum(each.reason is None for each in eligible) >= limit:
            break
    return eligible or [Outcome(None, Evidence(0.0, {}), ranked[0].threshold, "not_enrolled")]


def _meets(call: Call, subject: Subject, criteria: Criteria) -> bool:
    if not criteria.biographic or criteria.met_by(subject.profile.get("attributes")):
        return True
    with call.service.store.read() as session:
        theirs = osia_encounters.of_subjects(session, {subject.id: subject})
    return any(each.active and criteria.met_by(each.description.get("biographicData")) for each in theirs)


def _suspended(call: Call, galleries: list[Gallery], names: set[str]) -> set[str]:
    with call.service.store.read() as session:
        rows = [
            (name, subjects.find_unopened(session, each.id, name)) for name in names for each in galleries
        ]
    return {name for name, row in rows if row and row.suspended}


def _barred(outcome: Outcome) -> Outcome:
    """A suspension in one of the galleries that were asked holds for all of them."""
    return Outcome(outcome.subject, outcome.evidence, outcome.threshold, outcome.reason or "suspended")


def _offer(call: Call, matches: list[_Finding]) -> None:
    for each in matches:
        learning.offer(call.service, call.caller, each.gallery, each.subject, each.probes)


def _candidate(call: Call, rank: int, findings: list[_Finding]) -> Description:
    candidate = {"personId": findings[0].subject.name, "rank": rank}
    if call.caller.is_device:
        return candidate | {"score": 0}
    return candidate | {"score": max(each.score for each in findings), "scores": _scores(call, findings)}


def _scores(call: Call, findings: list[_Finding]) -> list[Description]:
    """One for each encounter and modality, best first."""
    details: dict[tuple[str, Modality], Description] = {}
    for finding in findings:
        with call.service.store.read() as session:
            copies = persons.copies_of(session, finding.gallery, finding.subject)
        fusion, modalities = Fusion(finding.probes, finding.gallery), modalities_of(finding.probes)
        for copy in copies:
            theirs = references(finding.gallery, copy.templates + copy.learned, modalities)[
                finding.subject.id
            ]
            for modality, score in fusion.against(theirs).by_modality.items():
                about = {"encounterId": copy.stored.name, "biometricType": modality.upper(), "galleries": []}
                detail = details.setdefault((copy.stored.name, modality), about)
                detail["score"] = max(score, detail.get("score", 0))
                detail["galleries"].append(finding.gallery.name)
    return sorted(details.values(), key=lambda detail: -detail["score"])


def _to_search(call: Call, gallery: str, query: IdentifyQuery) -> list[Gallery]:
    if not call.caller.rights.identify:
        raise ForbiddenError("forbidden", "this key may verify, but not identify")
    _refuse_device_threshold(call, query)
    with call.service.store.read() as session:
        return call.galleries(session, gallery)


def _refuse_device_threshold(call: Call, query: VerifyQuery) -> None:
    if call.caller.is_device and query.threshold is not None:
        raise ForbiddenError("forbidden", "a device key cannot set a threshold")


def _default_engine(modality: Modality) -> str:
    from biokeep.engine.face import best_installed

    return best_installed() if modality is Modality.FACE else "finger"


def _as_reference(probe: Probe) -> Reference:
    sample = probe.sample
    stored = StoredTemplate(0, 0, 0, 0, True, sample.modality, sample.position, "", 0, "", probe.dumped)
    return Reference(stored, probe.template)
