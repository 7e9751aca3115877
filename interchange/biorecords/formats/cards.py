"""The card forms of ISO/IEC 19794-2: a bare list of minutiae, measured in 0.1 mm or 0.01 mm."""

import numpy as np

from biorecords.binary.reader import Reader
from biorecords.binary.writer import Parts, Writer
from biorecords.errors import RecordError
from biorecords.formats import COMPACT_CARD, NORMAL_CARD
from biorecords.formats.minutiae import FIVE_BYTE_SCALE, MAX_MINUTIAE, read_rows
from biorecords.model.minutiae import MAX_COORDINATE, FingerMinutiae, Minutiae, MinutiaeRecord, MinutiaScale

PPCM = {COMPACT_CARD: 100, NORMAL_CARD: 1000}
MAX_CARD_COORDINATE = {COMPACT_CARD: 255, NORMAL_CARD: MAX_COORDINATE}
SCALES = {COMPACT_CARD: MinutiaScale(64, None), NORMAL_CARD: FIVE_BYTE_SCALE}

_COMPACT_ROW = np.dtype([("x", "u1"), ("y", "u1"), ("kind_and_angle", "u1")])


def read(reader: Reader, format: str) -> MinutiaeRecord:
    """The model's pixel is the card's unit, and the picture's size is taken to be the minutiae's extent."""
    row_size = _COMPACT_ROW.itemsize if format == COMPACT_CARD else FIVE_BYTE_SCALE.row.itemsize
    count, spare = divmod(reader.end - reader.start, row_size)
    if spare or not count:
        raise reader.error(
            "minutiae", f"expected a multiple of {row_size} bytes, found {reader.end - reader.start}"
        )
    if count > MAX_MINUTIAE:
        raise reader.error("minutiae", f"expected at most {MAX_MINUTIAE}, found {count}")
    view = reader.at("representations[0]")
    if format == COMPACT_CARD:
        rows = np.frombuffer(view.take("minutiae", count * row_size), _COMPACT_ROW)
        kind, steps = np.divmod(rows["kind_and_angle"], 64)
        minutiae = Minutiae.from_arrays(rows["x"], rows["y"], steps * (360 / 64), kind, scale=SCALES[format])
    else:
        minutiae = read_rows(view, count, SCALES[format])
    sample = FingerMinutiae(
        minutiae=minutiae,
        width=int(minutiae.x.max()) + 1,
        height=int(minutiae.y.max()) + 1,
        x_resolution_ppcm=PPCM[format],
        y_resolution_ppcm=PPCM[format],
    )
    return MinutiaeRecord(format=format, representations=[sample])


def write(record: MinutiaeRecord, writer: Writer) -> Parts:
    sample = record.only()
    minutiae = sample.minutiae.rescaled(SCALES[record.format])
    furthest = max(minutiae.x.max(initial=0), minutiae.y.max(initial=0))
    in_card_units = sample.x_resolution_ppcm == sample.y_resolution_ppcm == PPCM[record.format]
    if not in_card_units or furthest > MAX_CARD_COORDINATE[record.format]:
        raise RecordError(
            "minutiae: they are not in the card's units and range; use convert", path="minutiae"
        )
    if record.format == NORMAL_CARD:
        return [minutiae.rows.tobytes()]
    rows = np.empty(len(minutiae), _COMPACT_ROW)
    rows["x"], rows["y"] = minutiae.x, minutiae.y
    rows["kind_and_angle"] = minutiae.kind * 64 + minutiae.rows["angle"]
    return [rows.tobytes()]
