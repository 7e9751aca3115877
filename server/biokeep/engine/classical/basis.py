"""What a method learns from a folder: axes along which plain distance tells people apart."""

import io
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from biokeep.engine.classical.chip import unit
from biokeep.engine.face.geometry import Floats

# Templates are unit vectors. Laid on so small a patch of the sphere, points keep their distances to 1%.
_PATCH_RADIUS = 0.1


@dataclass(frozen=True)
class Basis:
    mean: Floats = field(repr=False)
    axes: Floats = field(repr=False)

    @classmethod
    def along(cls, axes: Floats, features: Floats) -> Self:
        """`axes` are columns, and `features` the rows that they were learned from."""
        mean = features.mean(axis=0)
        radius = np.sqrt(np.square((features - mean) @ axes).sum(axis=1).mean())
        return cls(mean, np.asarray(axes * _PATCH_RADIUS / radius, np.float32))

    def project(self, features: Floats) -> Floats:
        return unit(np.append((features - self.mean) @ self.axes, np.float32(1)))

    def dumps(self) -> bytes:
        buffer = io.BytesIO()
        # In one memory order, since the engine's version is a digest of these bytes.
        np.save(buffer, np.ascontiguousarray(np.column_stack([self.mean, self.axes])))
        return buffer.getvalue()

    @classmethod
    def loads(cls, dumped: bytes) -> Self:
        columns = np.load(io.BytesIO(dumped))
        return cls(columns[:, 0].copy(), columns[:, 1:].copy())
