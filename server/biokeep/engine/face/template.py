"""A face template and its stored form."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biokeep.engine.errors import SampleError
from biokeep.engine.face.geometry import Floats, Points
from biokeep.engine.face.measures import Measures

FORMAT_VERSION = 1
# Vectors are whole numbers, so that every way of multiplying two of them gives the very same similarity.
UNIT = 32767

Vectors = NDArray[np.int16]


@dataclass(frozen=True, eq=False)
class FaceTemplate:
    """`vector` has a length of at most `UNIT`. `landmarks` say where in its picture the face was."""

    vector: Vectors = field(repr=False)
    landmarks: Points = field(repr=False)
    measures: Measures = field(repr=False)


def whole(embedding: Floats) -> Vectors:
    return np.asarray(np.rint(embedding * UNIT), np.int16)


def similarities(probes: Vectors, references: Vectors) -> NDArray[np.float64]:
    """1 for equal vectors, falling in step with their distance to 0 for opposite ones."""
    # Doubles hold these sums exactly.
    cosines = probes.astype(np.float64) @ references.astype(np.float64).T / UNIT**2
    return np.asarray(1 - np.sqrt(np.maximum(1 - cosines, 0) / 2))


class TemplateFormat:
    """Templates carry a mark of the engine that made them, since two engines' vectors look alike."""

    def __init__(self, engine_version: str, dimensions: int) -> None:
        self.dimensions = dimensions
        self._mark = zlib.crc32(engine_version.encode())
        self._row = np.dtype(
            [
                ("format", "u1"),
                ("spare", "u1"),
                ("engine", "<u4"),
                ("vector", "<i2", dimensions),
                ("landmarks", "<c8", 5),
                ("measures", "<f2", len(Measures._fields)),
            ]
        )

    def dumps(self, template: FaceTemplate) -> bytes:
        fields = (FORMAT_VERSION, 0, self._mark, template.vector, template.landmarks, template.measures)
        return np.array(fields, self._row).tobytes()

    def loads(self, dumped: bytes) -> FaceTemplate:
        (row,) = self._rows([dumped])
        measures = Measures(*row["measures"].tolist())
        return FaceTemplate(row["vector"].copy(), row["landmarks"].astype(np.complex128), measures)

    def vectors(self, dumped: Sequence[bytes]) -> Vectors:
        return self._rows(dumped)["vector"]

    def _rows(self, dumped: Sequence[bytes]) -> NDArray[Any]:
        if set(map(len, dumped)) <= {self._row.itemsize}:
            rows = np.frombuffer(b"".join(dumped), self._row)
            if (rows["format"] == FORMAT_VERSION).all() and (rows["engine"] == self._mark).all():
                return rows
        raise SampleError("foreign_template", "the template is damaged, or was made by another engine")
