"""Ridge counts, cores and deltas, and zone quality, in each edition's dialect."""

from dataclasses import dataclass

import numpy as np
from construct import Int8ub, Int16ub

from biorecords.binary.layout import Bits, Field, Layout
from biorecords.binary.reader import Reader
from biorecords.binary.rules import ZERO, Codes
from biorecords.binary.writer import Writer
from biorecords.errors import RecordError
from biorecords.formats.edition2011 import COUNT
from biorecords.model.codes import RidgeCountMethod
from biorecords.model.minutiae import (
    ISO_SCALE,
    CoresAndDeltas,
    FingerMinutiae,
    MinutiaScale,
    RidgeCount,
    RidgeCounts,
    SingularPoint,
    ZoneQuality,
)

RIDGE_COUNTS, CORES_AND_DELTAS, ZONE_QUALITY = 1, 2, 3
MAX_SINGULAR_POINTS = 15

_METHOD = Layout("method" / Field(Int8ub, Codes(RidgeCountMethod, range(3))))
_POINT_COUNT = Layout(Bits(Int8ub, reserved=(1, ZERO), angled=1, spare=(2, ZERO), count=4))
_POINT = Layout(Bits(Int16ub, reserved=(1, ZERO), angled=1, x=14), Bits(Int16ub, spare=(2, ZERO), y=14))
_ZONES_2005 = Layout("cell_width" / Int8ub, "cell_height" / Int8ub, "bits_per_cell" / Int8ub)
_ZONES_2011 = Layout("vendor" / Int16ub, "algorithm" / Int16ub, *_ZONES_2005.fields)

TypedArea = RidgeCounts | CoresAndDeltas | ZoneQuality


def cell_count(sample: FingerMinutiae, cell_width: int, cell_height: int) -> int:
    return -(-sample.width // cell_width) * -(-sample.height // cell_height)


@dataclass(frozen=True)
class Dialect:
    """ISO flags angles on each core or delta, ANSI on all of them at once. Only ISO has zone quality."""

    scale: MinutiaScale
    zones: Layout | None = None
    ridges_plus_one: bool = False

    @property
    def is_iso(self) -> bool:
        return self.zones is not None

    def decode(self, sample: FingerMinutiae, type: int, reader: Reader) -> TypedArea | None:
        if type == RIDGE_COUNTS:
            return self._read_ridge_counts(reader)
        if type == CORES_AND_DELTAS:
            return CoresAndDeltas(self._read_points(reader, 1), self._read_points(reader, 3))
        if type == ZONE_QUALITY and self.zones:
            return _read_zones(reader, self.zones, sample)
        return None

    def encode(self, area: TypedArea, writer: Writer) -> tuple[int, bytes]:
        if isinstance(area, RidgeCounts):
            return RIDGE_COUNTS, self._write_ridge_counts(area, writer)
        if isinstance(area, CoresAndDeltas):
            cores, deltas = (
                self._write_points(area.cores, 1, writer),
                self._write_points(area.deltas, 3, writer),
            )
            return CORES_AND_DELTAS, cores + deltas
        if not self.zones:
            raise RecordError("areas: INCITS 378 has no zone quality", path="areas")
        return ZONE_QUALITY, _write_zones(area, self.zones, writer)

    @property
    def _empty_sector(self) -> tuple[int, int]:
        return (255, 255) if self.ridges_plus_one else (0, 0)

    def _read_ridge_counts(self, reader: Reader) -> RidgeCounts:
        area = RidgeCounts(**reader.read(_METHOD))
        empty = None if area.method == RidgeCountMethod.FREE else self._empty_sector
        triples = reader.take("counts", -(-(reader.end - reader.offset) // 3) * 3)
        for start, end, ridges in zip(triples[::3], triples[1::3], triples[2::3], strict=True):
            if (end, ridges) == empty:
                area.counts.append(RidgeCount(start, None, None))
            else:
                area.counts.append(RidgeCount(start, end, ridges - self.ridges_plus_one))
        return area

    def _write_ridge_counts(self, area: RidgeCounts, writer: Writer) -> bytes:
        numbers: list[int] = []
        for start, end, ridges in area.counts:
            if end is None or ridges is None:
                numbers += (start, *self._empty_sector)
            else:
                numbers += (start, end, ridges + self.ridges_plus_one)
        if not all(0 <= number <= 255 for number in numbers):
            raise RecordError("counts: ridge counts and their indices must fit in a byte", path="counts")
        return writer.pack(_METHOD, area) + bytes(numbers)

    def _read_points(self, reader: Reader, angle_count: int) -> list[SingularPoint]:
        header, points = reader.read(_POINT_COUNT), []
        for _ in range(header["count"]):
            point = reader.read(_POINT)
            steps = reader.take("angles", angle_count * (point if self.is_iso else header)["angled"])
            angles = tuple(step * 360 / self.scale.angle_steps for step in steps)
            points.append(SingularPoint(point["x"], point["y"], angles))
        return points

    def _write_points(self, points: list[SingularPoint], angle_count: int, writer: Writer) -> bytes:
        counts = {len(point.angles_degrees) for point in points}
        if not counts <= {0, angle_count} or (len(counts) > 1 and not self.is_iso):
            raise RecordError(
                "angles_degrees: a core has one angle or none, a delta three or none, and in INCITS 378 "
                "all cores, and all deltas, are alike",
                path="angles_degrees",
            )
        all_angled = not self.is_iso and angle_count in counts
        parts = [writer.pack(_POINT_COUNT, None, angled=all_angled, count=len(points))]
        for point in points:
            parts.append(writer.pack(_POINT, point, angled=self.is_iso and bool(point.angles_degrees)))
            parts += (writer.pack(COUNT, None, count=self._steps(angle)) for angle in point.angles_degrees)
        return b"".join(parts)

    def _steps(self, degrees: float) -> int:
        steps = int(
            degrees * self.scale.angle_steps / 360 + 0.5 if degrees >= 0 else self._steps(degrees % 360)
        )
        # A full turn or more can only be an invalid angle that was read, and is written back as it was.
        return steps if degrees >= 360 else steps % self.scale.angle_steps


def _read_zones(reader: Reader, layout: Layout, sample: FingerMinutiae) -> ZoneQuality:
    area = ZoneQuality(**reader.read(layout), cells=b"")
    bits = area.bits_per_cell
    if not (area.cell_width and area.cell_height and 1 <= bits <= 8):
        raise reader.error("cells", "the cells have no size")
    count = cell_count(sample, area.cell_width, area.cell_height)
    packed = np.frombuffer(reader.take("cells", -(-count * bits // 8)), np.uint8)
    cell_bits = np.unpackbits(packed, count=count * bits).reshape(count, bits)
    area.cells = (np.packbits(cell_bits, axis=1) >> 8 - bits).tobytes()
    return area


def _write_zones(area: ZoneQuality, layout: Layout, writer: Writer) -> bytes:
    if not 1 <= area.bits_per_cell <= 8 or max(area.cells, default=0) >> area.bits_per_cell:
        raise RecordError("cells: every value must fit in bits_per_cell, which is 1..8", path="cells")
    cell_bits = np.unpackbits(np.frombuffer(area.cells, np.uint8)[:, None], axis=1)[:, -area.bits_per_cell :]
    return writer.pack(layout, area) + np.packbits(cell_bits).tobytes()


DIALECTS = {
    "iso19794-2:2005": Dialect(MinutiaScale(256, 0), _ZONES_2005),
    "iso19794-2:2011": Dialect(ISO_SCALE, _ZONES_2011, ridges_plus_one=True),
    "ansi378:2004": Dialect(MinutiaScale(180, 0)),
    "ansi378:2009": Dialect(MinutiaScale(180, 254)),
}
