"""One-to-many: each person's first usable sample is enrolled, and their other samples search for it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from biokeep.evaluation.intervals import Estimate, Tally
from biokeep.evaluation.pairs import Pairs
from biokeep.evaluation.rates import FAILED, Floats, Rates
from biokeep.evaluation.verification import DEFAULT_THRESHOLD

DEFAULT_FPIR = 1e-3


@dataclass(frozen=True)
class Identification:
    """`fpir` and `fnir` are taken at `threshold`. In `open_set`, FMR stands for FPIR and FNMR for FNIR."""

    gallery_size: int
    mated_searches: int
    non_mated_searches: int
    threshold: float
    rank1: Estimate
    fpir: Estimate
    fnir: Estimate
    cmc: Floats
    open_set: Rates


def measure_identification(pairs: Pairs, usable: ArrayLike) -> Identification | None:
    """None if fewer than two people can be enrolled, or none of them has a second sample."""
    candidates = np.flatnonzero(np.asarray(usable) & pairs.acquired)
    gallery = candidates[np.unique(pairs.person[candidates], return_index=True)[1]]
    is_mate = pairs.same[:, gallery]
    mated = is_mate.any(axis=1)
    mated[gallery] = False
    if len(gallery) < 2 or not mated.any():
        return None

    scores = np.fmax(pairs.scores[:, gallery], FAILED)
    mate = scores.max(axis=1, where=is_mate, initial=FAILED)
    # A search as a stranger is the same search with the person's own entry taken out.
    best_stranger = scores.max(axis=1, where=~is_mate, initial=FAILED)
    # A tie counts against the mate, and a sample with no template is found at no rank.
    ranks = (scores >= mate[:, None]).sum(axis=1)[mated & (mate > FAILED)]
    first = mate > best_stranger
    threshold = max(DEFAULT_THRESHOLD, math.log10(len(gallery) / DEFAULT_FPIR))

    def missed(found: ArrayLike) -> Estimate:
        errors = pairs.per_person(mated & ~np.asarray(found))
        return Tally(errors, pairs.per_person(mated), pairs.disjoint_genuine_pairs).estimate()

    searches = pairs.per_person(pairs.acquired)
    alarms = Tally(pairs.per_person(best_stranger >= threshold), searches, int(np.count_nonzero(searches)))
    return Identification(
        gallery_size=len(gallery),
        mated_searches=int(mated.sum()),
        non_mated_searches=int(pairs.acquired.sum()),
        threshold=threshold,
        rank1=missed(first).complement(),
        fpir=alarms.estimate(),
        fnir=missed(first & (mate >= threshold)),
        cmc=np.bincount(ranks, minlength=len(gallery) + 1)[1:].cumsum() / mated.sum(),
        open_set=Rates(np.where(first, mate, FAILED)[mated], best_stranger[pairs.acquired]),
    )
