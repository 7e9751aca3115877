"""What must hold for any bytes at all, and the seeds that each parser family starts from."""

import json
import tracemalloc
import zlib
from contextlib import suppress

import biorecords
from biorecords import FORMATS, RecordError, Severity

from ..records import examples

FAMILIES = {
    "minutiae": ("minutiae", "cards"),
    "images": ("finger_image", "face_image", "iris_image", "wsq"),
    "ber": ("iso39794", "data_group", "piv"),
    "xml": ("cbeff_xml",),
    "itl": ("itl",),
}
# Reading may take memory in proportion to the bytes that are there, never to a length that they declare.
BASE_BYTES, BYTES_PER_BYTE = 1 << 20, 500
# Decoding a picture is bounded by the picture limits, and is not the parsers' work.
MOST_PIXELS = 100_000


def formats_of(family):
    return [format.id for format in FORMATS.values() if format.module in FAMILIES[family]]


def seeds(family):
    for kind, format in examples.KINDS_AND_FORMATS:
        if format in formats_of(family):
            yield examples.file(kind, format)
            if not FORMATS[format].single:
                yield biorecords.dumps(biorecords.combine([examples.source(kind, format)] * 2, format))


def check(data, family):
    """The detected format, and one that is named. A checksum picks, so that a failure can be replayed."""
    choice, formats = zlib.crc32(data), formats_of(family)
    biorecords.detect(data)
    if not _check_as(data, None, choice) or choice % 4 == 0:
        _check_as(data, formats[choice // 4 % len(formats)], choice)


def _check_as(data, format, choice):
    record, findings = biorecords.examine(data, format)
    json.dumps([finding.as_json() for finding in findings])
    assert all(0 <= finding.offset <= 2 * len(data) for finding in findings)
    if choice % 3 == 1:  # Each start of tracemalloc leaks some kilobytes.
        assert _loaded_in_bounds(data, format) == record
    if record is None:
        assert any(finding.severity is Severity.ERROR for finding in findings)
        return False
    assert biorecords.dumps(record) == data
    described = biorecords.describe(record)
    json.dumps(described, allow_nan=False)
    for part in biorecords.split(record)[:2]:
        with suppress(RecordError):
            biorecords.dumps(part)
    sizes = (sample.get("picture", {}) for sample in described["representations"])
    if choice % 3 == 0 and sum(size.get("width", 0) * size.get("height", 0) for size in sizes) <= MOST_PIXELS:
        _use(record, choice // 64)
    return True


def _loaded_in_bounds(data, format):
    tracemalloc.start()
    try:
        with suppress(RecordError):
            return biorecords.loads(data, format)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak <= BASE_BYTES + BYTES_PER_BYTE * len(data)


def _use(record, choice):
    kinds = {sample.kind for sample in record.representations}
    targets = [format.id for format in FORMATS.values() if format.kinds & kinds and format.id != "wsq"]
    with suppress(RecordError):
        if targets:
            biorecords.convert(record, targets[choice // 32 % len(targets)])
        if choice % 32 == 0:
            biorecords.render(record)
