"""Samples against one person, or against other samples."""

import math

from biokeep import engine as engines
from biokeep.engine import Modality
from biokeep.errors import InvalidError
from biokeep.gallery import matching
from biokeep.gallery.fusion import Fusion
from biokeep.gallery.policy import Document, Gallery, Pin, Settings
from biokeep.gallery.probes import Probe, Reference, modalities_of
from biokeep.osia import persons
from biokeep.osia.calls import Call, Result
from biokeep.osia.findings import Finding, barred, offer_to_learn, score_details
from biokeep.osia.items import Reader
from biokeep.osia.messages import Pair, Verify, VerifyQuery
from biokeep.store import subjects
from biokeep.store.audit import Action
from biokeep.store.osia_tasks import Mention
from biokeep.store.samples import StoredTemplate


def verify(call: Call, gallery: str, person: str, query: VerifyQuery, body: Verify) -> Result:
    service, caller = call.service, call.caller
    call.caller.require_threshold(query.threshold)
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
    tried = [(each, barred(outcome) if suspended else outcome) for each, outcome in tried]
    matched = [(each, outcome) for each, outcome in tried if outcome.reason is None]
    for each, outcome in matched or tried:
        wait_s = matching.count_claim(service, caller, each, person, failed=not matched)
        matching.conclude(service, caller, Action.VERIFY, each, outcome.subject, outcome, wait_s)
    findings = [
        Finding(each, intake.probes(each), outcome.subject, outcome)
        for each, outcome in tried
        if outcome.subject
    ]
    offer_to_learn(call, [each for each in findings if each.outcome.reason is None])
    scores = {} if caller.is_device else {"scores": score_details(call, findings)}
    return Result(
        {"decision": bool(matched)} | scores, [Mention(each.subject) for each in findings], bool(matched)
    )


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
    return Result({"decision": decision, "scores": scores}, match=decision)


def _default_engine(modality: Modality) -> str:
    from biokeep.engine.face import best_installed

    return best_installed() if modality is Modality.FACE else "finger"


def _as_reference(probe: Probe) -> Reference:
    sample = probe.sample
    stored = StoredTemplate(0, 0, 0, 0, True, sample.modality, sample.position, "", 0, "", probe.dumped)
    return Reference(stored, probe.template)
