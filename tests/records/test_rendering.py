import numpy as np
import pytest

import biorecords
from biorecords import Kind, Minutiae, pictures

from . import examples


def drawn(record, *arguments):
    return pictures.decode(biorecords.render(record, *arguments), "RGB").astype(int)


def one_ending(x, y, angle, **changes):
    return examples.minutiae_record(minutiae=Minutiae.from_arrays([x], [y], angle, 1), areas=[], **changes)


@pytest.mark.parametrize(("kind", "format"), examples.KINDS_AND_FORMATS)
def test_every_format_can_be_drawn(kind, format):
    assert drawn(biorecords.loads(examples.file(kind, format), format)).std() > 0


def test_an_angle_of_90_degrees_points_up():
    pixels = drawn(one_ending(100, 200, 90))
    rows, columns = np.nonzero(pixels[..., 1] < 255)
    assert pixels.shape == (320, 300, 3)
    assert (rows.min(), round(columns.mean())) == (184, 100)


def test_minutiae_go_on_the_picture_of_the_same_finger():
    minutiae = one_ending(5, 5, 0, width=24, height=32, position=biorecords.Position.RIGHT_INDEX)
    together = biorecords.combine([minutiae, examples.finger_record()], "ansi-nist-itl")
    assert np.array_equal(drawn(together)[20:, :, 0], examples.stripes()[20:] // 2 + 128)
    assert np.array_equal(drawn(minutiae, 0, examples.picture()), drawn(together))


def test_landmarks_are_drawn_where_they_lie():
    marked = drawn(examples.face_record(landmarks=[biorecords.Landmark(0xC1, 8, 20)]))
    rows, columns = np.nonzero((marked != drawn(examples.face_record(landmarks=[]))).any(axis=2))
    assert (rows.mean(), columns.mean()) == pytest.approx((20, 8), abs=1)


def test_a_declared_size_does_not_decide_the_canvas():
    assert drawn(one_ending(5, 5, 0, width=65535, height=65535)).shape == (1600, 1600, 3)


@pytest.mark.parametrize("index", [-1, 1])
def test_a_missing_sample_is_refused(index):
    with pytest.raises(biorecords.RecordError, match="1 readable sample"):
        biorecords.render(biorecords.loads(examples.file(Kind.FACE, "icao-dg2")), index)
