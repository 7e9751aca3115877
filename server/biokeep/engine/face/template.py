"""A face template and its stored form."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biokeep.engine.errors import SampleError
from biokeep.engine.face.geometry import Floats, Points
from biokeep.engine.face.measures import Measures

FORMAT_VERSION = 1
# Vectors are whole numbers, so that every way of multiplying two of them gives the very same similarity.
UNIT = 32767

Vectors = NDArray[np.int16]
# A vector followed by its commonness: all of a template that a comparison reads.
Codes = NDArray[np.int16]


@dataclass(frozen=True, eq=False)
class FaceTemplate:
    """`vector` has a length of at most `UNIT`. `landmarks` say where in its picture the face was.

    `commonness` is near 0 for an ordinary face, and rises where a cover or bad light makes faces alike.
    """

    vector: Vectors = field(repr=False)
    commonness: int = field(repr=False)
    landmarks: Points = field(repr=False)
    measures: Measures = field(repr=False)

    @classmethod
    def coded(cls, code: Codes, landmarks: Points, measures: Measures) -> Self:
        return cls(code[:-1].copy(), int(code[-1]), landmarks, measures)

    @property
    def code(self) -> Codes:
        return np.concatenate([self.vector, [self.commonness]], dtype=np.int16)


def whole(embedding: Floats) -> Vectors:
    return np.asarray(np.rint(embedding * UNIT), np.int16)


def as_probes(codes: Codes) -> Codes:
    """Times another code, this gives the product of their vectors less that of their commonness.

    So two masked faces must be more alike to match, while one masked and one bare need not be.
    """
    probes = codes.copy()
    probes[..., -1] *= -1
    return probes


def similarities(probes: Codes, references: Codes) -> NDArray[np.float64]:
    """1 for equal vectors, falling in step with their distance to 0 for opposite ones."""
    # Doubles hold these sums exactly.
    cosines = as_probes(probes).astype(np.float64) @ references.astype(np.float64).T / UNIT**2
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
                ("code", "<i2", dimensions + 1),
                ("landmarks", "<c8", 5),
                ("measures", "<f2", len(Measures._fields)),
            ]
        )

    def dumps(self, template: FaceTemplate) -> bytes:
        fields = (FORMAT_VERSION, 0, self._mark, template.code, template.landmarks, template.measures)
        return np.array(fields, self._row).tobytes()

    def loads(self, dumped: bytes) -> FaceTemplate:
        (row,) = self._rows([dumped])
        measures = Measures(*row["measures"].tolist())
        return FaceTemplate.coded(row["code"], row["landmarks"].astype(np.complex128), measures)

    def codes(self, dumped: Sequence[bytes]) -> Codes:
        return self._rows(dumped)["code"]

    def _rows(self, dumped: Sequence[bytes]) -> NDArray[Any]:
        if set(map(len, dumped)) <= {self._row.itemsize}:
            rows = np.frombuffer(b"".join(dumped), self._row)
            if (rows["format"] == FORMAT_VERSION).all() and (rows["engine"] == self._mark).all():
                return rows
        raise SampleError("foreign_template", "the template is damaged, or was made by another engine")
