"""How a person fared in one gallery, for identify and verify alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from biokeep.engine import Modality
from biokeep.gallery import learning
from biokeep.gallery.fusion import Fusion
from biokeep.gallery.matching import Outcome
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, modalities_of, references
from biokeep.osia import persons
from biokeep.osia.calls import Call
from biokeep.store.osia_encounters import Description
from biokeep.store.subjects import Subject


@dataclass(frozen=True)
class Finding:
    gallery: Gallery
    probes: Sequence[Probe]
    subject: Subject
    outcome: Outcome

    @property
    def score(self) -> float:
        return self.outcome.evidence.score


def barred(outcome: Outcome) -> Outcome:
    """A suspension in one of the galleries that were asked holds for all of them."""
    return Outcome(outcome.subject, outcome.evidence, outcome.threshold, outcome.reason or "suspended")


def offer_to_learn(call: Call, matches: list[Finding]) -> None:
    for each in matches:
        learning.offer(call.service, call.caller, each.gallery, each.subject, each.probes)


def score_details(call: Call, findings: list[Finding]) -> list[Description]:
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
