"""What differs between a sample and its converted form. No message quotes a picture or a template."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from biorecords import payload
from biorecords.conversion.cards import must_move
from biorecords.conversion.common import differ
from biorecords.findings import join, shown
from biorecords.formats import CARDS
from biorecords.model.base import (
    QUALITY_NOT_REPORTED,
    UNKNOWN_VENDOR,
    Loss,
    Quality,
    Representation,
    defaults,
)
from biorecords.model.images import FingerImage, ImageRepresentation
from biorecords.model.minutiae import NO_QUALITY, CoresAndDeltas, FingerMinutiae, RidgeCounts, ZoneQuality
from biorecords.pictures import PictureCodec, wsq_segments

_NOT_COMPARED = {"quirks", "view", "image", "compression", "minutiae", "areas", "qualities"}
_RESOLUTIONS = {"resolution_unit", "x_resolution", "y_resolution", "x_scan_resolution", "y_scan_resolution"}
_UNITS = {"x_resolution_ppcm", "y_resolution_ppcm"}
_AREA_NAMES = {RidgeCounts: "ridge counts", CoresAndDeltas: "cores and deltas", ZoneQuality: "zone quality"}


def between(source: Representation, result: Representation, path: str, format: str) -> list[Loss]:
    skipped = _NOT_COMPARED | _RESOLUTIONS | _UNITS
    lost: list[Loss] = []
    if isinstance(source, FingerMinutiae) and isinstance(result, FingerMinutiae):
        lost += (Loss("minutiae", message) for message in _of_minutiae(source, result, format))
        if format in CARDS:
            skipped |= {"width", "height"}
            lost.append(Loss("width", "the picture's size was dropped"))
    if isinstance(source, ImageRepresentation) and isinstance(result, ImageRepresentation):
        lost += _of_picture(source, result)
        skipped |= {"bit_depth"}
    if isinstance(source, FingerImage) and isinstance(result, FingerImage):
        lost += _of_resolution(source, result)
    lost += (Loss("qualities", message) for message in _of_qualities(source.qualities, result.qualities))
    lost += _of_areas(getattr(source, "areas", []), getattr(result, "areas", []))
    for name, blank in defaults(source).items():
        if name not in skipped and getattr(source, name) != blank:
            lost += of_field(source, result, name, blank)
    return [Loss(join(path, loss.path), loss.message) for loss in lost]


def of_field(source: object, result: object, name: str, blank: object = None) -> Iterator[Loss]:
    before: Any = getattr(source, name)
    after: Any = getattr(result, name, blank)
    if before == after:
        return
    if after == blank:
        yield Loss(name, "dropped")
    elif isinstance(before, list) and len(after) < len(before):
        yield Loss(name, f"{len(before) - len(after)} of {len(before)} dropped")
    elif isinstance(before, int | float):
        yield Loss(name, f"{shown(before)} became {shown(after)}")
    else:
        yield Loss(name, "changed to fit the format")


def _of_qualities(source: list[Quality], result: list[Quality]) -> Iterator[str]:
    before, after = ([q for q in blocks if q.score != QUALITY_NOT_REPORTED] for blocks in (source, result))
    kept = [block for block in before if block.score in {other.score for other in after}]
    if after and not kept:
        yield 'written as 0, because the format has no "unknown"'
    elif len(after) < len(before):
        yield f"{len(before) - len(after)} of {len(before)} dropped"
    if any(block.vendor not in (0, UNKNOWN_VENDOR) and block not in after for block in kept):
        yield "the score was kept, but not the id of its algorithm"


def _of_minutiae(source: FingerMinutiae, result: FingerMinutiae, format: str) -> Iterator[str]:
    before, after = source.minutiae, result.minutiae
    if len(after) < len(before):
        yield f"{len(before) - len(after)} of {len(before)} dropped"
    if not source.dpi:
        yield "no resolution was stated; 500 dpi was assumed"
    elif differ([source, result], *_UNITS):
        yield f"rescaled from {source.x_resolution_ppcm} to {result.x_resolution_ppcm} pixels per cm"
    if format in CARDS and must_move(source, format):
        yield "the origin was moved, to bring them into the card's range"
    step = 360 / after.scale.angle_steps
    if np.any(before.angle_degrees % step):
        yield f"angles were rounded to steps of {step:.3g} degrees"
    if after.scale.unreported_quality is None and np.any(before.quality != NO_QUALITY):
        yield "their qualities were dropped"
    elif after.scale.unreported_quality == 0 and np.any(before.quality == 0):
        yield "a quality of 0 became 1, because 0 means not reported"
    if np.any(before.kind == 3) or np.any(before.rows["angle"] > before.scale.angle_steps - 1):
        yield "invalid types or angles were corrected"


def _of_picture(source: ImageRepresentation, result: ImageRepresentation) -> Iterator[Loss]:
    if source.image == result.image:
        return
    before = None if payload.is_raw(source) else payload.header(source.image)
    after = payload.header(result.image)
    if before and after and before.codec is after.codec is PictureCodec.WSQ:
        if wsq_segments.end_of(source.image) not in (None, len(source.image)):
            yield Loss("image", "the bytes after the picture's end were dropped")
    elif after:
        was_grey = before.grey if before else not payload.is_raw_colour(source)
        was_deep = (before.bits if before else source.bit_depth) > 8 and was_grey
        if was_grey != after.grey:
            effect = "it became grey"
        else:
            effect = "its pixels are unchanged" if after.lossless and not was_deep else "some detail was lost"
        yield Loss("image", f"re-encoded from {before.codec if before else 'raw'} to {after.codec}; {effect}")


def _of_resolution(source: FingerImage, result: FingerImage) -> Iterator[Loss]:
    if not source.dpi:
        if result.dpi:
            yield Loss("x_resolution", f"no resolution was stated; {result.dpi} dpi was assumed")
    elif result.dpi not in (None, source.dpi):
        yield Loss("x_resolution", f"{source.dpi} dpi became {result.dpi}")
    for name in ("y_resolution", "x_scan_resolution", "y_scan_resolution"):
        if getattr(source, name) != source.x_resolution and source.dpi:
            yield from of_field(source, result, name)


def _of_areas(before: list[Any], after: list[Any]) -> Iterator[Loss]:
    for index, area in enumerate(before):
        if area not in after:
            name = _AREA_NAMES.get(type(area), "extended data")
            is_kept = sum(type(other) is type(area) for other in after) >= sum(
                type(other) is type(area) for other in before
            )
            yield Loss(f"areas[{index}]", f"{name} {'changed to fit the format' if is_kept else 'dropped'}")
