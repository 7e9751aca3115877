"""Fitted corrections that turn a network's output into vectors that are better to compare."""

from dataclasses import dataclass

import numpy as np

from biokeep.engine.face.geometry import Floats

# However odd the face, it keeps this much of its length, so that it still matches itself.
SHORTEST = 0.99


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


@dataclass(frozen=True)
class Projection:
    """Removes what all faces share, and damps the directions in which one person's pictures differ.

    Where the network crowds different people together, the vector is also shortened, so that it takes
    more to match there. Crowding is a quadratic in the vector; it never lengthens one.
    """

    centre: Floats
    matrix: Floats
    crowding_offset: Floats
    crowding_linear: Floats
    crowding_quadratic: Floats

    def __call__(self, embeddings: Floats) -> Floats:
        vectors = unit((embeddings - self.centre) @ self.matrix)
        slopes = self.crowding_linear + vectors @ self.crowding_quadratic
        crowding = self.crowding_offset + np.sum(slopes * vectors, axis=-1, keepdims=True)
        return np.asarray(vectors * np.clip(1 - crowding, SHORTEST, 1), np.float32)
