"""Whether the files that an import finds under one id are of one person."""

from collections.abc import Collection

from biokeep.engine import Modality
from biokeep.gallery.enrolment import Prepared
from biokeep.gallery.fusion import best_of
from biokeep.gallery.policy import Gallery

STRAY_ADVICE = "it matches none of this id's other samples; if it is theirs, import again with `add`"


def consistent(
    gallery: Gallery, prepared: list[Prepared], doubted: Collection[Modality]
) -> tuple[list[Prepared], list[str]]:
    """The samples to keep, and the labels of those of a `doubted` modality that match none of the rest."""
    kept: list[Prepared] = []

    def fits(candidate: Prepared) -> bool:
        probe, sample = candidate.probe, candidate.probe.sample
        rest = [
            each.probe
            for each in kept
            if each.probe.label != probe.label
            and sample.may_be(each.probe.sample.modality, each.probe.sample.position)
        ]
        if sample.modality not in doubted or not rest:
            return True
        score = best_of([probe.engine.compare(probe.template, each.template) for each in rest])
        return score >= gallery.verify_threshold([sample.modality])

    waiting = prepared
    while (fitting := next(filter(fits, waiting), None)) is not None:
        kept.append(fitting)
        waiting = [each for each in waiting if each is not fitting]
    return kept, list(dict.fromkeys(each.probe.label for each in waiting))
