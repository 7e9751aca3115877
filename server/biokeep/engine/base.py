"""What every engine and search index offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from biokeep.engine.samples import FaceChoice, Modality, Sample, single_sample

T = TypeVar("T")

# Of the templates that one template matches, only so many are reported.
MAX_MATCHES = 50
_PAIRS_STEP = 32


@dataclass(frozen=True)
class Quality:
    """`score` runs from 0 to 100. Enrolment refuses a sample that is not `usable`, quoting `advice`."""

    score: int
    usable: bool = True
    advice: tuple[str, ...] = ()


class Index(ABC, Generic[T]):
    """Templates in memory, under integer keys. Threads may share it, and searches run side by side."""

    @abstractmethod
    def add(self, key: int, template: T) -> None:
        """Add a template under a key that is not in use."""

    @abstractmethod
    def add_dumped(self, keys: Sequence[int], dumped: Sequence[bytes]) -> None:
        """Add many templates, as `Engine.dumps` wrote them."""

    @abstractmethod
    def remove(self, key: int) -> None:
        """Overwrite the template at once. An unknown key is ignored."""

    @abstractmethod
    def search(self, template: T, k: int) -> list[tuple[int, float]]:
        """The best `k` keys, best first, each with the score that `Engine.compare` gives."""

    @abstractmethod
    def __len__(self) -> int: ...


class Engine(ABC, Generic[T]):
    """Turns samples into templates, and pairs of templates into scores. Threads may share it.

    A score is -log10 of the estimated chance that two different people match this well.
    """

    name: str
    version: str
    modality: Modality

    def extract(self, data: bytes, dpi: int | None = None, face_choice: FaceChoice | None = None) -> T:
        """The template of a picture, or of a standard record that holds one sample."""
        return self.extract_sample(single_sample(data, self.modality, dpi, face_choice))

    @abstractmethod
    def extract_sample(self, sample: Sample) -> T: ...

    @abstractmethod
    def quality(self, template: T) -> Quality: ...

    @abstractmethod
    def compare(self, a: T, b: T) -> float:
        """The score of probe `a` against reference `b`: at least 0."""

    def compare_matrix(self, probes: Sequence[T], references: Sequence[T]) -> NDArray[np.float64]:
        """`compare` for every probe (row) and reference (column)."""
        rows = [[self.compare(a, b) for b in references] for a in probes]
        return np.array(rows, dtype=np.float64).reshape(len(probes), len(references))

    def at_position(self, template: T, position: int) -> T:
        """The template labelled as another finger. Position 0, unknown, is compared with every finger."""
        return template

    def merge(self, templates: Sequence[T]) -> T | None:
        """Templates of one trait as one, or None if the engine has no way to merge them."""
        return None

    def matching_pairs(
        self, dumped: Sequence[bytes], threshold: float, threads: Executor
    ) -> Iterator[list[tuple[int, float]]]:
        """For each template in turn, the places and scores of earlier ones that match at any position."""
        index = self.index()

        def earlier_matches(place: int) -> list[tuple[int, float]]:
            hits = index.search(self.at_position(self.loads(dumped[place]), 0), MAX_MATCHES)
            return [(key, score) for key, score in hits if key < place and score >= threshold]

        for start in range(0, len(dumped), _PAIRS_STEP):
            places = range(start, min(start + _PAIRS_STEP, len(dumped)))
            index.add_dumped(places, dumped[start : places.stop])
            yield from threads.map(earlier_matches, places)

    @abstractmethod
    def index(self) -> Index[T]: ...

    @abstractmethod
    def dumps(self, template: T) -> bytes:
        """The stored form. Its first byte is a format version."""

    @abstractmethod
    def loads(self, dumped: bytes) -> T: ...

    @abstractmethod
    def warm(self) -> None:
        """Compile networks and kernels, so that the first request is as quick as the rest."""
