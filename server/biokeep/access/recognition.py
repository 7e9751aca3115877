"""Who stands at a door, as far as its policy accepts the evidence."""

import math
from collections.abc import Sequence
from dataclasses import replace

from biokeep.access.doors import Policy
from biokeep.engine import Modality
from biokeep.gallery import matching
from biokeep.gallery.matching import Outcome
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, modalities_of
from biokeep.gallery.service import Service
from biokeep.gallery.uploads import Received


def usable(policy: Policy, received: Received) -> Received | None:
    """The samples that the policy looks at, or None if one that it needs is missing."""
    wanted = {Modality(policy)} if policy in ("face", "finger") else set(Modality)
    kept = [number for number, sample in enumerate(received.samples) if sample.modality in wanted]
    samples, labels = [received.samples[n] for n in kept], [received.labels[n] for n in kept]
    if not kept or (policy == "both" and {sample.modality for sample in samples} != wanted):
        return None
    return Received(samples, labels, [])


def is_match(outcome: Outcome) -> bool:
    return outcome.reason in (None, "suspended")


def recognise(
    service: Service, gallery: Gallery, policy: Policy, probes: Sequence[Probe], cardholder: str | None
) -> Outcome:
    """With a card, only its holder is compared."""

    def best(some: Sequence[Probe]) -> Outcome:
        if cardholder is None:
            return matching.search(service, gallery, some, 1)[0]
        return matching.compare_with(service, gallery, cardholder, some)

    if policy == "either" and len(modalities_of(probes)) > 1:
        return _either([best([p for p in probes if p.sample.modality is each]) for each in Modality])
    outcome = best(probes)
    # The gallery's fusion may be `any`, which lets one strong trait carry the other.
    if policy == "both" and any(
        outcome.evidence.by_modality.get(each, 0) < gallery.verify_threshold([each]) for each in Modality
    ):
        return replace(outcome, reason="modality_mismatch")
    return outcome


def _either(outcomes: list[Outcome]) -> Outcome:
    """Two tries give a stranger two chances, so each must pass a threshold that is raised to match."""
    charged = [replace(each, threshold=each.threshold + math.log10(len(outcomes))) for each in outcomes]
    best = max(charged, key=lambda each: each.evidence.score - each.threshold)
    if best.evidence.score < best.threshold:
        return replace(best, reason="below_threshold")
    if len({each.subject.id for each in outcomes if each.subject and is_match(each)}) > 1:
        return replace(best, reason="modality_mismatch")
    return best
