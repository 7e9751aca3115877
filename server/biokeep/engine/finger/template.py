"""A finger's minutiae in one record of fixed size: the same bytes are matched, indexed and stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biokeep.engine.errors import SampleError
from biokeep.engine.finger.arrays import CONFIDENCE, DIRECTION, KIND, Array, Floats, X, Y
from biokeep.engine.finger.descriptors import DESCRIBED, WORDS, describe
from biokeep.engine.finger.kernels import kernel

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

_TURNS = np.arange(ANGLE_STEPS) * (2 * np.pi / ANGLE_STEPS)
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
        x, y, angle, quality, kind = (
            self.record[name][0, : len(self)] for name in ("x", "y", "angle", "quality", "kind")
        )
        return np.column_stack([x, y, _TURNS[angle], quality / 100, kind]).astype(np.float32)


def build(minutiae: Floats, size: tuple[int, int] = (0, 0), position: int = 0) -> Template:
    """The template of the most confident of these minutiae."""
    x, y = (np.rint(minutiae[:, axis]).clip(0, MAX_COORDINATE).astype(np.int64) for axis in (X, Y))
    angle = np.rint(minutiae[:, DIRECTION] * (ANGLE_STEPS / (2 * np.pi))).astype(np.int64) % ANGLE_STEPS
    quality = np.rint(minutiae[:, CONFIDENCE] * 100).clip(1, 100)
    # Ties go to the middle of the print, and never depend on the order in which minutiae were listed.
    off_centre = np.hypot(x * len(x) - x.sum(), y * len(y) - y.sum())
    order = np.lexsort((angle, y, x, off_centre, -quality))
    _, first_at_each_spot = np.unique((x * (MAX_COORDINATE + 1) + y)[order], return_index=True)
    kept = order[np.sort(first_at_each_spot)[:MAX_MINUTIAE]]
    if len(kept) < MIN_MINUTIAE:
        raise SampleError(
            "too_few_minutiae",
            f"The fingerprint has {len(kept)} minutiae and at least {MIN_MINUTIAE} are needed. "
            "Press more of the finger on the sensor, and check the dpi.",
        )
    template = Template(np.zeros(1, RECORD))
    record = template.record[0]
    record["version"], record["count"], record["position"] = FORMAT_VERSION, len(kept), position
    record["width"], record["height"] = size
    columns = {"x": x, "y": y, "angle": angle, "quality": quality, "kind": minutiae[:, KIND]}
    for name, values in columns.items():
        record[name][: len(kept)] = values[kept]
    _measure_crowding(template.record)
    rounded = template.minutiae
    rounded[:, CONFIDENCE] /= rounded[0, CONFIDENCE]
    record["codes"][: len(kept)] = describe(rounded)
    return template


def records_from(dumped: bytes, count: int) -> Array:
    """Stored templates, checked so far that the kernels stay inside their arrays."""
    if len(dumped) == count * RECORD.itemsize:
        records = np.frombuffer(bytearray(dumped), RECORD)
        counted = (records["count"] >= MIN_MINUTIAE) & (records["count"] <= MAX_MINUTIAE)
        if np.all((records["version"] == FORMAT_VERSION) & counted & (records["quality"][:, 0] > 0)):
            return records
    raise SampleError("bad_template", f"This is not a finger template of format version {FORMAT_VERSION}.")


@kernel
def count_of(record: Any) -> int:
    return int(np.int64(record["count"]))


@kernel
def whole_lanes(count: int) -> int:
    """Loops that run to a multiple of the widest vector have no slow remainder."""
    return (count + LANES - 1) // LANES * LANES


@kernel
def _measure_crowding(records: Array) -> None:
    """How many minutiae near each one point the same way. Where many do, a match is likely by chance."""
    record = records[0]
    for i in range(record["count"]):
        crowd = 0.0
        for j in range(record["count"]):
            dx, dy = record["x"][i] - record["x"][j], record["y"][i] - record["y"][j]
            near = 1 - (dx * dx + dy * dy) / CROWDING_RADIUS**2
            alike = 3 * COSINES[np.uint8(record["angle"][i] - record["angle"][j])] - 2
            if i != j and near > 0 and alike > 0:
                crowd += near * alike
        record["crowding"][i] = min(crowd * CROWDING_STEPS + 0.5, 255)
