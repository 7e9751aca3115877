"""Iris image records: ISO/IEC 19794-6:2005 and :2011."""

from functools import partial
from itertools import groupby
from typing import Any

from construct import Bytes, Int8ub, Int16ub, Int32ub

from biorecords.binary.layout import Bits, Field, Layout
from biorecords.binary.reader import Reader
from biorecords.binary.rules import FLAG, FROM_ONE, NOT_ZERO, ZERO, Codes, Fixed, Scaled, Within
from biorecords.binary.writer import Parts, Writer, size
from biorecords.findings import Severity
from biorecords.formats import edition2011
from biorecords.formats.finger_codes import OneQuality
from biorecords.model.codes import (
    Compression,
    EarlierCompression,
    Eye,
    IrisImageType,
    IrisTechnology,
    Orientation,
    ScanType,
)
from biorecords.model.images import IrisImage, IrisRecord

COMPRESSIONS_2005 = Codes(
    Compression,
    renumbered={
        2: Compression.RAW,
        4: Compression.RAW_RGB,
        6: Compression.JPEG,
        8: Compression.JPEG_RGB,
        10: Compression.JPEG_LS,
        12: Compression.JPEG_LS_RGB,
        14: Compression.JPEG2000,
        16: Compression.JPEG2000_RGB,
    },
    otherwise=None,
)
COMPRESSIONS_2011 = Codes(
    Compression,
    renumbered={2: Compression.RAW, 10: Compression.JPEG2000, 14: Compression.PNG},
    otherwise=None,
)

_UNDEFINED_ANGLE = 0xFFFF


def _angle(full_scale_degrees: int) -> Scaled:
    step = full_scale_degrees / 0x10000
    return Scaled(
        lambda steps: None if steps == _UNDEFINED_ANGLE else steps * step,
        lambda degrees: _UNDEFINED_ANGLE if degrees is None else min(round(degrees / step) % 0x10000, 0xFFFE),
    )


_EYE = "eye" / Field(Int8ub, Codes(Eye, range(3)))
_ROLL = (
    "roll_degrees" / Field(Int16ub, _angle(360)),
    "roll_uncertainty_degrees" / Field(Int16ub, _angle(180)),
)
_ORIENTATION = (2, Codes(Orientation, range(3)))

_HEADER_2005 = Layout(
    *edition2011.signature(b"IIR", b"010"),
    "length" / Int32ub,
    "device_type" / Int16ub,
    "eye_count" / Field(Int8ub, Within(1, 2)),
    "header_length" / Field(Int16ub, Fixed(45)),
    Bits(
        Int16ub,
        reserved=(6, Fixed(severity=Severity.WARNING)),
        boundaries_extracted=(1, FLAG),
        occlusions_filled_with_ones=(1, FLAG),
        occlusions_processed=(1, FLAG),
        scan_type=(3, Codes(ScanType, range(5), severity=Severity.WARNING)),
        vertical_orientation=_ORIENTATION,
        horizontal_orientation=_ORIENTATION,
    ),
    "greatest_diameter" / Int16ub,
    "compression" / Field(Int16ub, COMPRESSIONS_2005),
    "width" / Int16ub,
    "height" / Int16ub,
    "bit_depth" / Int8ub,
    Bits(Int8ub, spare=(7, ZERO), polar=(1, FLAG)),
    "device_unique_id" / Bytes(16),
)
_EYE_2005 = Layout(_EYE, "count" / Int16ub)
_PICTURE_2005 = Layout(
    "view" / Field(Int16ub, FROM_ONE),
    "qualities" / Field(Int8ub, OneQuality(has_unknown=False)),
    *_ROLL,
    "image_length" / Int32ub,
)
_BODY_2011 = Layout(
    "view" / Field(Int16ub, FROM_ONE),
    _EYE,
    "image_type" / Field(Int8ub, Codes(IrisImageType, [1, 2, 3, 7], otherwise=1)),
    "compression" / Field(Int8ub, COMPRESSIONS_2011),
    Bits(
        Int8ub,
        earlier_compression=(2, Codes(EarlierCompression, range(3))),
        reserved=(2, ZERO),
        vertical_orientation=_ORIENTATION,
        horizontal_orientation=_ORIENTATION,
    ),
    "width" / Field(Int16ub, NOT_ZERO),
    "height" / Field(Int16ub, NOT_ZERO),
    "bit_depth" / Field(Int8ub, Within(range(8, 256))),
    "range" / Int16ub,
    *_ROLL,
    *(
        f"{bound}_{what}" / Int16ub
        for what in ("centre_x", "centre_y", "diameter")
        for bound in ("least", "greatest")
    ),
    "image_length" / Int32ub,
)
SHARED_IN_2005 = [leaf.name for leaf in _HEADER_2005.leaves if leaf.name in IrisImage.__dataclass_fields__]


def read(reader: Reader, format: str) -> IrisRecord:
    record = IrisRecord(format=format)
    if format == "iso19794-6:2011":
        header = _PART_2011.read(reader, record)
        reader.settle(record.quirks, "eye_count", header["eye_count"], _eyes_present(record))
        return record
    shared = reader.read(_HEADER_2005, record.quirks)
    length, samples, eyes = shared.pop("length"), record.representations, []
    for _ in range(shared.pop("eye_count")):
        eye = reader.read(_EYE_2005)
        read_picture = partial(_read_picture, _PICTURE_2005, values=shared | {"eye": eye["eye"]})
        samples += reader.samples(eye["count"], read_picture, first=len(samples))
        eyes.append((eye["eye"], eye["count"]))
    if not samples:
        raise reader.error("eye_count", "the record holds no image")
    if eyes != _eye_runs(record):
        record.quirks["eyes"] = eyes
    record.trailing = reader.finish(record.quirks, length)
    return record


def write(record: IrisRecord, writer: Writer) -> Parts:
    if record.format == "iso19794-6:2011":
        return _PART_2011.write(record, writer, eye_count=_eyes_present(record))
    samples, parts = record.representations, []
    eyes = writer.quirks(record).get("eyes", [])
    if [eye for eye, count in eyes for _ in range(count)] != [sample.eye for sample in samples]:
        eyes = _eye_runs(record)
    pictures = iter(samples)
    for eye, count in eyes:
        parts.append(writer.pack(_EYE_2005, None, eye=eye, count=count))
        for _ in range(count):
            parts += _write_picture(_PICTURE_2005, next(pictures), writer)
    length = _HEADER_2005.size + size(parts)
    return [writer.pack_shared(_HEADER_2005, samples, record, length=length, eye_count=len(eyes)), *parts]


def _eye_runs(record: IrisRecord) -> list[tuple[Eye, int]]:
    return [(eye, len(list(run))) for eye, run in groupby(sample.eye for sample in record.representations)]


def _eyes_present(record: IrisRecord) -> int:
    return len({sample.eye for sample in record.representations} & {Eye.LEFT, Eye.RIGHT})


def _read_picture(layout: Layout, reader: Reader, values: dict[str, Any], *_ends: int) -> IrisImage:
    own = reader.read(layout, values.get("quirks"))
    return IrisImage(image=reader.take("image", own.pop("image_length")), **own, **values)


def _write_picture(layout: Layout, sample: IrisImage, writer: Writer) -> Parts:
    return [writer.pack(layout, sample, image_length=len(sample.image)), sample.image]


_PART_2011 = edition2011.Part(
    edition2011.general_header(
        b"IIR", b"020", "eye_count" / Field(Int8ub, Within(range(3))), certifiable=False
    ),
    edition2011.representation_start(Codes(IrisTechnology, range(2))),
    partial(_read_picture, _BODY_2011),
    partial(_write_picture, _BODY_2011),
)
