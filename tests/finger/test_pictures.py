import io
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from biokeep import engine as engines
from biokeep.engine import EngineUnavailableError, SampleError, finger
from biokeep.engine.finger import synthetic
from biorecords import pictures
from support.samples import photo, print_of

SURE_MATCH = 10


def test_impressions_of_one_finger_match_and_strangers_do_not(engine, template):
    scores = engine.compare_matrix([template(n, 1) for n in range(20)], [template(n) for n in range(20)])
    assert scores.diagonal().min() > SURE_MATCH
    assert 0 <= scores[~np.eye(20, dtype=bool)].min() < scores[~np.eye(20, dtype=bool)].max() < 4
    assert scores[3, 5] == pytest.approx(engine.compare(template(3, 1), template(5)))


@pytest.mark.parametrize("degrees", [20, 45, 90, 135, 180, 250, 315])
def test_a_turned_finger_matches(engine, template, of_pixels, degrees):
    turned = Image.fromarray(synthetic.impression(1, 1)).rotate(degrees, Image.BICUBIC, True, fillcolor=250)
    assert engine.compare(of_pixels(np.asarray(turned)), template(1)) > SURE_MATCH


def test_a_mirrored_finger_does_not_match(engine, template, of_pixels):
    assert engine.compare(of_pixels(synthetic.impression(1)[:, ::-1].copy()), template(1)) < 4


@pytest.mark.parametrize("dpi", [250, 300, 569, 1000])
def test_other_resolutions_match(engine, template, of_pixels, dpi):
    scaled = cv2.resize(synthetic.impression(1, 1), None, None, dpi / 500, dpi / 500, cv2.INTER_AREA)
    assert engine.compare(of_pixels(scaled, dpi), template(1)) > SURE_MATCH


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda pixels: 255 - pixels, id="light on dark"),
        pytest.param(lambda pixels: pixels // 8 + 100, id="faint"),
        pytest.param(lambda pixels: np.where(pixels > 150, 255, 0).astype(np.uint8), id="black and white"),
        pytest.param(lambda pixels: np.pad(pixels, 600, constant_values=250), id="on a wide platen"),
        pytest.param(lambda pixels: np.pad(pixels, 40), id="in a black frame"),
        pytest.param(lambda pixels: pixels[100:292, 60:252].copy(), id="from a small sensor"),
    ],
)
def test_pictures_as_sensors_give_them_match(engine, template, of_pixels, change):
    assert engine.compare(of_pixels(change(synthetic.impression(1, 1))), template(1)) > 6


def test_two_parts_of_a_finger_merge_into_a_better_template(engine, template, of_pixels):
    parts = [of_pixels(synthetic.impression(1, 2)[:250]), of_pixels(synthetic.impression(1, 3)[150:])]
    merged = engine.merge(parts)
    assert engine.compare(merged, template(1)) > max(engine.compare(part, template(1)) for part in parts)
    assert engine.compare(merged, template(2)) < 4
    assert engine.quality(merged).usable


def test_lossy_files_match(engine, template):
    pixels, jpeg = synthetic.impression(1, 1), io.BytesIO()
    Image.fromarray(pixels).convert("RGB").save(jpeg, "JPEG", quality=30, dpi=(72, 72))
    for file in jpeg.getvalue(), pictures.encode(pixels, pictures.PictureCodec.WSQ):
        assert engine.compare(engine.extract(file), template(1)) > SURE_MATCH


@pytest.mark.parametrize(
    ("pixels", "dpi", "code"),
    [
        (np.full((300, 300), 255), 500, "blank_picture"),
        (np.zeros((300, 300)), 500, "blank_picture"),
        (np.indices((256, 256))[0], 500, "blank_picture"),
        (np.random.default_rng(0).integers(0, 256, (300, 300)), 500, "not_a_fingerprint"),
        (128 + 100 * np.sin(0.7 * np.indices((300, 300))[0]), 500, "too_few_minutiae"),
        (np.zeros((40, 300)), 500, "finger_too_small"),
        (np.zeros((3000, 4000)), 500, "finger_too_large"),
        (np.zeros((300, 300)), 96, "unsupported_dpi"),
        (np.zeros((300, 300)), 1001, "unsupported_dpi"),
    ],
)
def test_a_refusal_names_its_cause(of_pixels, pixels, dpi, code):
    with pytest.raises(SampleError) as refusal:
        of_pixels(pixels.astype(np.uint8), dpi)
    assert refusal.value.code == code


@pytest.mark.parametrize("name", ["collins", "hopper"])
def test_a_face_is_not_a_fingerprint(engine, name):
    with pytest.raises(SampleError, match="may be a face"):
        engine.extract(photo(name))


def test_threads_get_the_same_templates(engine, template):
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(engine.extract, [print_of(n, 0) for n in range(8)]))
    assert [engine.dumps(each) for each in made] == [engine.dumps(template(n)) for n in range(8)]


def test_leader_templates_compare_with_the_default_ones(engine, template):
    taught = engines.load("finger-leader").extract(print_of(1, 1))
    assert engine.compare(taught, template(1)) > SURE_MATCH
    assert engine.compare(taught, template(2)) < 4


def test_leader_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(EngineUnavailableError, match=r"biokeep\[leader\]"):
        finger.create("finger-leader")


def test_the_comparison_picture_joins_the_paired_minutiae(template):
    def coloured_share_between_panels(other):
        drawn = pictures.decode(finger.comparison_png(template(1), other, print_of(1, 0)), "RGB")
        return np.mean(np.ptp(drawn[:, drawn.shape[1] // 2], axis=1) > 20)

    assert coloured_share_between_panels(template(1, 1)) > 1.5 * coloured_share_between_panels(template(2))
