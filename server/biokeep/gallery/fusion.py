"""Many comparisons into one score on the same scale.

Comparisons of one trait are not independent: the best counts, less the logarithm of how many were tried. Only
distinct traits add up, by Fisher's method.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from biokeep.engine import Engine, Modality
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, Reference
from biokeep.store.samples import LEARNED

# Two samples that score this against each other are taken as one trait, whatever their labels say.
_SAME_TRAIT = 3.0
# What learned and merged templates can add to the score of the enrolled ones. So even poisoned ones
# raise a stranger's chance at most tenfold.
MAX_LEARNED_GAIN = 1.0
_UNKNOWN = 0


@dataclass(frozen=True)
class Evidence:
    """`by_modality` leaves out a modality for which nothing could be compared."""

    score: float
    by_modality: dict[Modality, float]


@dataclass
class Trait:
    """The scores of one trait: against enrolled templates, and against learned or merged ones."""

    enrolled: list[float] = field(default_factory=list)
    derived: list[float] = field(default_factory=list)

    @property
    def score(self) -> float:
        if not self.enrolled:
            return 0.0
        return min(best_of(self.enrolled + self.derived), best_of(self.enrolled) + MAX_LEARNED_GAIN)


def best_of(scores: Sequence[float]) -> float:
    return max(max(scores) - math.log10(len(scores)), 0.0)


def independent(scores: Sequence[float]) -> float:
    """The score of a sum this high from as many independent traits."""
    total = sum(scores)
    ways = sum((total * math.log(10)) ** k / math.factorial(k) for k in range(len(scores)))
    return max(total - math.log10(ways), 0.0)


class Fusion:
    """Scores one request's probes against any subject."""

    def __init__(self, probes: Sequence[Probe], gallery: Gallery) -> None:
        self._probes, self._gallery = probes, gallery
        self._trait_at = _distinct_fingers(probes)

    def against(self, references: Sequence[Reference]) -> Evidence:
        if self._gallery.settings.super_templates:
            references = [*references, *self._super_templates(references)]
        traits: defaultdict[Modality, defaultdict[int, Trait]] = defaultdict(lambda: defaultdict(Trait))
        for probe in self._probes:
            modality, position = probe.sample.modality, probe.sample.position
            for reference in filter(probe.may_match, references):
                known = _UNKNOWN not in (position, reference.stored.position)
                trait = traits[modality][self._trait_at[position] if known else _UNKNOWN]
                scores = trait.derived if reference.stored.origin == LEARNED else trait.enrolled
                scores.append(probe.engine.compare(probe.template, reference.template))
        by_modality = {modality: _within_modality(scores) for modality, scores in traits.items()}
        return Evidence(independent(list(by_modality.values())) if by_modality else 0.0, by_modality)

    def _super_templates(self, references: Sequence[Reference]) -> Iterator[Reference]:
        """Made anew for each comparison, so that they never outlive a member."""
        members = defaultdict(list)
        for reference in references:
            if any(probe.may_match(reference) for probe in self._probes):
                members[reference.stored.modality, reference.stored.position].append(reference)
        for (modality, _), group in members.items():
            engine = self._gallery.engine(Modality(modality))
            if (merged := super_template(engine, [each.template for each in group])) is not None:
                yield Reference(replace(group[0].stored, origin=LEARNED), merged)


def super_template(engine: Engine[Any], templates: Sequence[Any]) -> Any | None:
    """The first template merged with those that match it: the others may be other fingers."""
    first, *others = templates
    alike = [other for other in others if engine.compare(other, first) >= _SAME_TRAIT]
    return engine.merge([first, *alike]) if alike else None


def _within_modality(traits: dict[int, Trait]) -> float:
    """A finger of unknown position may be any of the known ones, so it is an alternative to their sum."""
    known = [trait.score for position, trait in traits.items() if position != _UNKNOWN]
    alternatives = [independent(known)] if known else []
    if _UNKNOWN in traits:
        alternatives.append(traits[_UNKNOWN].score)
    return best_of(alternatives)


def _distinct_fingers(probes: Sequence[Probe]) -> dict[int, int]:
    """For each position, one that stands for all positions under which the same finger was sent."""
    labelled = [probe for probe in probes if probe.sample.position != _UNKNOWN]
    trait_at = {probe.sample.position: probe.sample.position for probe in labelled}
    for a, b in combinations(labelled, 2):
        kept, merged = trait_at[a.sample.position], trait_at[b.sample.position]
        if kept != merged and a.engine.compare(a.at_any_position, b.template) >= _SAME_TRAIT:
            trait_at = {position: kept if trait == merged else trait for position, trait in trait_at.items()}
    return trait_at
