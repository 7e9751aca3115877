"""The INCITS 378 block of a type-9 record, and the finger codes that all types share."""

import re

import numpy as np

from biorecords.errors import UnsupportedFormatError
from biorecords.formats import ITL_MODELS, cbeff
from biorecords.formats.finger_codes import FINGERS, GROUPS, SLAPS, best_quality, impressions
from biorecords.formats.itl import text
from biorecords.formats.minutiae_areas import DIALECTS
from biorecords.model.base import QUALITY_NOT_REPORTED, Quality, ppcm_from_dpi
from biorecords.model.codes import Impression, Kind, Position, ResolutionUnit, RidgeCountMethod
from biorecords.model.images import FingerImage
from biorecords.model.minutiae import (
    NO_QUALITY,
    CoresAndDeltas,
    FingerMinutiae,
    Minutiae,
    RidgeCount,
    RidgeCounts,
    SingularPoint,
)
from biorecords.model.wrappers import ItlRecord

_IMPRESSION, _FORMAT = 3, 4
_PRODUCT, _DEVICE, _WIDTH, _HEIGHT, _UNIT, _X_SCALE, _Y_SCALE, _VIEW, _POSITION, _QUALITY = range(126, 136)
_COUNT, _MINUTIAE, _RIDGE_COUNTS, _CORES, _DELTAS = range(136, 141)
_DEGREES_PER_STEP = 2
_CERTIFIED = 8
_SCALE = DIALECTS[ITL_MODELS[Kind.MINUTIAE]].scale
_POSITIONS = {code: Position(code) for code in (*FINGERS, *SLAPS, *GROUPS)}
_PLAIN_THUMBS = {11: Position.RIGHT_THUMB, 12: Position.LEFT_THUMB}
_IMPRESSIONS = impressions(range(9), range(20, 30))


def position(code: int) -> Position:
    return (_POSITIONS | _PLAIN_THUMBS).get(code, Position.UNKNOWN)


def position_code(sample: FingerMinutiae | FingerImage) -> int:
    return int(sample.position) if sample.position in _POSITIONS else 0


def impression(record: ItlRecord) -> Impression:
    code = text.first(record, _IMPRESSION, 0)
    return Impression(code) if code <= 0xFF else Impression.UNKNOWN


def impression_code(sample: FingerMinutiae | FingerImage) -> int:
    return int(_IMPRESSIONS.nearest(sample.impression))


def read(record: ItlRecord) -> FingerMinutiae:
    if not record[_COUNT] and not record[_MINUTIAE]:
        raise UnsupportedFormatError("a type-9 record without the INCITS 378 fields is not decoded")
    _, x, y, steps, kind, quality = np.array(text.numbers(record, _MINUTIAE, 6), int).reshape(-1, 6).T
    quality = np.where((quality < 1) | (quality > 100), NO_QUALITY, quality)
    device = (text.table(record, _DEVICE) or [[b""]])[0]
    sample = FingerMinutiae(
        minutiae=Minutiae.from_arrays(x, y, steps * _DEGREES_PER_STEP, kind, quality, scale=_SCALE),
        width=text.first(record, _WIDTH),
        height=text.first(record, _HEIGHT),
        x_resolution_ppcm=_ppcm(record, _X_SCALE),
        y_resolution_ppcm=_ppcm(record, _Y_SCALE),
        position=position(text.first(record, _POSITION, 0)),
        impression=impression(record),
        device_compliance=_CERTIFIED if device[0] == b"APPF" else 0,
        device_type=text.as_number(device[-1]) or 0,
    )
    if block := re.match(rb"(100|0?\d?\d)\x1f([0-9A-Fa-f]{1,4})\x1f(\d{1,5})\b", record[_QUALITY]):
        sample.qualities.append(Quality(int(block[1]), int(block[2], 16), text.as_number(block[3]) or 0))
    # The first subfield names the method. An index past the list fills an empty sector.
    triples = text.numbers(record, _RIDGE_COUNTS, 3)[1:]
    if counts := [RidgeCount(*row) for row in triples if 0 < row[1] <= len(x) and row[0] <= len(x)]:
        sample.areas.append(RidgeCounts(RidgeCountMethod.FREE, counts))
    # The angle is a required item, so writers that have none put 0.
    cores = [
        SingularPoint(x, y, (steps * _DEGREES_PER_STEP,)) for x, y, steps in text.numbers(record, _CORES, 3)
    ]
    if not any(core.angles_degrees[0] for core in cores):
        cores = [core._replace(angles_degrees=()) for core in cores]
    deltas = [SingularPoint(x, y) for x, y in text.numbers(record, _DELTAS, 2)]
    if cores or deltas:
        sample.areas.append(CoresAndDeltas(cores, deltas))
    return sample


def _ppcm(record: ItlRecord, number: int) -> int:
    unit, scale = text.first(record, _UNIT, 0), text.first(record, number, 0)
    return (
        scale if unit == ResolutionUnit.PER_CM else ppcm_from_dpi(scale) * (unit == ResolutionUnit.PER_INCH)
    )


def fields(sample: FingerMinutiae) -> dict[int, object]:
    quality, found = best_quality(sample.qualities, QUALITY_NOT_REPORTED), sample.minutiae
    columns = (found.x, found.y, found.rescaled(_SCALE).rows["angle"], found.kind, found.quality.clip(0))
    areas = [area for area in sample.areas if isinstance(area, RidgeCounts)]
    counts = [count for area in areas for count in area.counts if count.end]
    return {
        _IMPRESSION: impression_code(sample),
        _FORMAT: "U",
        _PRODUCT: text.joined([(*cbeff.FORMAT_IDS["ansi378:2004"], "unspecified")]),
        _DEVICE: text.joined(
            [("APPF" if sample.device_compliance == _CERTIFIED else "NONE", sample.device_type)]
        ),
        _WIDTH: sample.width,
        _HEIGHT: sample.height,
        _UNIT: int(ResolutionUnit.PER_CM),
        _X_SCALE: sample.x_resolution_ppcm,
        _Y_SCALE: sample.y_resolution_ppcm,
        _VIEW: sample.view,
        _POSITION: position_code(sample),
        _QUALITY: text.joined([(quality.score, f"{quality.vendor:04X}", quality.algorithm)]),
        _COUNT: len(found),
        _MINUTIAE: text.joined(zip(range(1, len(found) + 1), *columns, strict=True)),
        _RIDGE_COUNTS: text.joined([(0, 0, 0), *counts] if counts else []),
        _CORES: text.joined((x, y, round(sum(angles) / _DEGREES_PER_STEP)) for x, y, angles in sample.cores),
        _DELTAS: text.joined((x, y, 0) for x, y, _ in sample.deltas),
    }
