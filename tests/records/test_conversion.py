import io

import numpy as np
import pytest
from PIL import Image

import biorecords
from biorecords import (
    CardOptions,
    CardOrder,
    Compression,
    ConversionError,
    Kind,
    Minutiae,
    Position,
    RecordError,
    combine,
    convert,
    dumps,
    pictures,
)
from biorecords.model import codes, minutiae
from biorecords.pictures import PictureCodec

from . import examples

STALE = b"someone else's sample"


def lost(record):
    return {loss.path.rpartition(".")[2]: loss.message for loss in record.losses}


def with_points(x, y, angle=0, quality=50, **changes):
    return examples.minutiae_record(
        minutiae=Minutiae.from_arrays(x, y, angle, 1, quality), areas=[], **changes
    )


@pytest.mark.parametrize(("kind", "format"), [p for p in examples.KINDS_AND_FORMATS if "card" not in p[1]])
def test_bytes_past_the_end_are_written_back_but_never_passed_on(kind, format):
    data = examples.file(kind, format) + STALE
    record = biorecords.loads(data, format)
    assert (record.trailing, dumps(record)) == (STALE, data)
    converted = convert(record, format)
    assert "trailing" in lost(converted)
    for passed_on in (*biorecords.split(record), converted, combine([record], format)):
        assert STALE not in dumps(passed_on)


def test_bytes_past_the_end_of_a_wrapped_record_are_not_passed_on():
    group = convert(examples.face_record(), "icao-dg2")
    group.templates[0].content.trailing = STALE
    record = biorecords.loads(dumps(group))
    assert STALE in dumps(record)
    assert STALE not in dumps(biorecords.split(record)[0]) + dumps(convert(record, "icao-dg2"))


def test_the_source_is_left_as_it_was():
    for kind, format in examples.KINDS_AND_FORMATS:
        source = examples.source(kind, format)
        convert(source, format)
        assert source == examples.source(kind, format)


def test_an_older_edition_reports_what_it_has_no_place_for():
    converted = convert(examples.minutiae_record(), "ansi378:2004")
    assert set(lost(converted)) >= {
        "capture_time",
        "certifications",
        "device_vendor",
        "qualities",
        "areas[2]",
    }
    assert lost(converted)["minutiae"] == "angles were rounded to steps of 2 degrees"
    sample = converted.only()
    assert (sample.position, sample.quality, sample.product_owner) == (Position.LEFT_INDEX, 77, 0x0103)
    assert sample.cores == [(100, 120, (46,))]


def test_ridge_counts_are_stored_plus_one_in_2011_only():
    assert bytes([1, 2, 6, 3, 4, 1]) in examples.file(Kind.MINUTIAE, "iso19794-2:2011")
    assert bytes([1, 2, 5, 3, 4, 0]) in examples.file(Kind.MINUTIAE, "iso19794-2:2005")


def test_neighbour_ridge_counts_become_free_ones_in_2011():
    counts = [minutiae.RidgeCount(1, 2, 3), *[minutiae.RidgeCount(1, None, None)] * 3]
    area = minutiae.RidgeCounts(codes.RidgeCountMethod.FOUR_NEIGHBOURS, counts)
    old = convert(examples.minutiae_record(areas=[area]), "iso19794-2:2005")
    assert old.only().areas == [area]
    assert convert(old, "iso19794-2:2011").only().areas == [minutiae.RidgeCounts(counts=counts[:1])]


def test_minutia_qualities_change_scale():
    old = convert(with_points([1, 2, 3], [1, 2, 3], quality=[-1, 0, 80]), "iso19794-2:2005")
    assert old.only().minutiae.rows["quality"].tolist() == [0, 1, 80]
    assert convert(old, "iso19794-2:2011").only().minutiae.rows["quality"].tolist() == [254, 1, 80]


def test_an_unknown_finger_quality_is_reported_when_it_must_be_written_as_0():
    assert "unknown" in lost(convert(examples.minutiae_record(qualities=[]), "iso19794-2:2005"))["qualities"]
    assert "qualities" not in lost(convert(examples.minutiae_record(qualities=[]), "ansi378:2009"))


def test_views_of_different_resolutions_share_one_in_2005():
    fine = with_points([200], [100], x_resolution_ppcm=394, y_resolution_ppcm=394)
    first, second = combine([fine, with_points([200], [100])], "iso19794-2:2005").representations
    assert (first.minutiae[0][:2], second.minutiae[0][:2]) == ((100, 50), (200, 100))
    assert (first.dpi, first.view, second.view) == (500, 0, 1)


def test_only_the_best_255_minutiae_are_kept():
    converted = convert(with_points(range(300), range(300), quality=[10] * 45 + [90] * 255), "ansi378:2004")
    assert converted.only().minutiae.x.tolist() == list(range(45, 300))


@pytest.mark.parametrize(
    ("format", "expected"),
    [("compact-card", "64c850"), ("normal-card", "43e807d040")],
    ids=["compact", "normal"],
)
def test_card_units(format, expected):
    card = convert(with_points([197], [394], 90, height=400), format)
    assert dumps(card).hex() == expected
    back = convert(card, "iso19794-2:2005").only()
    assert (back.minutiae[0][:3], back.dpi) == ((197, 394, 90), 500)


def test_a_compact_card_angle_wraps_to_0():
    assert dumps(convert(with_points([0], [0], 359), "compact-card")) == b"\0\0\x40"


def test_a_finger_far_from_the_origin_is_moved_onto_the_card():
    card = convert(with_points([5, 600, 700, 994], [10, 20, 30, 40], width=1000), "compact-card")
    assert np.diff(card.only().minutiae.x).tolist() == [50, 150]
    assert {"1 of 4 dropped", "the origin was moved, to bring them into the card's range"} <= {
        loss.message for loss in card.losses
    }


def test_a_card_loses_the_worst_minutiae_and_then_the_furthest():
    source = with_points([100, 110, 120, 290, 105], [100] * 5, quality=[50, 50, 50, 50, 10])
    card = convert(source, "normal-card", card=CardOptions(max_minutiae=3))
    assert convert(card, "iso19794-2:2011").only().minutiae.x.tolist() == [100, 110, 120]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("none", [0, 1, 2, 3]),
        ("x_y", [3, 1, 0, 2]),
        ("y_x", [2, 3, 0, 1]),
        ("angle", [1, 3, 2, 0]),
        ("polar", [0, 3, 1, 2]),
    ],
)
@pytest.mark.parametrize("descending", [False, True])
def test_card_orders(order, expected, descending):
    angles = [270, 0, 180, 90]
    options = CardOptions(order=CardOrder(order), descending=descending)
    card = convert(with_points([100, 50, 250, 50], [100, 200, 10, 60], angles), "compact-card", card=options)
    found = [angles.index(angle) for angle in card.only().minutiae.angle_degrees]
    assert found == (expected[::-1] if descending and order != "none" else expected)


@pytest.mark.parametrize(
    "format", ["iso19794-4:2005", "ansi381:2004", "iso39794-4", "wsq", "icao-dg3", "ansi-nist-itl"]
)
def test_a_picture_that_the_target_can_hold_is_not_compressed_again(format):
    source = examples.wsq_record()
    assert convert(source, format).representations[0].image == source.only().image


def test_the_same_codec_has_another_number_in_another_edition():
    assert examples.file(Kind.FINGER_IMAGE, "iso19794-4:2005")[29] == 5
    assert (
        biorecords.loads(examples.file(Kind.FINGER_IMAGE, "iso19794-4:2005")).only().compression
        == Compression.PNG
    )


@pytest.mark.parametrize(
    ("source", "format", "mode"),
    [
        (examples.face_record(image=examples.picture(colour=True)), "iso19794-5:2005", "RGB"),
        (examples.finger_record(image=examples.picture(PictureCodec.JPEG)), "iso39794-4", "L"),
        (
            examples.finger_record(image=examples.stripes().tobytes(), compression=Compression.RAW),
            "iso39794-4",
            "L",
        ),
        (examples.iris_record(image=examples.picture(), compression=Compression.PNG), "iso19794-6:2005", "L"),
    ],
)
def test_a_picture_that_it_cannot_hold_keeps_its_pixels(source, format, mode):
    converted = convert(source, format)
    before, after = (pictures.decode(record.only().picture(), mode) for record in (source, converted))
    assert np.array_equal(before, after)
    assert lost(converted)["image"].endswith("its pixels are unchanged")


def test_bare_wsq_keeps_the_resolution_and_reports_lossy_coding():
    source = biorecords.finger_image_record(examples.picture(width=96, height=96), dpi=1000)
    converted = convert(source, "wsq")
    assert pictures.probe(dumps(converted)).dpi == 1000
    assert lost(converted)["image"] == "re-encoded from png to wsq; some detail was lost"


@pytest.mark.parametrize(
    ("compression", "depth", "image", "expected"),
    [
        (Compression.RAW_PACKED, 4, b"\x0f\x5a", [[0, 255], [85, 170]]),
        (Compression.RAW_PACKED, 1, b"\x80\x40", [[255, 0], [0, 255]]),
        (Compression.RAW, 12, b"\0\0\x0f\xff\x08\0\0\x10", [[0, 255], [128, 1]]),
        (Compression.RAW, 8, b"\xff\xd8\xff\0", [[255, 216], [255, 0]]),
    ],
)
def test_raw_pixels_of_any_depth_give_a_picture(compression, depth, image, expected):
    sample = examples.finger_record(
        image=image, compression=compression, bit_depth=depth, width=2, height=2
    ).only()
    assert pictures.decode(sample.picture(), "L").tolist() == expected


def test_fingers_in_different_codecs_share_a_lossless_one_in_2005():
    converted = combine([examples.finger_record(), examples.wsq_record()], "iso19794-4:2005")
    assert [sample.compression for sample in converted.representations] == [Compression.PNG] * 2
    assert converted.representations[0].image == examples.picture()


def test_face_codes_keep_their_meaning_in_incits_385():
    data = examples.file(Kind.FACE, "ansi385:2004")
    assert list(data[20:26]) == [2, 3, 6, 0, 0b100, 1]
    back = convert(biorecords.loads(data, "ansi385:2004"), "iso19794-5:2011").only()
    assert (back.eye_colour, back.hair_colour) == (codes.EyeColour.GREEN, codes.HairColour.RED)


def test_a_wrong_size_is_corrected_from_the_picture():
    converted = convert(examples.face_record(width=0, height=999), "iso19794-5:2005")
    assert (converted.only().width, lost(converted)["height"]) == (24, "999 became 32")


def test_other_kinds_are_left_out_and_reported():
    mixed = combine([examples.face_record(), examples.minutiae_record()], "cbeff-xml")
    assert lost(convert(mixed, "iso19794-5:2011"))["contents"] == "minutiae data was left out"
    assert convert(mixed, "piv-cbeff", inner="ansi385:2004").content.format == "ansi385:2004"
    with pytest.raises(ConversionError, match="`inner` to ansi378:2004 or ansi385:2004"):
        convert(mixed, "piv-cbeff")


FINGER_AT_1000 = examples.finger_record(x_resolution=1000, y_resolution=1000)


@pytest.mark.parametrize(
    ("records", "format", "options", "cause"),
    [
        ([examples.face_record()], "iso19794-2:2011", {}, "holds minutiae data; found face data"),
        ([], "icao-dg2", {}, "found no sample"),
        ([examples.minutiae_record()] * 2, "compact-card", {}, "one sample, not 2"),
        ([examples.minutiae_record()] * 17, "iso19794-2:2011", {}, "at most 16 views"),
        ([with_points([], [])], "iso19794-2:2011", {}, "without minutiae"),
        ([with_points([], [])], "compact-card", {}, "without minutiae"),
        ([examples.finger_record(), FINGER_AT_1000], "iso19794-4:2005", {}, "one resolution"),
        ([examples.face_record()], "icao-dg2", {"inner": "iso19794-5:2011"}, "choose from"),
        ([examples.face_record()], "iso19794-5:2005", {"inner": "iso39794-5"}, "not a wrapper"),
        ([examples.minutiae_record()], "ansi378:2004", {"card": CardOptions(5)}, "card forms only"),
        ([examples.iris_record(polar=True)], "iso19794-6:2011", {}, "polar"),
    ],
)
def test_an_impossible_conversion_names_its_cause(records, format, options, cause):
    with pytest.raises(ConversionError, match=cause):
        combine(records, format, **options)


def test_a_minutiae_record_is_built_in_a_few_lines():
    found = Minutiae.from_arrays([10, 20.4], [30, 40], [90, -90], [1, 2], [60, 70])
    sample = biorecords.minutiae_record(
        found, 300, 400, 1000, position=3, quality=80, format="ansi378:2004"
    ).only()
    assert list(sample.minutiae) == [(10, 30, 90, 1, 60), (20, 40, 270, 2, 70)]
    assert (sample.width, sample.height, sample.dpi, sample.position, sample.quality) == (
        300,
        400,
        1000,
        3,
        80,
    )


@pytest.mark.parametrize("codec", [PictureCodec.BMP, PictureCodec.TIFF, PictureCodec.PNM, PictureCodec.PNG])
def test_a_finger_record_takes_any_picture_and_holds_it_grey(codec):
    picture = pictures.encode(np.dstack([examples.stripes()] * 3), codec)
    sample = biorecords.finger_image_record(picture).only()
    assert pictures.probe(sample.image).grey
    assert np.array_equal(pictures.decode(sample.picture(), "L"), examples.stripes())


def test_a_face_record_is_upright_and_has_its_eyes():
    exif, output = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(examples.stripes(64, 48, colour=True)).save(output, "JPEG", exif=exif)
    sample = biorecords.face_record(output.getvalue(), left_eye=(30, 60), right_eye=(10, 60)).only()
    assert (sample.width, sample.height, sample.compression) == (48, 64, Compression.JPEG)
    assert [point[:3] for point in sample.landmarks] == [(0xC1, 30, 60), (0xC2, 10, 60)]


@pytest.mark.parametrize(
    "mistake", [{"dpi": 0}, {"dpi": 70_000}, {"position": 11}, {"quality": 101}, {"picture": b"?"}]
)
def test_a_builder_refuses_impossible_values(mistake):
    with pytest.raises(RecordError):
        biorecords.finger_image_record(**{"picture": examples.picture()} | mistake)
