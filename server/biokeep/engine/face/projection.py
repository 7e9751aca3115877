"""Fitted corrections that turn a network's output into vectors that are better to compare."""

from dataclasses import dataclass

import numpy as np

from biokeep.engine.face.geometry import Floats


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


@dataclass(frozen=True)
class Projection:
    """Damps the direction that poor pictures share, and those in which one person's pictures differ.

    Where the network crowds different people together, the vector is also shortened, so that it takes
    more to match there. Crowding is a quadratic in the vector; it never lengthens one, and is limited
    so that even an odd face matches itself.
    """

    matrix: Floats
    crowding_limit: Floats
    crowding_offset: Floats
    crowding_linear: Floats
    crowding_quadratic: Floats

    def __call__(self, embeddings: Floats) -> Floats:
        vectors = unit(embeddings @ self.matrix)
        slopes = self.crowding_linear + vectors @ self.crowding_quadratic
        crowding = self.crowding_offset + np.sum(slopes * vectors, axis=-1, keepdims=True)
        return np.asarray(vectors * (1 - np.clip(crowding, 0, self.crowding_limit)), np.float32)
