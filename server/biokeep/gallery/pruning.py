"""Which learned templates of one trait to drop. Enrolled ones are never chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biokeep.engine import Engine
from biokeep.gallery.policy import Pruning

Scores = NDArray[np.float64]


@dataclass
class Member:
    """A template of one trait. `wins` counts the matches in which it scored best."""

    template: Any = field(repr=False)
    learned: bool
    wins: int = 0
    last_win_at: int = 0


def surplus(engine: Engine[Any], members: Sequence[Member], policy: Pruning, keep: int) -> list[int]:
    """The places of the members to drop. `members` come oldest first, and ties go against the oldest."""
    learned = [place for place, member in enumerate(members) if member.learned]
    count = min(len(members) - keep, len(learned))
    if count <= 0:
        return []
    if count == len(learned):
        return learned
    worth: Sequence[float] | Scores
    if policy in _BY_USE:
        worth = [_BY_USE[policy](member) for member in members]
    else:
        templates = [member.template for member in members]
        scores = engine.compare_matrix(templates, templates)
        worth = _BY_LIKENESS[policy]((scores + scores.T) / 2, members, keep)
    return sorted(sorted(learned, key=lambda place: worth[place])[:count])


def _likeness_to_rest(scores: Scores, members: Sequence[Member], keep: int) -> Scores:
    """MDIST keeps those most like the rest."""
    return np.asarray(scores.sum(axis=1) - scores.diagonal())


def _stands_for_a_cluster(scores: Scores, members: Sequence[Member], keep: int) -> Scores:
    """DEND keeps one of each complete-link cluster: the enrolled one if there is one, else the medoid."""

    def enrolled_in(cluster: list[int]) -> bool:
        return not all(members[place].learned for place in cluster)

    clusters = [[place] for place in range(len(members))]
    while len(clusters) > keep:
        pairs = ((a, b) for a, b in combinations(clusters, 2) if not (enrolled_in(a) and enrolled_in(b)))
        first, second = max(pairs, key=lambda pair: scores[np.ix_(*pair)].min())
        clusters.remove(second)
        first += second
    worth = np.zeros(len(members))
    for cluster in clusters:
        if not enrolled_in(cluster):
            worth[cluster[scores[np.ix_(cluster, cluster)].sum(axis=1).argmax()]] = 1
    return worth


def _nearness_to_main_mode(scores: Scores, members: Sequence[Member], keep: int) -> Scores:
    """k-means keeps those nearest the larger of two modes. A row of scores is a vector for minutiae too."""
    from scipy.cluster.vq import kmeans, vq

    least_alike = np.unravel_index(scores.argmin(), scores.shape)
    centres, _ = kmeans(scores, scores[list(least_alike)])
    modes, _ = vq(scores, centres)
    return np.asarray(-np.linalg.norm(scores - centres[np.bincount(modes).argmax()], axis=1))


_BY_USE: dict[str, Callable[[Member], float]] = {
    "fifo": lambda member: 0,
    "lru": lambda member: member.last_win_at,
    "lfu": lambda member: member.wins,
}
_BY_LIKENESS = {"mdist": _likeness_to_rest, "dend": _stands_for_a_cluster, "kmeans": _nearness_to_main_mode}
