"""Every depth map here is synthetic."""

import io
import itertools

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from biokeep.engine import SampleError
from biokeep.engine.face import depth
from biokeep.engine.face.photo import Photo
from support.client import ok, problem
from support.samples import photo

EYES_MM = 63
SIDE = 256
PICTURE = Photo(np.zeros((2 * SIDE, 2 * SIDE, 3), np.uint8))
# The astronaut's.
LANDMARKS = np.array([204 + 101j, 247 + 104j, 224 + 127j, 202 + 140j, 245 + 143j])


def head(nose_mm):
    def height(x, y):
        skull = 90 * np.sqrt(np.maximum(1 - (x / 78) ** 2 - ((y + 15) / 115) ** 2, 0))
        return skull + nose_mm * np.exp(-((x / 15) ** 2) - (y / np.where(y < 0, 30, 12)) ** 2)

    return height


SHEETS = {
    "flat": lambda x, y: 0 * x,
    "rolled": lambda x, y: np.sqrt(np.maximum(70**2 - x**2, 0)),
    "hollow": lambda x, y: x**2 / 200,
    "folded": lambda x, y: -0.7 * np.abs(x),
    "ridged": lambda x, y: 25 * np.exp(-((x / 18) ** 2)),
    "conical": lambda x, y: np.sqrt(np.maximum((0.4 * (y + 200)) ** 2 - x**2, 0)),
}


def depth_map(surface, turn=0, tilt=(0, 0), noise_mm=1.0, distance_mm=600, side=2 * SIDE, seed=0):
    rng = np.random.default_rng(seed)
    pixels = (np.arange(side) + 1j * np.arange(side)[:, None] + 0.5 + 0.5j) * 2 * SIDE / side
    place = (pixels - LANDMARKS[2]) * EYES_MM / abs(LANDMARKS[1] - LANDMARKS[0])
    turned = place * np.exp(1j * np.radians(turn))
    millimetres = (
        distance_mm - surface(turned.real, turned.imag) + tilt[0] * place.real + tilt[1] * place.imag
    )
    # Structured light errs alike in neighbouring pixels, and leaves holes.
    noise = gaussian_filter(rng.normal(size=place.shape), 1)
    millimetres = np.where(abs(place) < 130, millimetres + noise * noise_mm / noise.std(), 2500)
    return png(np.where(rng.random(place.shape) < 0.05, 0, millimetres).round().astype(np.uint16))


def png(values):
    buffer = io.BytesIO()
    Image.fromarray(values).save(buffer, "PNG", compress_level=0)
    return buffer.getvalue()


def rise(data):
    return depth.rise_mm(data, PICTURE, LANDMARKS)


CONDITIONS = list(itertools.product([(0, 0), (0.5, 0), (-0.3, 0.3)], [0.5, 1.5], [450, 900]))


@pytest.mark.parametrize("nose_mm", [10, 18, 28])
def test_a_head_has_relief(nose_mm):
    for seed, condition in enumerate(CONDITIONS):
        assert rise(depth_map(head(nose_mm), 0, *condition, seed=seed)) > depth.LEAST_RISE_MM, condition


@pytest.mark.parametrize("sheet", SHEETS)
def test_no_sheet_has(sheet):
    for seed, condition in enumerate(CONDITIONS):
        assert rise(depth_map(SHEETS[sheet], 31 * seed, *condition, seed=seed)) < depth.LEAST_RISE_MM, (
            condition
        )


@pytest.mark.parametrize("noise_mm", [2, 3, 4, 6, 10, 30])
def test_noise_is_no_nose(noise_mm):
    for seed in range(12):
        with pytest.raises(SampleError):
            depth.require_relief(
                depth_map(SHEETS["rolled"], noise_mm=noise_mm, seed=seed), PICTURE, LANDMARKS
            )


def test_a_map_may_be_smaller_than_its_picture():
    assert rise(depth_map(head(20), side=SIDE)) == pytest.approx(rise(depth_map(head(20))), abs=2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "intact"),
        (lambda: depth_map(head(20))[:9000], "intact"),
        (lambda: png(np.zeros((SIDE, SIDE), np.uint8)), "16-bit"),
        (lambda: png(np.zeros((SIDE, SIDE), np.uint16)), "no readings"),
        (lambda: png(np.ones((240, 320), np.uint16)), "320x240"),
        (lambda: png(np.ones((2001, 2001), np.uint16)), "4,000,000"),
        (lambda: depth_map(head(20), distance_mm=3000), "in mm"),
        (lambda: depth_map(head(20), side=100), "between the eyes"),
    ],
)
def test_a_map_that_proves_nothing_is_refused(make, cause):
    with pytest.raises(SampleError, match=cause) as refusal:
        rise(make())
    assert refusal.value.code == "bad_depth"


def test_a_sheet_is_refused_wherever_a_face_is_sent(sqlite_api):
    api, face, real, sheet = sqlite_api, photo("collins"), depth_map(head(20)), depth_map(SHEETS["rolled"])
    assert problem(api.enrol("ada", face=face, depth=sheet)) == (422, "flat_presentation")
    ok(api.enrol("ada", face=face, depth=real))
    assert ok(api.verify("ada", face=face, depth=real))["match"]
    assert problem(api.identify(face=[face, face], depth=[real, sheet])) == (422, "flat_presentation")
    assert problem(api.verify("ada", face=[face, face], depth=real)) == (422, "invalid_request")
    assert problem(api.verify("ada", face=face, depth=b"")) == (422, "bad_depth")
    ok(api.post("/v1/doors", json={"name": "front", "gallery": "g", "rules": [{"group": "*"}]}))
    denial = ok(api.form("/v1/doors/front/decide", face=face, depth=sheet))
    assert (denial["granted"], denial["reason"]) == (False, "not_live")
    assert ok(api.form("/v1/doors/front/decide", face=face + b"\0", depth=real))["granted"]
