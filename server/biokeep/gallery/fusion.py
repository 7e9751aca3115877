"""Many comparisons into one score on the same scale.

Comparisons of one trait are not independent: the best counts, less the logarithm of how many were tried. Only
distinct traits add up, by Fisher's method.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from biokeep.engine import Modality
from biokeep.gallery.probes import Probe, Reference

# Two probes that score this against each other are taken as one finger, whatever their labels say.
_SAME_FINGER = 3.0
_UNKNOWN = 0


@dataclass(frozen=True)
class Evidence:
    """`by_modality` leaves out a modality for which nothing could be compared."""

    score: float
    by_modality: dict[Modality, float]


def best_of(scores: Sequence[float]) -> float:
    return max(max(scores) - math.log10(len(scores)), 0.0)


def independent(scores: Sequence[float]) -> float:
    """The score of a sum this high from as many independent traits."""
    total = sum(scores)
    ways = sum((total * math.log(10)) ** k / math.factorial(k) for k in range(len(scores)))
    return max(total - math.log10(ways), 0.0)


class Fusion:
    """Scores one request's probes against any subject."""

    def __init__(self, probes: Sequence[Probe]) -> None:
        self._probes = probes
        self._trait_at = _distinct_fingers(probes)

    def against(self, references: Sequence[Reference]) -> Evidence:
        traits: defaultdict[Modality, defaultdict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for probe in self._probes:
            modality, position = probe.sample.modality, probe.sample.position
            for reference in references:
                stored = reference.stored
                known = _UNKNOWN not in (position, stored.position)
                if stored.modality == modality and not (known and position != stored.position):
                    score = probe.engine.compare(probe.template, reference.template)
                    traits[modality][self._trait_at[position] if known else _UNKNOWN].append(score)
        by_modality = {modality: _within_modality(scores) for modality, scores in traits.items()}
        return Evidence(independent(list(by_modality.values())) if by_modality else 0.0, by_modality)


def _within_modality(scores_by_trait: dict[int, list[float]]) -> float:
    """A finger of unknown position may be any of the known ones, so it is an alternative to their sum."""
    known = [best_of(scores) for trait, scores in scores_by_trait.items() if trait != _UNKNOWN]
    alternatives = [independent(known)] if known else []
    if _UNKNOWN in scores_by_trait:
        alternatives.append(best_of(scores_by_trait[_UNKNOWN]))
    return best_of(alternatives)


def _distinct_fingers(probes: Sequence[Probe]) -> dict[int, int]:
    """For each position, one that stands for all positions under which the same finger was sent."""
    labelled = [probe for probe in probes if probe.sample.position != _UNKNOWN]
    trait_at = {probe.sample.position: probe.sample.position for probe in labelled}
    for a, b in combinations(labelled, 2):
        kept, merged = trait_at[a.sample.position], trait_at[b.sample.position]
        if kept != merged and a.engine.compare(a.at_any_position, b.template) >= _SAME_FINGER:
            trait_at = {position: kept if trait == merged else trait for position, trait in trait_at.items()}
    return trait_at
