"""Finger minutiae: ISO/IEC 19794-2, INCITS 378 and the card forms."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biorecords.errors import RecordError
from biorecords.model.base import OpaqueArea, PlainRecord, Representation, dpi_from_ppcm
from biorecords.model.codes import (
    EndingPlacement,
    FingerTechnology,
    Impression,
    Kind,
    MinutiaKind,
    RidgeCountMethod,
)

COORDINATE_BITS = 14
MAX_COORDINATE = (1 << COORDINATE_BITS) - 1
NO_QUALITY = -1

_WORDS = [("kind_and_x", ">u2"), ("y", ">u2"), ("angle", "u1")]
_ROW_WITHOUT_QUALITY = np.dtype(_WORDS)
_ROW = np.dtype([*_WORDS, ("quality", "u1")])


class MinutiaScale(NamedTuple):
    """A format's angle steps per turn, and its code for "no quality" (None where it stores no quality)."""

    angle_steps: int
    unreported_quality: int | None

    @property
    def row(self) -> np.dtype[np.void]:
        return _ROW_WITHOUT_QUALITY if self.unreported_quality is None else _ROW


ISO_SCALE = MinutiaScale(256, 254)


class Minutia(NamedTuple):
    x: int
    y: int
    angle_degrees: float
    kind: MinutiaKind
    quality: int


class Minutiae:
    """An immutable list of minutiae, read as arrays. Index it with a mask, slice or index array to select.

    x and y are pixels from the top left. Angles are anticlockwise as seen, 0 pointing right. `rows` holds the
    stored words, in the units of `scale`.
    """

    __slots__ = ("rows", "scale")

    def __init__(self, rows: NDArray[np.void], scale: MinutiaScale) -> None:
        self.rows = rows
        self.scale = scale

    @classmethod
    def from_arrays(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        angle_degrees: ArrayLike,
        kind: ArrayLike = MinutiaKind.OTHER,
        quality: ArrayLike = NO_QUALITY,
        *,
        scale: MinutiaScale = ISO_SCALE,
    ) -> Self:
        """Round to whole pixels and to the scale's angle steps. Quality is 0..100 or NO_QUALITY."""
        rows = np.zeros(np.size(x), scale.row)
        count = len(rows)
        kinds = _column("kind", kind, count, 0, 3)
        rows["kind_and_x"] = kinds << COORDINATE_BITS | _column("x", x, count, 0, MAX_COORDINATE)
        rows["y"] = _column("y", y, count, 0, MAX_COORDINATE)
        steps = np.asarray(angle_degrees, np.float64) * scale.angle_steps / 360
        rows["angle"] = _column("angle_degrees", steps, count, -(2**31), 2**31) % scale.angle_steps
        if scale.unreported_quality is not None:
            scores = _column("quality", quality, count, NO_QUALITY, 100)
            lowest = 1 if scale.unreported_quality == 0 else 0
            rows["quality"] = np.where(scores < 0, scale.unreported_quality, np.maximum(scores, lowest))
        return cls(rows, scale)

    @property
    def x(self) -> NDArray[np.int32]:
        return self.rows["kind_and_x"].astype(np.int32) & MAX_COORDINATE

    @property
    def y(self) -> NDArray[np.int32]:
        return self.rows["y"].astype(np.int32) & MAX_COORDINATE

    @property
    def angle_degrees(self) -> NDArray[np.float64]:
        return self.rows["angle"].astype(np.float64) * 360 / self.scale.angle_steps % 360

    @property
    def kind(self) -> NDArray[np.int32]:
        """MinutiaKind values."""
        return self.rows["kind_and_x"].astype(np.int32) >> COORDINATE_BITS

    @property
    def quality(self) -> NDArray[np.int32]:
        """0..100, or NO_QUALITY where none was reported."""
        if self.scale.unreported_quality is None:
            return np.full(len(self), NO_QUALITY, np.int32)
        scores = self.rows["quality"].astype(np.int32)
        scores[(scores > 100) | (scores == self.scale.unreported_quality)] = NO_QUALITY
        return scores

    def rescaled(self, scale: MinutiaScale) -> "Minutiae":
        if scale == self.scale:
            return self
        return self.from_arrays(self.x, self.y, self.angle_degrees, self.kind, self.quality, scale=scale)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Minutia]:
        columns = (self.x, self.y, self.angle_degrees, self.kind, self.quality)
        for x, y, angle, kind, quality in zip(*(column.tolist() for column in columns), strict=True):
            yield Minutia(x, y, angle, MinutiaKind(kind), quality)

    @overload
    def __getitem__(self, selection: int) -> Minutia: ...
    @overload
    def __getitem__(self, selection: slice | NDArray[Any] | list[int]) -> "Minutiae": ...
    def __getitem__(self, selection: int | slice | NDArray[Any] | list[int]) -> "Minutia | Minutiae":
        if isinstance(selection, int | np.integer):
            return next(iter(self[[int(selection)]]))
        return Minutiae(self.rows[selection], self.scale)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Minutiae):
            return NotImplemented
        return self.scale == other.scale and bool(np.array_equal(self.rows, other.rows))

    def __repr__(self) -> str:
        return f"<{len(self)} minutiae>"


def _column(name: str, values: ArrayLike, count: int, low: int, high: int) -> NDArray[np.int64]:
    rounded = np.floor(np.asarray(values, np.float64) + 0.5)
    if rounded.shape not in ((), (count,)):
        raise RecordError(f"{name}: expected {count} values, found shape {rounded.shape}", path=name)
    if not np.all((rounded >= low) & (rounded <= high)):
        raise RecordError(f"{name}: every value must be a number in {low}..{high}", path=name)
    return rounded.astype(np.int64)


class RidgeCount(NamedTuple):
    """The ridges crossed between two minutiae. An empty sector has neither `end` nor `ridges`.

    Indices are as stored: writers disagree on whether they start at 0 or 1.
    """

    start: int
    end: int | None
    ridges: int | None


@dataclass(slots=True)
class RidgeCounts:
    method: RidgeCountMethod = RidgeCountMethod.FREE
    counts: list[RidgeCount] = field(default_factory=list, repr=False)


class SingularPoint(NamedTuple):
    """A core has no angle or one; a delta has none or three."""

    x: int
    y: int
    angles_degrees: tuple[float, ...] = ()


@dataclass(slots=True)
class CoresAndDeltas:
    cores: list[SingularPoint] = field(default_factory=list, repr=False)
    deltas: list[SingularPoint] = field(default_factory=list, repr=False)


@dataclass(slots=True)
class ZoneQuality:
    """`cells` has one value a byte, row by row, and covers the whole picture."""

    cell_width: int
    cell_height: int
    bits_per_cell: int
    cells: bytes = field(repr=False)
    vendor: int = 0
    algorithm: int = 0


MinutiaeArea = RidgeCounts | CoresAndDeltas | ZoneQuality | OpaqueArea


@dataclass(slots=True, kw_only=True)
class FingerMinutiae(Representation):
    kind: ClassVar[Kind] = Kind.MINUTIAE

    impression: Impression = Impression.LIVE_PLAIN
    technology: FingerTechnology = FingerTechnology.UNKNOWN
    device_compliance: int = 0  # The four flags of the older editions; 8 is a certified scanner.
    minutiae: Minutiae
    x_resolution_ppcm: int = 197
    y_resolution_ppcm: int = 197
    ending_placement: EndingPlacement = EndingPlacement.VALLEY_FORK
    areas: list[MinutiaeArea] = field(default_factory=list)

    @property
    def dpi(self) -> int | None:
        """The horizontal resolution, if the record gives one."""
        return dpi_from_ppcm(self.x_resolution_ppcm) or None

    @property
    def cores(self) -> list[SingularPoint]:
        return [core for area in self.areas if isinstance(area, CoresAndDeltas) for core in area.cores]

    @property
    def deltas(self) -> list[SingularPoint]:
        return [delta for area in self.areas if isinstance(area, CoresAndDeltas) for delta in area.deltas]


@dataclass(slots=True, kw_only=True)
class MinutiaeRecord(PlainRecord[FingerMinutiae]):
    kind: ClassVar[Kind] = Kind.MINUTIAE
