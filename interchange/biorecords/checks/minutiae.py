"""Minutiae and their extended data."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biorecords.findings import Report
from biorecords.formats import COMPACT_CARD
from biorecords.formats.minutiae_areas import DIALECTS
from biorecords.model.base import OpaqueArea, PlainRecord
from biorecords.model.codes import RidgeCountMethod
from biorecords.model.minutiae import MAX_COORDINATE, CoresAndDeltas, FingerMinutiae, RidgeCounts

_NEIGHBOURS = {RidgeCountMethod.FOUR_NEIGHBOURS: 4, RidgeCountMethod.EIGHT_NEIGHBOURS: 8}


def check_minutiae(sample: FingerMinutiae, record: PlainRecord[Any], report: Report) -> None:
    _check_rows(sample, record.format, report)
    if record.format == "ansi378:2009" and sample.position > 10 and record.quirks.get("version") != b"035\0":
        report.warning("position", "a single finger, or the version of Amendment 1", sample.position)
    for index, area in enumerate(sample.areas):
        scope = report.within(f"areas[{index}]")
        if isinstance(area, RidgeCounts):
            _check_ridge_counts(area, len(sample.minutiae), scope)
        elif isinstance(area, CoresAndDeltas):
            _check_singular_points(area, sample, scope)
        elif isinstance(area, OpaqueArea):
            is_defined = 1 <= area.type <= 2 + DIALECTS[record.format].is_iso
            if not is_defined and not is_vendor_type(area.type):
                scope.error(
                    "type", "a defined or a vendor's area type", f"the reserved type {area.type:#06x}"
                )


def is_vendor_type(area_type: int) -> bool:
    return all(divmod(area_type, 256))


def has_even_sectors(area: RidgeCounts) -> bool:
    """Whether each centre has the four or eight entries that the method asks for."""
    return set(Counter(count.start for count in area.counts).values()) <= {_NEIGHBOURS.get(area.method)}


def _check_rows(sample: FingerMinutiae, format: str, report: Report) -> None:
    """One finding for each rule, at the first minutia that breaks it."""
    minutiae, rows, scale = sample.minutiae, sample.minutiae.rows, sample.minutiae.scale
    row_size = 3 if format == COMPACT_CARD else scale.row.itemsize

    def expect(name: str, byte: int, expected: str, values: NDArray[Any], wrong: NDArray[np.bool_]) -> None:
        if count := np.count_nonzero(wrong):
            first = int(wrong.argmax())
            path = f"minutiae[{first}].{name}"
            report.mark(path, report.offset("minutiae") + first * row_size + byte)
            report.error(
                path, expected, f"{values[first]}" + (f" (and {count - 1} more)" if count > 1 else "")
            )

    x, y, kind, angle = minutiae.x, minutiae.y, minutiae.kind, rows["angle"]
    expect("kind", 2 if format == COMPACT_CARD else 0, "0..2", kind, kind == 3)
    expect("x", 0, f"less than the width, {sample.width}", x, x >= (sample.width or 1 << 16))
    expect("y", 2, f"less than the height, {sample.height}", y, y >= (sample.height or 1 << 16))
    expect("y", 2, "the two highest bits zero", rows["y"], rows["y"] > MAX_COORDINATE)
    expect("angle", 4, f"0..{scale.angle_steps - 1}", angle, angle > scale.angle_steps - 1)
    if scale.unreported_quality is not None:
        quality, highest = rows["quality"], 253 if scale.unreported_quality else 255
        expected = "0..100, 254 or 255" if scale.unreported_quality else "0..100"
        expect("quality", 5, expected, quality, (quality > 100) & (quality <= highest))


def _check_ridge_counts(area: RidgeCounts, minutiae_count: int, report: Report) -> None:
    highest = max((max(count.start, count.end or 0) for count in area.counts), default=0)
    if highest > minutiae_count:
        report.error("content", f"minutia indices up to {minutiae_count}", highest)
    if any((count.ridges or 0) < 0 for count in area.counts):
        report.warning("content", "ridge counts from 1", 0)
    if area.method in _NEIGHBOURS:
        if not has_even_sectors(area):
            report.warning("content", f"{_NEIGHBOURS[area.method]} counts for each centre", "other numbers")
    elif area.method != RidgeCountMethod.FREE:
        report.error("content", "the ridge count method 0..2", area.method)


def _check_singular_points(area: CoresAndDeltas, sample: FingerMinutiae, report: Report) -> None:
    for point in (*area.cores, *area.deltas):
        if point.x >= sample.width or point.y >= sample.height:
            report.warning(
                "content", f"a point within {sample.width}x{sample.height}", f"{point.x}, {point.y}"
            )
        if max(point.angles_degrees, default=0) >= 360:
            report.error("content", "angles below 360 degrees", max(point.angles_degrees))
