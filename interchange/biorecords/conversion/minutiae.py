"""Making minutiae fit a record format."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biorecords.checks.minutiae import has_even_sectors, is_vendor_type
from biorecords.conversion import common
from biorecords.errors import ConversionError
from biorecords.formats.cards import PPCM as CARD_PPCM
from biorecords.formats.cards import SCALES as CARD_SCALES
from biorecords.formats.minutiae import FIVE_BYTE_SCALE, LEAST_ISO_PPCM, MAX_MINUTIAE, POSITIONS
from biorecords.formats.minutiae_areas import DIALECTS, MAX_SINGULAR_POINTS, Dialect, cell_count
from biorecords.model.base import USUAL_PPCM, OpaqueArea, Quality
from biorecords.model.codes import MinutiaKind, RidgeCountMethod
from biorecords.model.minutiae import (
    MAX_COORDINATE,
    CoresAndDeltas,
    FingerMinutiae,
    Minutiae,
    MinutiaeArea,
    MinutiaScale,
    RidgeCounts,
    SingularPoint,
)

MAX_VIEWS = 16
_ONE_PICTURE_SIZE = ("iso19794-2:2005", "ansi378:2004")
_RESOLUTION = ("x_resolution_ppcm", "y_resolution_ppcm")
_CARD_UNITS = {(CARD_SCALES[form], ppcm) for form, ppcm in CARD_PPCM.items()}


def adapt(sources: Sequence[FingerMinutiae], format: str) -> list[FingerMinutiae]:
    one_size = format in _ONE_PICTURE_SIZE
    mixed = one_size and common.differ(sources, *_RESOLUTION)
    samples = [
        _adapted(source, format, to_usual=mixed or _needs_usual_resolution(source)) for source in sources
    ]
    if one_size:
        width, height = max(sample.width for sample in samples), max(sample.height for sample in samples)
        for sample in samples:
            sample.width, sample.height = width, height
            # These editions cannot say that a quality is unknown.
            sample.qualities = sample.qualities if sample.quality is not None else [Quality(0)]
    if format != "iso19794-2:2011":
        common.blank_differing(samples, common.DEVICE_AND_PRODUCT)
    for source, sample in zip(sources, samples, strict=True):
        adapted = (_area(area, source, sample, DIALECTS[format]) for area in source.areas)
        sample.areas = [area for area in adapted if area]
    common.number_views(samples)
    if any(sample.view >= MAX_VIEWS for sample in samples):
        raise ConversionError(f"{format} holds at most {MAX_VIEWS} views of one finger position")
    return samples


def factors(sample: FingerMinutiae, x_ppcm: int, y_ppcm: int) -> tuple[float, float]:
    """From the sample's pixels to those of another resolution. An unstated one is taken to be 500 dpi."""
    return x_ppcm / (sample.x_resolution_ppcm or USUAL_PPCM), y_ppcm / (
        sample.y_resolution_ppcm or USUAL_PPCM
    )


def placed(minutiae: Minutiae, x: NDArray[Any], y: NDArray[Any], limit: int, scale: MinutiaScale) -> Minutiae:
    """The minutiae at new places, with every value valid, less those that fall outside 0..limit."""
    inside = (np.minimum(x, y) >= -0.5) & (np.maximum(x, y) < limit + 0.5)
    kept = minutiae[inside]
    kind = np.where(kept.kind > MinutiaKind.BIFURCATION, MinutiaKind.OTHER, kept.kind)
    return Minutiae.from_arrays(x[inside], y[inside], kept.angle_degrees, kind, kept.quality, scale=scale)


def from_centre(minutiae: Minutiae) -> NDArray[np.float64]:
    x, y = minutiae.x, minutiae.y
    distances: NDArray[np.float64] = np.hypot(x - x.mean(), y - y.mean())
    return distances


def truncated(minutiae: Minutiae, most: int) -> Minutiae:
    """Drop those of the lowest quality and, among equals, those furthest from the centre."""
    if len(minutiae) <= most:
        return minutiae
    return minutiae[np.sort(np.lexsort((from_centre(minutiae), -minutiae.quality))[:most])]


def _needs_usual_resolution(sample: FingerMinutiae) -> bool:
    """A card's units are valid in a record, but many matchers assume 500 dpi whatever the header says."""
    from_card = (sample.minutiae.scale, sample.x_resolution_ppcm) in _CARD_UNITS
    return from_card or min(sample.x_resolution_ppcm, sample.y_resolution_ppcm) < LEAST_ISO_PPCM


def _adapted(source: FingerMinutiae, format: str, *, to_usual: bool) -> FingerMinutiae:
    sample, found = common.fresh_copy(source, format), source.minutiae
    if to_usual:
        sample.x_resolution_ppcm = sample.y_resolution_ppcm = USUAL_PPCM
    across, down = factors(source, sample.x_resolution_ppcm, sample.y_resolution_ppcm)
    five_bytes = format == "iso19794-2:2011" and found.scale.unreported_quality is None
    scale = FIVE_BYTE_SCALE if five_bytes and not to_usual else DIALECTS[format].scale
    moved = placed(found, found.x * across, found.y * down, MAX_COORDINATE - 1, scale)
    sample.minutiae = truncated(moved, MAX_MINUTIAE)
    if format == "iso19794-2:2011" and not len(moved):
        raise ConversionError(f"{format} cannot hold a finger without minutiae")
    sample.width = min(max(round(source.width * across), int(moved.x.max(initial=0)) + 1), MAX_COORDINATE)
    sample.height = min(max(round(source.height * down), int(moved.y.max(initial=0)) + 1), MAX_COORDINATE)
    sample.position = POSITIONS[format].nearest(source.position)
    return sample


def _area(
    area: MinutiaeArea, source: FingerMinutiae, sample: FingerMinutiae, dialect: Dialect
) -> MinutiaeArea | None:
    if isinstance(area, OpaqueArea):
        return area if is_vendor_type(area.type) else None
    if isinstance(area, RidgeCounts):
        return _ridge_counts(area, source, dialect) if len(sample.minutiae) == len(source.minutiae) else None
    if isinstance(area, CoresAndDeltas):
        cores, deltas = (_points(points, source, sample, dialect) for points in (area.cores, area.deltas))
        # INCITS 378-2004 wants at least one core in this area.
        return CoresAndDeltas(cores, deltas) if cores or dialect is not DIALECTS["ansi378:2004"] else None
    same_cells = len(area.cells) == cell_count(sample, area.cell_width, area.cell_height)
    same_pixels = not common.differ([source, sample], "width", *_RESOLUTION)
    return area if dialect.is_iso and same_cells and same_pixels else None


def _ridge_counts(area: RidgeCounts, source: FingerMinutiae, dialect: Dialect) -> RidgeCounts | None:
    """The 2011 edition fixes the order of the sectors, so a neighbour method does not carry over to it."""
    highest, most = len(source.minutiae), 255 - dialect.ridges_plus_one
    valid = [c for c in area.counts if max(c.start, c.end or 0) <= highest and 0 <= (c.ridges or 0) <= most]
    from_2011 = source.minutiae.scale in (dialect.scale, FIVE_BYTE_SCALE)
    if valid == area.counts and has_even_sectors(area) and (from_2011 or not dialect.ridges_plus_one):
        return area
    counts = [count for count in valid if count.end is not None]
    return RidgeCounts(RidgeCountMethod.FREE, counts) if counts else None


def _points(
    points: list[SingularPoint], source: FingerMinutiae, sample: FingerMinutiae, dialect: Dialect
) -> list[SingularPoint]:
    across, down = factors(source, sample.x_resolution_ppcm, sample.y_resolution_ppcm)
    moved = (
        SingularPoint(round(x * across), round(y * down), tuple(angle % 360 for angle in angles))
        for x, y, angles in points
    )
    kept = [point for point in moved if point.x < sample.width and point.y < sample.height]
    kept = kept[:MAX_SINGULAR_POINTS]
    if dialect.is_iso or all(point.angles_degrees for point in kept):
        return kept
    return [point._replace(angles_degrees=()) for point in kept]
