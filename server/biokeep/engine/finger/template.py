"""A finger's minutiae in one record of fixed size: the same bytes are matched, indexed and stored."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from biokeep.engine.errors import SampleError
from biokeep.engine.finger.arrays import CONFIDENCE, DIRECTION, KIND, Array, Floats, X, Y
from biokeep.engine.finger.descriptors import DESCRIBED, WORDS, describe, layers
from biokeep.engine.finger.kernels import kernel
from biokeep.turns import turns

FORMAT_VERSION = 1
MIN_MINUTIAE = 4
MAX_MINUTIAE = 96
MAX_COORDINATE = 2**14 - 1
LANES = 16
ANGLE_STEPS = 256
CROWDING_RADIUS = 45.0
CROWDING_STEPS = 16

# Minutiae are in order of falling quality, and no finer than a standard record can hold them.
RECORD = np.dtype(
    [
        ("version", "u1"),
        ("count", "u1"),
        ("position", "u1"),
        ("finger_quality", "u1"),
        ("faults", "<u4"),
        ("width", "<u4"),
        ("height", "<u4"),
        ("x", "<i2", MAX_MINUTIAE),
        ("y", "<i2", MAX_MINUTIAE),
        ("angle", "u1", MAX_MINUTIAE),
        ("quality", "u1", MAX_MINUTIAE),
        ("kind", "u1", MAX_MINUTIAE),
        ("crowding", "u1", MAX_MINUTIAE),
        ("codes", "<u8", (DESCRIBED, WORDS)),
    ]
)

_CHECKED = [cast(Any, RECORD.fields)[name][1] for name in ("version", "count", "quality")]
_COUNTS = set(range(MIN_MINUTIAE, MAX_MINUTIAE + 1))

_TURNS = np.arange(ANGLE_STEPS) * (2 * np.pi / ANGLE_STEPS)
_STEPS_PER_RADIAN = np.float32(ANGLE_STEPS / (2 * np.pi))
COSINES, SINES = np.cos(_TURNS).astype(np.float32), np.sin(_TURNS).astype(np.float32)


@dataclass(frozen=True, repr=False, eq=False)
class Template:
    record: Array  # One RECORD, as an array of length 1.

    def __len__(self) -> int:
        return int(self.record["count"][0])

    @property
    def position(self) -> int:
        """The ISO finger position; 0 if unknown."""
        return int(self.record["position"][0])

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the picture at 500 dpi."""
        return int(self.record["width"][0]), int(self.record["height"][0])

    @property
    def minutiae(self) -> Floats:
        return _minutiae(self.record)


def build(minutiae: Floats, size: tuple[int, int] = (0, 0), position: int = 0) -> Template:
    """The template of the most confident of these minutiae."""
    template = Template(np.zeros(1, RECORD))
    with turns.aside():
        count = _fill(template.record, np.ascontiguousarray(minutiae, np.float32), size, position, layers())
    if count < MIN_MINUTIAE:
        raise SampleError(
            "too_few_minutiae",
            f"The fingerprint has {count} minutiae and at least {MIN_MINUTIAE} are needed. "
            "Press more of the finger on the sensor, and check the dpi.",
        )
    return template


def records_from(dumped: bytes, count: int) -> Array:
    """Stored templates, checked so far that the kernels stay inside their arrays."""
    if len(dumped) == count * RECORD.itemsize:
        versions, counts, best = (dumped[start :: RECORD.itemsize] for start in _CHECKED)
        if set(versions) <= {FORMAT_VERSION} and set(counts) <= _COUNTS and 0 not in best:
            return np.frombuffer(bytearray(dumped), RECORD)
    raise SampleError("bad_template", f"This is not a finger template of format version {FORMAT_VERSION}.")


@kernel
def count_of(record: Any) -> int:
    return int(np.int64(record["count"]))


@kernel
def whole_lanes(count: int) -> int:
    """Loops that run to a multiple of the widest vector have no slow remainder."""
    return (count + LANES - 1) // LANES * LANES


@kernel
def _fill(
    records: Array, minutiae: Floats, size: tuple[int, int], position: int, network: tuple[Floats, ...]
) -> int:
    record = records[0]
    record["version"], record["position"] = FORMAT_VERSION, position
    record["width"], record["height"] = size
    _take_best(record, minutiae)
    _measure_crowding(record)
    rounded = _minutiae(records)
    # Backwards, so that the best one is divided last.
    for i in range(len(rounded) - 1, -1, -1):
        rounded[i, CONFIDENCE] /= rounded[0, CONFIDENCE]
    describe(rounded, network, record["codes"])
    return len(rounded)


@kernel
def _take_best(record: Any, minutiae: Floats) -> None:
    """Round the minutiae, and keep the most confident at each spot."""
    count = len(minutiae)
    x, y, angle = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    quality, sum_x, sum_y = np.empty(count, np.int64), 0.0, 0.0
    for i in range(count):
        x[i] = min(max(np.rint(minutiae[i, X]), 0), MAX_COORDINATE)
        y[i] = min(max(np.rint(minutiae[i, Y]), 0), MAX_COORDINATE)
        angle[i] = np.int64(np.rint(minutiae[i, DIRECTION] * _STEPS_PER_RADIAN)) % ANGLE_STEPS
        quality[i] = min(max(np.rint(minutiae[i, CONFIDENCE] * np.float32(100)), 1), 100)
        sum_x, sum_y = sum_x + x[i], sum_y + y[i]
    for kept in range(MAX_MINUTIAE):
        best, best_rank = -1, (0, 0.0, 0)
        for i in range(count):
            if quality[i] > 0 and -quality[i] <= best_rank[0]:
                # Ties go to the middle of the print, whatever the order in which minutiae were listed.
                off_centre = (x[i] * count - sum_x) ** 2 + (y[i] * count - sum_y) ** 2
                rank = -quality[i], off_centre, x[i] << 32 | y[i] << 16 | angle[i]
                if rank < best_rank:
                    best, best_rank = i, rank
        if best < 0:
            return
        record["x"][kept], record["y"][kept], record["angle"][kept] = x[best], y[best], angle[best]
        record["quality"][kept], record["kind"][kept] = quality[best], minutiae[best, KIND]
        record["count"] = kept + 1
        for i in range(count):
            quality[i] *= x[i] != x[best] or y[i] != y[best]


@kernel
def _minutiae(records: Array) -> Floats:
    record = records[0]
    minutiae = np.empty((count_of(record), KIND + 1), np.float32)
    for i in range(len(minutiae)):
        minutiae[i, X], minutiae[i, Y], minutiae[i, KIND] = record["x"][i], record["y"][i], record["kind"][i]
        minutiae[i, DIRECTION] = _TURNS[record["angle"][i]]
        minutiae[i, CONFIDENCE] = record["quality"][i] / 100
    return minutiae


@kernel
def _measure_crowding(record: Any) -> None:
    """How many minutiae near each one point the same way. Where many do, a match is likely by chance."""
    for i in range(record["count"]):
        crowd = 0.0
        for j in range(record["count"]):
            dx, dy = record["x"][i] - record["x"][j], record["y"][i] - record["y"][j]
            near = 1 - (dx * dx + dy * dy) / CROWDING_RADIUS**2
            alike = 3 * COSINES[np.uint8(record["angle"][i] - record["angle"][j])] - 2
            if i != j and near > 0 and alike > 0:
                crowd += near * alike
        record["crowding"][i] = min(crowd * CROWDING_STEPS + 0.5, 255)
