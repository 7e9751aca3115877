"""Templates to a score for every pair."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biokeep.evaluation.captures import Capture
from biokeep.evaluation.workers import Workers

Matrix = NDArray[np.float32]
CompareMatrix = Callable[[Sequence[Any], Sequence[Any]], NDArray[np.floating[Any]]]

# Enough strips to keep the cores and the progress bar busy; wide enough for a quick matrix product.
_STRIPS = 64


def score_all(compare: CompareMatrix, captures: Sequence[Capture], workers: Workers) -> Matrix:
    """Each pair once, the earlier sample as the probe, above the diagonal. NaN where there is no score."""
    rows = np.flatnonzero([not capture.error for capture in captures])
    templates = [captures[row].template for row in rows.tolist()]
    height = len(rows) // _STRIPS + 1
    matrix = np.full((len(captures), len(captures)), np.nan, np.float32)

    def score_strip(top: int) -> None:
        strip = compare(templates[top : top + height], templates[top + 1 :])
        for offset, scores in enumerate(strip):
            matrix[rows[top + offset], rows[top + offset + 1 :]] = scores[offset:]

    pairs = len(rows) * (len(rows) - 1) // 2
    list(workers.map(score_strip, range(0, len(rows) - 1, height), f"Comparing {pairs:,} pairs"))
    return matrix
