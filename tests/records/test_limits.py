import io

import numpy as np
import pytest
from PIL import Image

import biorecords
from biorecords import Compression, RecordError, Severity, payload, pictures
from biorecords.pictures import PictureCodec

from . import examples


@pytest.fixture(scope="module")
def blank():
    """A PNG of 26 megapixels, in 3 KB."""
    Image.new("1", (5100, 5100)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize("format", ["iso19794-5:2005", "icao-dg2"])
def test_a_conversion_that_would_take_minutes_is_refused_before_any_decoding(blank, format, monkeypatch):
    record = biorecords.face_record(blank)
    monkeypatch.delattr(pictures, "decode")
    with pytest.raises(RecordError, match="convert fewer samples at once"):
        biorecords.combine([record] * 8, format)
    assert len(biorecords.combine([record] * 8, "cbeff-xml").representations) == 8


def test_no_picture_is_written_that_could_not_be_read_back(blank):
    with pytest.raises(RecordError, match="the limit for WSQ"):
        biorecords.finger_image_record(blank, format="wsq")
    face = biorecords.convert(biorecords.face_record(blank), "iso19794-5:2005")
    assert face.only().compression == Compression.JPEG
    assert any("some detail was lost" in loss.message for loss in face.losses)


def test_a_truncated_wsq_file_is_not_valid_and_is_not_converted():
    noise = np.random.default_rng(1).integers(0, 256, (96, 128), np.uint8)
    cut = pictures.encode(noise, PictureCodec.WSQ)[:-100]
    assert [finding.severity for finding in biorecords.validate(cut)] == [Severity.ERROR]
    with pytest.raises(RecordError, match="a whole WSQ picture"):
        biorecords.convert(biorecords.loads(cut), "iso19794-4:2011")


def test_xml_with_endless_attributes_is_refused():
    attributes = b" ".join(b'a%d=""' % number for number in range(100_001))
    with pytest.raises(RecordError, match="100,000 attributes"):
        biorecords.loads(b"<BIR %s/>" % attributes)


@pytest.mark.parametrize("depth", [1, 3, 7, 10, 12, 15, 16])
@pytest.mark.parametrize("rows", [1, 9], ids=["unbroken", "rows filled up"])
def test_packed_pixels_of_any_depth_are_read(depth, rows):
    values = np.random.default_rng(depth).integers(0, 1 << depth, (9, 13))
    bits = values[..., None] >> np.arange(depth)[::-1] & 1
    image = np.packbits(bits.reshape(rows, -1), axis=1).tobytes()
    sample = examples.finger_record(
        image=image, compression=Compression.RAW_PACKED, width=13, height=9, bit_depth=depth
    ).only()
    assert np.array_equal(payload.raw_pixels(sample), np.rint(values * 255 / (2**depth - 1)))
