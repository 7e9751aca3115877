"""Finger and palm image records: ISO/IEC 19794-4:2005 and :2011, INCITS 381-2004."""

from collections import Counter
from functools import partial
from typing import Any

from construct import BytesInteger, Int8ub, Int16ub, Int32ub

from biorecords.binary.layout import Bits, Field, Layout
from biorecords.binary.reader import Reader
from biorecords.binary.rules import FROM_ONE, NOT_ZERO, PRODUCT_OWNER, ZERO, Codes, Within
from biorecords.binary.writer import Parts, Writer, size
from biorecords.findings import Severity
from biorecords.formats import areas, edition2011, finger_codes, finger_image_areas
from biorecords.formats.finger_codes import (
    DEVICE_ID,
    FINGERS,
    PALMS,
    SLAPS,
    OneQuality,
    impressions,
    positions,
)
from biorecords.model.base import Quirks
from biorecords.model.codes import Compression, ResolutionUnit
from biorecords.model.images import FingerImage, FingerImageRecord

_LEVELS = (10, 20, 30, 31, 40, 41)
OLD_COMPRESSIONS = Codes(
    Compression, range(4), renumbered={4: Compression.JPEG2000, 5: Compression.PNG}, otherwise=None
)
COMPRESSIONS_2011 = Codes(Compression, range(7), otherwise=None)

_SAMPLING = (
    "resolution_unit" / Field(Int8ub, Codes(ResolutionUnit, [1, 2], otherwise=None)),
    *(
        f"{axis}_{which}" / Field(Int16ub, NOT_ZERO)
        for which in ("scan_resolution", "resolution")
        for axis in "xy"
    ),
    "bit_depth" / Field(Int8ub, Within(range(1, 17))),
)


def _old_header(*product: Any, compliance: Within, levels: Within) -> Layout:
    return Layout(
        *edition2011.signature(b"FIR", b"010"),
        "length" / BytesInteger(6),
        *product,
        Bits(Int16ub, device_compliance=(4, compliance), device_type=(12, DEVICE_ID)),
        "acquisition_level" / Field(Int16ub, levels),
        "count" / Field(Int8ub, Within(range(1, 256))),
        *_SAMPLING,
        "compression" / Field(Int8ub, OLD_COMPRESSIONS),
        "reserved" / Field(Int16ub, ZERO),
    )


def _old_block(quality: OneQuality) -> Layout:
    allowed = impressions(
        range(4), [7, 8], renumbered=finger_codes.OLD_CONTACTLESS, severity=Severity.WARNING
    )
    return Layout(
        "length" / Int32ub,
        "position" / Field(Int8ub, positions(FINGERS, SLAPS, PALMS)),
        "view_count" / Int8ub,
        "view" / Field(Int8ub, FROM_ONE),
        "qualities" / Field(Int8ub, quality),
        "impression" / Field(Int8ub, allowed),
        "width" / Int16ub,
        "height" / Int16ub,
        "reserved" / Field(Int8ub, ZERO),
    )


_OLD_HEADERS = {
    "iso19794-4:2005": _old_header(
        compliance=Within(0, otherwise=0, severity=Severity.WARNING),
        levels=Within(*_LEVELS, 35),
    ),
    "ansi381:2004": _old_header(
        "product_owner" / Field(Int16ub, PRODUCT_OWNER),
        "product_type" / Int16ub,
        compliance=Within(range(16)),
        levels=Within(*_LEVELS, severity=Severity.WARNING),
    ),
}
_OLD_BLOCKS = {
    "iso19794-4:2005": _old_block(OneQuality(has_unknown=False)),
    "ansi381:2004": _old_block(OneQuality(has_unknown=True)),
}
_BODY_2011 = Layout(
    "position" / Field(Int8ub, finger_image_areas.POSITIONS),
    "view" / Int8ub,
    *_SAMPLING,
    "compression" / Field(Int8ub, COMPRESSIONS_2011),
    "impression" / Field(Int8ub, impressions(range(16), [24, 28, 29])),
    "width" / Int16ub,
    "height" / Int16ub,
    "image_length" / Int32ub,
)

ACQUISITION_LEVELS = {id: layout.rule("acquisition_level") for id, layout in _OLD_HEADERS.items()}
POSITIONS = {
    id: layout.rule("position") for id, layout in (_OLD_BLOCKS | {"iso19794-4:2011": _BODY_2011}).items()
}


def read(reader: Reader, format: str) -> FingerImageRecord:
    record = FingerImageRecord(format=format)
    if format == "iso19794-4:2011":
        header = _PART_2011.read(reader, record)
        reader.settle(record.quirks, "position_count", header["position_count"], len(_views(record)))
    else:
        _read_blocks(reader, record)
    return record


def write(record: FingerImageRecord, writer: Writer) -> Parts:
    views = _views(record)
    if record.format == "iso19794-4:2011":
        return _PART_2011.write(record, writer, position_count=len(views))
    header, block = _OLD_HEADERS[record.format], _OLD_BLOCKS[record.format]
    samples, parts = record.representations, []
    for sample in samples:
        length = block.size + len(sample.image)
        parts += [writer.pack(block, sample, length=length, view_count=views[sample.position]), sample.image]
    return [
        writer.pack_shared(header, samples, record, length=header.size + size(parts), count=len(samples)),
        *parts,
    ]


def _views(record: FingerImageRecord) -> Counter[int]:
    return Counter(sample.position for sample in record.representations)


def _read_blocks(reader: Reader, record: FingerImageRecord) -> None:
    shared = reader.read(_OLD_HEADERS[record.format], record.quirks)
    length, count = shared.pop("length"), shared.pop("count")
    block, end = _OLD_BLOCKS[record.format], min(reader.start + length, reader.end)
    read_block = partial(_read_block, block, shared)
    blocks = reader.samples(count, read_block)
    # Some writers count fingers, not images.
    while block.size < int.from_bytes(reader.data[reader.offset : reader.offset + 4]) <= end - reader.offset:
        blocks += reader.samples(1, read_block, first=len(blocks))
    if not blocks:
        raise reader.error("count", "the record holds no image")
    reader.settle(record.quirks, "count", count, len(blocks))
    record.representations = [sample for sample, _, _ in blocks]
    views = _views(record)
    for sample, view_count, part in blocks:
        part.settle(sample.quirks, "view_count", view_count, views[sample.position])
    record.trailing = reader.finish(record.quirks, length)


def _read_block(block: Layout, shared: dict[str, Any], reader: Reader) -> tuple[FingerImage, int, Reader]:
    quirks: Quirks = {}
    values = reader.read(block, quirks)
    view_count = values.pop("view_count")
    image = reader.take("image", values.pop("length") - block.size)
    return FingerImage(image=image, quirks=quirks, **values, **shared), view_count, reader


def _read_body_2011(reader: Reader, values: dict[str, Any], end: int, record_end: int) -> FingerImage:
    values |= reader.read(_BODY_2011)
    sample = FingerImage(image=reader.take("image", values.pop("image_length")), **values)
    if (rest := min(end, record_end) - reader.offset) > 0:
        if reader.offset + rest > reader.end:
            raise reader.error("areas", "the record is truncated")
        sample.areas += areas.read_areas(
            reader, sample, rest, finger_image_areas.decode, finger_image_areas.encode
        )
    return sample


def _write_body_2011(sample: FingerImage, writer: Writer) -> Parts:
    extended = areas.write_areas(sample.areas, sample, writer, finger_image_areas.encode)
    return [writer.pack(_BODY_2011, sample, image_length=len(sample.image)), sample.image, extended]


_PART_2011 = edition2011.Part(
    edition2011.general_header(b"FIR", b"020", "position_count" / Int8ub, certifiable=True),
    edition2011.representation_start(finger_codes.TECHNOLOGIES),
    _read_body_2011,
    _write_body_2011,
)
