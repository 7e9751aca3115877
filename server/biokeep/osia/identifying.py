"""Searches of one gallery or several. A caller's threshold can only raise a gallery's."""

from collections import defaultdict
from collections.abc import Callable

from biokeep.errors import InvalidError
from biokeep.gallery import matching
from biokeep.gallery.fusion import Evidence
from biokeep.gallery.matching import Outcome
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, modalities_of
from biokeep.gallery.uploads import MAX_SAMPLES
from biokeep.osia import persons, reading
from biokeep.osia.calls import Call, Result
from biokeep.osia.filters import Criteria
from biokeep.osia.findings import Finding, barred, offer_to_learn, score_details
from biokeep.osia.items import Reader
from biokeep.osia.messages import Filter, Identify, IdentifyQuery
from biokeep.store import osia_encounters, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.osia_encounters import Description
from biokeep.store.osia_tasks import Mention
from biokeep.store.subjects import Subject

MAX_CANDIDATES = 100
# Few searches have many matches, so a search widens only while all that it finds do match.
_SEARCH_WIDTHS = (4, 20, MAX_CANDIDATES, 5 * MAX_CANDIDATES)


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


def _to_search(call: Call, gallery: str, query: IdentifyQuery) -> list[Gallery]:
    call.caller.require_identify()
    call.caller.require_threshold(query.threshold)
    with call.service.store.read() as session:
        return call.galleries(session, gallery)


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
            barred(each) if each.subject and each.subject.name in suspended else each for each in ranked
        ]
        best = next((each for each in judged if each.reason is None), judged[0])
        recognised = best.subject if best.reason in (None, "suspended") else None
        matching.conclude(service, caller, Action.IDENTIFY, gallery, recognised, best, wait_s)
        for each in judged:
            if each.subject and each.reason is None:
                by_person[each.subject.name].append(Finding(gallery, probes, each.subject, each))
    listed = sorted(by_person.values(), key=lambda findings: -max(each.score for each in findings))[:limit]
    if listed and besides is None:
        offer_to_learn(call, listed[0])
    candidates = [_candidate(call, rank, findings) for rank, findings in enumerate(listed, 1)]
    return Result(
        candidates, [Mention(each.subject) for findings in listed for each in findings], bool(listed)
    )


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


def _candidate(call: Call, rank: int, findings: list[Finding]) -> Description:
    candidate = {"personId": findings[0].subject.name, "rank": rank}
    if call.caller.is_device:
        return candidate | {"score": 0}
    return candidate | {
        "score": max(each.score for each in findings),
        "scores": score_details(call, findings),
    }
