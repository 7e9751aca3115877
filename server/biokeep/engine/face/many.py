"""Work on many face templates at once: their mean, and the pairs among them that match."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor

import numpy as np

from biokeep.engine.base import MAX_MATCHES
from biokeep.engine.face.template import UNIT, Codes, FaceTemplate, as_probes, similarities

_ROWS, _COLUMNS = 512, 2048
# Covers the rounding of single precision, in cosines.
_SLACK = 1e-4


def mean(templates: Sequence[FaceTemplate], weights: Sequence[float]) -> FaceTemplate:
    """It is as long as its members are on average, so strangers score against it as against them.

    Stretching it to that length also stretches what a mask put into them all, so the commonness follows.
    """
    codes = np.array([template.code for template in templates], np.float64)
    total = np.average(codes, axis=0, weights=weights)
    length = np.average(np.linalg.norm(codes[:, :-1], axis=1), weights=weights)
    stretched = np.minimum(total * length / max(np.linalg.norm(total[:-1]), 1), UNIT)
    return FaceTemplate.coded(stretched.astype(np.int16), templates[0].landmarks, templates[0].measures)


def matching_pairs(
    codes: Codes, score: Callable[[float], float], threshold: float, threads: Executor
) -> Iterator[list[tuple[int, float]]]:
    """For each code in turn, the earlier ones that reach the threshold."""
    steps = 1 << 20
    least = bisect_left(range(steps), threshold, key=lambda step: score(step / steps)) / steps
    cutoff = 1 - 2 * (1 - least) ** 2 - _SLACK
    scaled = codes.astype(np.float32) / UNIT

    def candidates(start: int) -> list[list[int]]:
        rows = as_probes(codes[start : start + _ROWS]).astype(np.float32) / UNIT
        found: list[list[int]] = [[] for _ in rows]
        for left in range(0, start + len(rows), _COLUMNS):
            cosines = rows @ scaled[left : min(left + _COLUMNS, start + len(rows))].T
            for row in np.flatnonzero(cosines.max(axis=1) >= cutoff).tolist():
                columns = left + np.flatnonzero(cosines[row] >= cutoff)
                found[row] += columns[columns < start + row][: MAX_MATCHES - len(found[row])].tolist()
        return found

    blocks = threads.map(candidates, range(0, len(codes), _ROWS))
    for row, columns in enumerate(columns for block in blocks for columns in block):
        scores = map(score, similarities(codes[row], codes[columns]).tolist()) if columns else ()
        yield [pair for pair in zip(columns, scores, strict=True) if pair[1] >= threshold]
