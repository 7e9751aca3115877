"""Covers, lights and poor cameras, painted on photos. Every picture under one `Condition` gets the same."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from biokeep.engine import Modality, Sample
from biokeep.engine.face.geometry import Frame, as_points
from biokeep.engine.face.measures import HEAD
from biokeep.engine.face.photo import Photo

SHADOW_STEPS = 12


class Canvas:
    """`x` and `y` are in eye distances, from between the eyes. `draw` gives the condition's own numbers."""

    def __init__(self, pixels, landmarks, seed):
        self.pixels = pixels.astype(np.float32)
        rows, columns = np.indices(pixels.shape[:2])
        self.frame = Frame.fitted(as_points(HEAD[:, :2]), landmarks)
        place = self.frame.from_picture(columns + 1j * rows).astype(np.complex64)
        self.x, self.y = place.real, place.imag
        self.draw = np.random.default_rng(seed).uniform
        self.grain = np.random.default_rng([seed, int(pixels.sum())])

    def oval(self, x, y, width, height, power=2):
        return np.abs((self.x - x) / width) ** power + np.abs((self.y - y) / height) ** power < 1

    def colour(self):
        grey = np.clip(self.draw(-40, 290), 15, 240)
        return np.float32(grey + self.draw(-90, 90, 3) * self.draw() ** 2)

    def paint(self, area, colour, shade=1, opacity=1):
        cover = opacity * cv2.GaussianBlur(area.astype(np.float32), (0, 0), 0.8)[..., None]
        self.pixels += cover * (np.float32(shade)[..., None] * colour - self.pixels)

    def light(self, gain):
        self.pixels *= np.float32(gain)[..., None]

    def add_noise(self, level):
        self.pixels += level * self.grain.standard_normal(self.pixels.shape, np.float32)


def mask(c):
    top = c.draw(0.15, 0.65) + c.draw(0, 0.35) * np.abs(c.x) ** c.draw(1, 2)
    area = c.oval(0, c.draw(0.7, 1.1), c.draw(0.85, 1.15), c.draw(0.7, 1.05), c.draw(2, 3.5)) & (c.y > top)
    pleats = max(c.draw(-0.1, 0.15), 0) * np.sin(c.draw(15, 35) * (c.y - 0.15 * c.x**2))
    c.paint(area, c.colour(), 1 + pleats - max(c.draw(-0.2, 0.4), 0) * c.x**2)


def sunglasses(c):
    width, height, power, drop = c.draw(0.34, 0.5), c.draw(0.2, 0.38), c.draw(2, 5), c.draw(0, 0.1)
    lenses = c.oval(-0.52, drop, width, height, power) | c.oval(0.52, drop, width, height, power)
    c.paint(lenses, c.colour() * c.draw(0.05, 0.6), opacity=min(c.draw(0.7, 1.4), 1))
    c.paint(c.oval(0, -0.08, 1.08, c.draw(0.03, 0.09), 6), c.colour() * 0.3)


def visor(c):
    band = c.oval(0, c.draw(-0.05, 0.1), c.draw(0.85, 1.15), c.draw(0.18, 0.4), c.draw(3, 16))
    c.paint(band, c.colour() * c.draw() ** 2)


def patch(c):
    place = c.draw(-0.6, 0.6), c.draw(-0.1, 1.1)
    c.paint(c.oval(*place, c.draw(0.4, 0.75), c.draw(0.4, 0.9), c.draw(2, 6)), c.colour())


def cap(c):
    brim = c.draw(-0.45, -0.12) + c.draw(-0.1, 0.15) * c.x**2
    c.light(1 - c.draw(0, 0.8) * np.clip(1 - (c.y - brim) / c.draw(0.3, 0.9), 0, 1) * (np.abs(c.x) < 1.2))
    c.paint(c.oval(0, -0.4, 1.25, 1.3) & (c.y < brim), c.colour())


def _relief(x, y):
    """How far an average face stands out: a dome with a nose, less the eye sockets."""
    dome = 1.1 * np.sqrt(np.maximum(1 - (x / 1.25) ** 2 - ((y - 0.3) / 2) ** 2, 0))
    nose = 0.36 * np.exp(-((x / 0.19) ** 2) - ((y - 0.55) / np.where(y < 0.55, 0.5, 0.14)) ** 2)
    return dome + nose - 0.14 * np.exp(-(((np.abs(x) - 0.47) / 0.3) ** 2) - (y / 0.2) ** 2)


def harsh_light(c):
    off_axis, bearing = c.draw(0.6, 1.75), c.draw(0, 2 * np.pi)
    right, down = np.sin(off_axis) * np.cos(bearing), np.sin(off_axis) * np.sin(bearing)
    front, x, y, step = np.cos(off_axis), c.x[::2, ::2], c.y[::2, ::2], 0.03
    height = _relief(x, y)
    across, along = (_relief(x + step, y) - height) / step, (_relief(x, y + step) - height) / step
    lit = np.maximum(front - right * across - down * along, 0) / np.sqrt(1 + across**2 + along**2)
    for reach in np.linspace(0.06, 0.9, SHADOW_STEPS, dtype=np.float32):
        lit *= _relief(x + reach * right, y + reach * down) < height + reach * front + 0.02
    lit = cv2.GaussianBlur(cv2.resize(np.float32(lit), c.x.shape[::-1]), (0, 0), c.draw(1, 3))
    c.light(c.draw(0.02, 0.2) + c.draw(0.9, 1.9) * lit ** c.draw(0.6, 1.2))
    c.add_noise(c.draw(0, 2))


def darkness(c):
    c.light(c.draw(0.06, 0.3))
    c.add_noise(c.draw(0.5, 4))


def glare(c):
    c.light(c.draw(1.6, 2.8))


def noise(c):
    c.add_noise(c.draw(10, 35))


def blur(c):
    c.pixels = cv2.GaussianBlur(c.pixels, (0, 0), c.draw(1.5, 4))


def distance(c):
    scale = c.draw(0.2, 0.45)
    c.pixels = cv2.resize(c.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def tight_crop(c):
    half, top, bottom = c.draw(0.8, 1.1), c.draw(-0.9, -0.4), c.draw(1.35, 1.8)
    scale = abs(c.frame.step)
    frame = Frame(c.frame.step / scale, c.frame.to_picture(np.array(complex(-half, top))).item())
    c.pixels = Photo(c.pixels).cut(frame, round(2 * half * scale), round((bottom - top) * scale))


def monochrome(c):
    c.pixels[:] = cv2.cvtColor(c.pixels, cv2.COLOR_RGB2GRAY)[..., None]


def scarf(c):
    check = np.sign(np.sin(c.draw(8, 20) * (c.x + c.y)) * np.sin(c.draw(8, 20) * (c.x - c.y)))
    c.paint(c.oval(0, 1.5, 1.3, c.draw(0.85, 1.1), 4), c.colour(), 0.8 + 0.2 * check)


def veil(c):
    c.paint(c.oval(0, 0.4, 1.4, 2.1) & ~c.oval(0, -0.03, 0.95, c.draw(0.3, 0.45), 4), c.colour() * 0.5)


def hand(c):
    fingers = 0.85 + 0.15 * np.abs(np.sin(12 * (c.x + 0.3 * c.y)))
    c.paint(c.oval(c.draw(0.3, 0.6), c.draw(0.6, 1), 0.55, 0.85), np.float32([205, 155, 130]), fingers)


def fringe(c):
    strands = np.sin(40 * c.x) * np.sin(c.draw(9, 17) * c.x)
    hair = c.oval(0, -0.2, 1.2, 1.4) & (c.y < c.draw(-0.15, 0.05) + 0.1 * strands)
    c.paint(hair, np.float32([50, 35, 25]), 1 + 0.4 * strands)


def face_paint(c):
    c.paint(c.oval(0, 0.35, 0.95, 1.25), np.float32([235, 235, 235]), opacity=0.45)
    cross = (np.abs(c.x) < 0.15) | (np.abs(c.y - 0.45) < 0.15)
    c.paint(c.oval(0, 0.35, 0.95, 1.25) & cross, np.float32([200, 30, 40]), opacity=0.6)


def backlight(c):
    c.light(np.where(c.oval(0, 0.3, 1.2, 1.7), c.draw(0.15, 0.3), 2))
    c.pixels += c.draw(30, 80)
    c.add_noise(2)


def motion(c):
    c.pixels = cv2.blur(c.pixels, (round(c.draw(7, 13)), 1))


def compression(c):
    _, coded = cv2.imencode(".jpg", np.uint8(c.pixels), [cv2.IMWRITE_JPEG_QUALITY, round(c.draw(4, 9))])
    c.pixels = np.float32(cv2.imdecode(coded, cv2.IMREAD_COLOR))


# Each kind is painted in this many styles for the fit.
FITTED_KINDS = {
    (mask,): 40,
    (sunglasses,): 20,
    (cap,): 8,
    (mask, sunglasses): 10,
    (mask, cap): 8,
    (mask, monochrome): 4,
    (mask, harsh_light): 6,
    (mask, distance): 4,
    (harsh_light,): 20,
    (harsh_light, monochrome): 12,
    (harsh_light, monochrome, tight_crop): 16,
    (tight_crop,): 6,
    (darkness,): 8,
    (glare,): 5,
    (noise,): 5,
    (blur,): 6,
    (distance,): 6,
    (visor,): 16,
    (patch,): 16,
}
UNFITTED_KINDS = [(kind,) for kind in (scarf, veil, hand, fringe, face_paint, backlight, motion, compression)]


@dataclass(frozen=True)
class Condition:
    steps: tuple[Callable[[Canvas], None], ...]
    seed: int

    @property
    def kind(self):
        return " + ".join(step.__name__.replace("_", " ") for step in self.steps)

    def sample(self, pixels, landmarks):
        canvas = Canvas(pixels, landmarks, self.seed)
        for step in self.steps:
            step(canvas)
        painted = cv2.cvtColor(np.uint8(canvas.pixels.clip(0, 255)), cv2.COLOR_RGB2BGR)
        return Sample(Modality.FACE, cv2.imencode(".jpg", painted)[1].tobytes(), face_choice="center")


GREY = Condition((monochrome,), 500)


def for_fitting():
    kinds = [steps for steps, styles in FITTED_KINDS.items() for _ in range(styles)]
    return [Condition(steps, seed) for seed, steps in enumerate(kinds)]


def for_testing():
    """New styles of the fitted kinds, and kinds that the fit never saw."""
    kinds = [(mask,)] * 4 + [(sunglasses,), (harsh_light,)] * 2 + [(mask, sunglasses), (mask, cap)]
    kinds += [(visor,), (darkness,), (blur,), (distance,), *UNFITTED_KINDS]
    return [Condition(steps, seed) for seed, steps in enumerate(kinds, start=2000)]
