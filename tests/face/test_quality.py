import io

import numpy as np
import pytest
from PIL import ImageEnhance, ImageFilter, ImageOps


@pytest.fixture
def judge(engine, jpeg):
    return lambda image: engine.quality(engine.extract(jpeg(image)))


def shaded(image):
    light = np.interp(np.arange(image.width), [0.4 * image.width, 0.6 * image.width], [0.3, 1])
    return (np.asarray(image) * light[:, None]).astype(np.uint8)


def test_a_good_picture_needs_no_advice(judge, head):
    quality = judge(head)
    assert (quality.usable, quality.advice) == (True, ())
    assert quality.score >= 70


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda head: head.resize((90, 90)), "Come closer"),
        (lambda head: head.filter(ImageFilter.GaussianBlur(2.5)), "Hold still"),
        (lambda head: ImageEnhance.Brightness(head).enhance(0.22), "better light"),
        (lambda head: ImageEnhance.Brightness(head).enhance(1.5), "glare"),
        (shaded, "towards the light"),
        (lambda head: head.rotate(-30), "upright"),
        (lambda head: ImageOps.expand(head, (500, 0, 0, 0)), "Move to your right"),
        (lambda head: ImageOps.expand(head, (0, 0, 0, 600)), "Move down"),
    ],
)
def test_each_fault_gets_its_own_advice(judge, head, spoil, advice):
    assert advice in " ".join(judge(spoil(head)).advice)


def test_enrolment_refuses_only_what_would_match_badly(judge, head):
    assert judge(head.resize((90, 90))).usable
    assert judge(ImageOps.expand(head.rotate(-30), (500, 0, 0, 0))).usable


@pytest.mark.parametrize("jpeg_quality", [95, 60])
def test_a_smeared_face_is_refused_even_under_jpeg_blocks(engine, head, jpeg_quality):
    head.filter(ImageFilter.GaussianBlur(5.5)).save(data := io.BytesIO(), "JPEG", quality=jpeg_quality)
    smeared = engine.quality(engine.extract(data.getvalue()))
    assert (smeared.usable, smeared.score) == (False, 0)
    assert smeared.advice[0].startswith("Hold still")
