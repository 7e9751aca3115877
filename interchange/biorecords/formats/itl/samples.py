"""Logical records of types 4, 9, 10 and 14 as samples, and back."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from construct import Bytes, Int8ub, Int16ub

from biorecords import checks, payload
from biorecords.binary.layout import Layout
from biorecords.errors import RecordError, UnsupportedFormatError
from biorecords.findings import READABLE, Report, Severity
from biorecords.formats import ITL_MODELS
from biorecords.formats.finger_codes import FINGERS
from biorecords.formats.itl import minutiae, text
from biorecords.formats.minutiae import AMENDMENT_VERSION
from biorecords.model.base import USUAL_DPI, CaptureTime, Content, PlainRecord, Unreadable
from biorecords.model.codes import ColourSpace, Compression, Impression, Kind, LandmarkKind, ResolutionUnit
from biorecords.model.images import FaceImage, FaceRecord, FingerImage, FingerImageRecord, Landmark
from biorecords.model.minutiae import FingerMinutiae, MinutiaeRecord
from biorecords.model.wrappers import ItlRecord

AGENCY = "UNKNOWN"

_IDC, _KIND, _AGENCY, _DATE, _WIDTH, _HEIGHT, _UNIT, _X_SCALE, _Y_SCALE, _CODEC = range(2, 12)
_DEPTH = _COLOUR_SPACE = 12
_POSITION = _PROFILE = 13
_FEATURE_POINTS, _IMAGE = 29, 999
_TRANSMITTED_PPMM = 12
_MM_PER_INCH = 25.4
# In the order of their numbers in a type-4 record.
_CODECS = {
    b"NONE": Compression.RAW,
    b"WSQ20": Compression.WSQ,
    b"JPEGB": Compression.JPEG,
    b"JPEGL": None,
    b"JP2": Compression.JPEG2000_LOSSY,
    b"JP2L": Compression.JPEG2000_LOSSLESS,
    b"PNG": Compression.PNG,
}
_COLOUR_SPACES = {b"GRAY": ColourSpace.GREY8, b"RGB": ColourSpace.RGB24, b"SRGB": ColourSpace.RGB24}
_TYPE_4 = Layout(
    "idc" / Int8ub,
    "impression" / Int8ub,
    "positions" / Bytes(6),
    "native_resolution" / Int8ub,
    "width" / Int16ub,
    "height" / Int16ub,
    "compression" / Int8ub,
)


def contents(records: list[ItlRecord]) -> Iterator[tuple[int, Content]]:
    """Each record after the text ones, with its index."""
    for index, content in _decoded(records):
        if isinstance(content, RecordError):
            yield index, Unreadable(records[index].image or records[index][_IMAGE], str(content))
        else:
            yield index, content


def check(records: list[ItlRecord], report: Report) -> None:
    for index, content in _decoded(records):
        if isinstance(content, RecordError):
            severity = Severity.INFO if isinstance(content, UnsupportedFormatError) else Severity.ERROR
            report.add(severity, f"records[{index}]", READABLE, content)
        else:
            checks.check(content, report.within(f"records[{index}]"))


def _decoded(records: list[ItlRecord]) -> Iterator[tuple[int, PlainRecord[Any] | RecordError]]:
    readers: dict[int, Callable[[ItlRecord], PlainRecord[Any]]] = {
        4: lambda record: _fingers(_type_4(record, records[0])),
        9: lambda record: _minutiae(minutiae.read(record)),
        10: lambda record: FaceRecord(format=ITL_MODELS[Kind.FACE], representations=[_type_10(record)]),
        14: lambda record: _fingers(_type_14(record)),
    }
    for index, record in enumerate(records):
        if record.type in readers:
            try:
                yield index, readers[record.type](record)
            except RecordError as error:
                yield index, error
        elif record.type > 2:
            yield index, UnsupportedFormatError(f"a type-{record.type} record is not decoded")


def _fingers(sample: FingerImage) -> FingerImageRecord:
    return FingerImageRecord(format=ITL_MODELS[Kind.FINGER_IMAGE], representations=[sample])


def _minutiae(sample: FingerMinutiae) -> MinutiaeRecord:
    quirks = {"version": AMENDMENT_VERSION} if sample.position not in FINGERS else {}
    return MinutiaeRecord(format=ITL_MODELS[Kind.MINUTIAE], representations=[sample], quirks=quirks)


def _codec(name: bytes) -> Compression:
    codec = _CODECS.get(b"WSQ20" if name == b"WSQ" else name)
    if codec is None:
        raise UnsupportedFormatError("the picture is lossless JPEG, or its codec is unknown")
    return codec


def _type_4(record: ItlRecord, head: ItlRecord) -> FingerImage:
    values = _TYPE_4.parse(record.header)
    sample = FingerImage(
        image=record.image,
        compression=_codec(dict(enumerate(_CODECS)).get(values["compression"], b"")),
        width=values["width"],
        height=values["height"],
        impression=Impression(values["impression"]),
        position=minutiae.position(values["positions"][0]),
    )
    ppmm = re.fullmatch(rb"\d\d\.\d{1,4}", head[_TRANSMITTED_PPMM])
    sample.set_resolution((ppmm and round(float(ppmm[0]) * _MM_PER_INCH)) or USUAL_DPI)
    return sample


def _picture_fields(record: ItlRecord) -> dict[str, Any]:
    date = re.fullmatch(rb"(\d{4})(\d\d)(\d\d)", record[_DATE])
    return {
        "image": record[_IMAGE],
        "compression": _codec(record[_CODEC].strip().upper()),
        "width": text.first(record, _WIDTH),
        "height": text.first(record, _HEIGHT),
        "capture_time": CaptureTime(*map(int, date.groups() if date else ())).valid_part(),
    }


def _type_14(record: ItlRecord) -> FingerImage:
    sample = FingerImage(
        **_picture_fields(record),
        impression=minutiae.impression(record),
        position=minutiae.position(text.first(record, _POSITION, 0)),
        bit_depth=min(text.first(record, _DEPTH, 8), 0xFF),
    )
    sample.set_resolution(0)
    if (unit := text.first(record, _UNIT, 0)) in (ResolutionUnit.PER_INCH, ResolutionUnit.PER_CM):
        sample.set_resolution(text.first(record, _X_SCALE), ResolutionUnit(unit))
        sample.y_resolution = sample.y_scan_resolution = text.first(record, _Y_SCALE)
    return sample


def _type_10(record: ItlRecord) -> FaceImage:
    if record[_KIND].strip().upper() != b"FACE":
        raise UnsupportedFormatError("a type-10 record shows a scar, mark or tattoo, not a face")
    colour_space = _COLOUR_SPACES.get(record[_COLOUR_SPACE], ColourSpace.UNSPECIFIED)
    sample = FaceImage(**_picture_fields(record), colour_space=colour_space)
    if sample.compression == Compression.WSQ or (sample.compression == Compression.RAW and not colour_space):
        raise UnsupportedFormatError("a face in WSQ, or in raw pixels other than grey or RGB, is not decoded")
    if sample.compression == Compression.RAW:
        # No face format has raw pixels.
        sample.bit_depth = 8 if colour_space == ColourSpace.GREY8 else 24
        sample.image, sample.compression = payload.as_file(sample), Compression.PNG
    for row in text.table(record, _FEATURE_POINTS):
        if point := re.fullmatch(rb"1 (1[0-5]|0?\d)\.(1[0-5]|0?\d) (\d{1,4}) (\d{1,4})", b" ".join(row)):
            group, number, x, y = map(int, point.groups())
            sample.landmarks.append(Landmark(group * 16 + number, x, y))
    return sample


def tagged(type: int, values: Mapping[int, object]) -> ItlRecord:
    record = ItlRecord(type)
    for number, value in values.items():
        if value != b"":
            record[number] = value if isinstance(value, bytes) else str(value).encode()
    return record


def as_logical(sample: FingerMinutiae | FingerImage | FaceImage, idc: int, today: str) -> ItlRecord:
    """An image's date is required, so it is `today` where none is known."""
    if isinstance(sample, FingerMinutiae):
        return tagged(9, {_IDC: f"{idc:02}", **minutiae.fields(sample)})
    is_packed = sample.compression == Compression.RAW_PACKED
    compression = Compression.PNG if is_packed else sample.compression
    values: dict[int, object] = {
        _IDC: f"{idc:02}",
        _AGENCY: AGENCY,
        _DATE: "{:04}{:02}{:02}".format(*sample.capture_time) if sample.capture_time.day else today,
        _WIDTH: sample.width,
        _HEIGHT: sample.height,
        _CODEC: next(name for name, codec in _CODECS.items() if codec == compression),
        _IMAGE: payload.as_file(sample) if is_packed else sample.image,
    }
    if isinstance(sample, FingerImage):
        values |= {
            _UNIT: int(sample.resolution_unit),
            _X_SCALE: sample.x_resolution,
            _Y_SCALE: sample.y_resolution,
        }
        values |= {_DEPTH: 8 if is_packed else sample.bit_depth, _POSITION: minutiae.position_code(sample)}
        return tagged(14, values | {_KIND: minutiae.impression_code(sample)})
    info = payload.header(sample.image)
    points = [point for point in sample.landmarks if point.kind == LandmarkKind.MPEG4]
    values |= {_KIND: "FACE", _UNIT: 0, _X_SCALE: 1, _Y_SCALE: 1, _PROFILE: 0}
    values[_COLOUR_SPACE] = "GRAY" if info and info.grey else "SRGB"
    values[_FEATURE_POINTS] = text.joined((1, f"{p.code // 16}.{p.code % 16}", p.x, p.y) for p in points)
    return tagged(10, values)
