"""Work on many face templates at once: their mean, and the pairs among them that match."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from biokeep.engine.base import MAX_MATCHES
from biokeep.engine.face.template import UNIT, FaceTemplate, Vectors, similarities

_ROWS, _COLUMNS = 512, 2048
# Covers the rounding of single precision, in cosines.
_SLACK = 1e-4


def mean(templates: Sequence[FaceTemplate], weights: Sequence[float]) -> FaceTemplate:
    """It is as long as its members are on average, so strangers score against it as against them."""
    vectors = np.array([template.vector for template in templates], np.float64)
    total = np.average(vectors, axis=0, weights=weights)
    length = np.average(np.linalg.norm(vectors, axis=1), weights=weights)
    return replace(
        templates[0], vector=np.trunc(total * length / max(np.linalg.norm(total), 1)).astype(np.int16)
    )


def matching_pairs(
    vectors: Vectors, score: Callable[[float], float], threshold: float, threads: Executor
) -> Iterator[list[tuple[int, float]]]:
    """For each vector in turn, the earlier ones that reach the threshold."""
    steps = 1 << 20
    least = bisect_left(range(steps), threshold, key=lambda step: score(step / steps)) / steps
    cutoff = 1 - 2 * (1 - least) ** 2 - _SLACK
    scaled = vectors.astype(np.float32) / UNIT

    def candidates(start: int) -> list[list[int]]:
        rows = scaled[start : start + _ROWS]
        found: list[list[int]] = [[] for _ in rows]
        for left in range(0, start + len(rows), _COLUMNS):
            cosines = rows @ scaled[left : min(left + _COLUMNS, start + len(rows))].T
            for row in np.flatnonzero(cosines.max(axis=1) >= cutoff).tolist():
                columns = left + np.flatnonzero(cosines[row] >= cutoff)
                found[row] += columns[columns < start + row][: MAX_MATCHES - len(found[row])].tolist()
        return found

    blocks = threads.map(candidates, range(0, len(vectors), _ROWS))
    for row, columns in enumerate(columns for block in blocks for columns in block):
        scores = map(score, similarities(vectors[row], vectors[columns]).tolist()) if columns else ()
        yield [pair for pair in zip(columns, scores, strict=True) if pair[1] >= threshold]
