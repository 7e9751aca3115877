import cv2
import numpy as np
import pytest

from biokeep.engine.finger import synthetic, to_record


def dry(pixels):
    thin = cv2.dilate(pixels, np.ones((3, 3), np.uint8))
    gaps = synthetic.smooth_noise(np.random.default_rng(0), pixels.shape, 5) > -0.5
    return np.where(gaps, 250, thin).astype(np.uint8)


def smudged(pixels):
    thick = cv2.erode(pixels, np.ones((3, 3), np.uint8))
    blots = synthetic.smooth_noise(np.random.default_rng(0), pixels.shape, 14) > -0.2
    return cv2.GaussianBlur(np.where(blots, 50, thick).astype(np.uint8), (0, 0), 1)


def test_a_clear_print_needs_no_advice(engine, template):
    for quality in (engine.quality(template(n)) for n in range(20)):
        assert (quality.usable, quality.advice) == (True, ())
        assert 60 <= quality.score <= 100


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [(dry, "too dry"), (smudged, "smudged"), (lambda pixels: pixels[140:260, 100:220].copy(), "too small")],
)
def test_a_poor_print_scores_low_and_says_why(engine, of_pixels, spoil, reason):
    poor = of_pixels(spoil(synthetic.impression(1)))
    quality = engine.quality(poor)
    assert quality.score < 60
    assert any(reason in advice for advice in quality.advice)
    assert engine.quality(engine.loads(engine.dumps(poor))) == quality


def test_a_handful_of_minutiae_cannot_be_enrolled(engine, template, of_minutiae):
    few = to_record(template(1)).only().minutiae[:6]
    quality = engine.quality(of_minutiae(few.x, few.y, few.angle_degrees))
    assert not quality.usable
    assert "too small" in quality.advice[0]
