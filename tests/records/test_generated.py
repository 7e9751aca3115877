"""Properties of generated records."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import biorecords
from biorecords import FORMATS, CaptureTime, Kind, Minutiae, Position, Quality, Severity
from biorecords.model import codes, images, minutiae
from biorecords.pictures import PictureCodec

from . import examples

WORD, SCORE = st.integers(0, 0xFFFF), st.integers(0, 100)
PLACE, ANGLE = st.integers(0, 299), st.integers(0, 255).map(lambda step: step * 360 / 256)
TIMES = st.builds(
    lambda moment, parts: CaptureTime(*[*moment.timetuple()[:6], 7][:parts]),
    st.datetimes(),
    st.integers(0, 7),
)
COMMON = {
    "capture_time": TIMES,
    "device_vendor": WORD,
    "device_type": WORD,
    "qualities": st.lists(st.builds(Quality, SCORE | st.just(255), WORD, WORD), max_size=3),
}
FINGER = COMMON | {
    "position": st.sampled_from([p for p in Position if not 20 <= p <= 36]),
    "impression": st.sampled_from([codes.Impression(code) for code in (*range(10), 24, 28, 29)]),
    "technology": st.sampled_from(codes.FingerTechnology),
    "certifications": st.lists(
        st.builds(biorecords.Certification, st.integers(1, 999), st.integers(1, 3)), max_size=2
    ),
}


def singular_points(angles):
    directions = st.just(()) | st.tuples(*[ANGLE] * angles)
    return st.lists(st.builds(minutiae.SingularPoint, PLACE, PLACE, directions), max_size=3)


def flags(enumeration, bits):
    return st.integers(0, (1 << bits) - 1).map(lambda value: enumeration(value and value | 1))


ROWS = st.lists(
    st.tuples(PLACE, PLACE, ANGLE, st.integers(0, 2), st.integers(-1, 100)), min_size=2, max_size=20
)
LANDMARKS = st.tuples(st.integers(0, 255), *[st.integers(0, 23)] * 2).map(lambda p: biorecords.Landmark(*p))
INDEX = st.integers(1, 2)
MINUTIAE_AREAS = (
    st.builds(
        minutiae.RidgeCounts, counts=st.lists(st.builds(minutiae.RidgeCount, INDEX, INDEX, SCORE), min_size=1)
    )
    | st.builds(minutiae.CoresAndDeltas, singular_points(1), singular_points(3))
    | st.builds(biorecords.OpaqueArea, st.just(0x0A0B), st.binary(max_size=9))
)
FINGER_PICTURES = [
    {"image": examples.stripes().tobytes(), "compression": codes.Compression.RAW},
    {"image": examples.picture(PictureCodec.JPEG), "compression": codes.Compression.JPEG},
    {"image": examples.picture(PictureCodec.JPEG2000), "compression": codes.Compression.JPEG2000_LOSSLESS},
    {},
]
SINGLES = {
    Kind.MINUTIAE: st.builds(
        examples.minutiae_record,
        minutiae=ROWS.map(lambda rows: Minutiae.from_arrays(*np.array(rows).T)),
        x_resolution_ppcm=st.sampled_from([197, 394]),
        areas=st.lists(MINUTIAE_AREAS, max_size=2),
        **FINGER,
    ),
    Kind.FINGER_IMAGE: st.builds(
        lambda picture, **fields: examples.finger_record(**picture, **fields),
        st.sampled_from(FINGER_PICTURES),
        areas=st.lists(
            st.builds(images.Comment, st.text(st.characters(codec="latin-1"), max_size=9)), max_size=2
        ),
        **FINGER,
    ),
    Kind.FACE: st.builds(
        examples.face_record,
        gender=st.sampled_from(list(codes.Gender)[:4]),
        eye_colour=st.sampled_from(list(codes.EyeColour)[:9]),
        hair_colour=st.sampled_from(list(codes.HairColour)[:9]),
        properties=flags(codes.FaceProperty, 12),
        expression=flags(codes.Expression, 7),
        pitch_degrees=st.none() | st.integers(-89, 90).map(lambda half: 2 * half),
        landmarks=st.lists(LANDMARKS, max_size=3),
        **COMMON,
    ),
    Kind.IRIS: st.builds(
        examples.iris_record,
        eye=st.sampled_from([codes.Eye.LEFT, codes.Eye.RIGHT]),
        horizontal_orientation=st.sampled_from(codes.Orientation),
        roll_degrees=st.none() | ANGLE,
        **COMMON,
    ),
}


@pytest.mark.parametrize("kind", Kind)
@given(data=st.data())
def test_what_is_written_is_what_is_read(kind, data):
    record = data.draw(SINGLES[kind])
    written = biorecords.dumps(record)
    assert biorecords.detect(written) == record.format
    assert biorecords.loads(written).representations == record.representations


@pytest.mark.parametrize("kind", Kind)
@given(data=st.data())
def test_any_samples_convert_cleanly_to_any_format_of_their_kind(kind, data):
    records = data.draw(st.lists(SINGLES[kind], min_size=1, max_size=3))
    for format in FORMATS.values():
        if kind in format.kinds and format.id != "wsq":
            sources = records[:1] if format.single else records
            converted = biorecords.combine(sources, format.id)
            written = biorecords.dumps(converted)
            assert len(converted.representations) == len(sources)
            assert [
                str(f) for f in biorecords.validate(written, format.id) if f.severity is not Severity.INFO
            ] == []
            assert format.single or format.id == "ansi385:2004" or biorecords.detect(written) == format.id


@pytest.mark.parametrize("kind", Kind)
@given(data=st.data())
def test_conversion_to_the_same_format_loses_nothing(kind, data):
    record = data.draw(SINGLES[kind])
    converted = biorecords.convert(record, record.format)
    assert (converted.representations, converted.losses) == (record.representations, [])


@given(SINGLES[Kind.MINUTIAE])
def test_ansi_minutiae_survive_a_trip_through_iso(record):
    ansi = biorecords.convert(record, "ansi378:2009")
    back = biorecords.convert(biorecords.convert(ansi, "iso19794-2:2011"), "ansi378:2009")
    assert back.only().minutiae == ansi.only().minutiae
