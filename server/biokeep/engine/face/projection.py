"""Fitted corrections that turn a network's output into vectors that are better to compare."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from biokeep.engine.face.geometry import Floats

# A reference method describes a featureless face by zeros.
_SHORTEST = np.float32(1e-12)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def as_it_is(embedding: Floats) -> Floats:
    """For a model that nothing was fitted to: the direction, and a commonness of 0."""
    return np.append(embedding / max(np.linalg.norm(embedding), _SHORTEST), np.float32(0))


@dataclass(frozen=True)
class Projection:
    """Damps the directions that poor pictures share, and those in which one person's pictures differ.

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


@dataclass(frozen=True)
class Commonness:
    """How much of an embedding is owed to a cover or to bad light, which a stranger could share.

    A network with one hidden layer reads it from the embedding's direction and length.
    """

    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats
    limit: Floats

    @staticmethod
    def inputs(embeddings: Floats) -> Floats:
        lengths = np.linalg.norm(embeddings, axis=-1, keepdims=True)
        return np.concatenate([embeddings / lengths, lengths], axis=-1)

    def __call__(self, embeddings: Floats) -> Floats:
        hidden = np.maximum(self.inputs(embeddings) @ self.hidden_weights + self.hidden_bias, 0)
        return np.asarray(self.limit * (1 + np.tanh(hidden @ self.output_weights + self.output_bias)) / 2)


@dataclass(frozen=True)
class Correction:
    """Gives each embedding's vector, followed by its commonness."""

    projection: Projection
    commonness: Commonness

    def __call__(self, embeddings: Floats) -> Floats:
        return np.concatenate([self.projection(embeddings), self.commonness(embeddings)[..., None]], axis=-1)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            projection, commonness = (
                {each.name: arrays[each.name] for each in fields(part)} for part in (Projection, Commonness)
            )
        return cls(Projection(**projection), Commonness(**commonness))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self.projection), **asdict(self.commonness))
