"""Turns measures into marks out of 100, and into advice that a person at a kiosk can act on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biokeep.engine.base import Quality
from biokeep.engine.face.measures import Measures

# A component is marked 100 at its good value, this at its poor one, and 0 from its hopeless one.
ADVISE_BELOW = 50


class Mark(NamedTuple):
    name: str
    value: float
    score: int
    usable: bool
    advice: str | None


@dataclass(frozen=True)
class Component:
    """A face past `hopeless` matches badly. One whose component is `harmless` still matches, though."""

    name: str
    value: Callable[[Measures], float]
    good: float
    poor: float
    hopeless: float
    advice: str | tuple[str, str]
    harmless: bool = False

    def mark(self, measures: Measures) -> Mark:
        value = self.value(measures)
        worse = np.sign(self.hopeless - self.good)
        limits = worse * np.array([self.good, self.poor, self.hopeless])
        badness = worse * abs(value)
        score = round(np.interp(badness, limits, [100, ADVISE_BELOW, 0]))
        advice = self.advice if isinstance(self.advice, str) else self.advice[value > 0]
        usable = self.harmless or bool(badness < limits[-1])
        return Mark(self.name, round(value, 3), score, usable, advice if score < ADVISE_BELOW else None)


# Where advice is a pair, the first is for a negative value.
COMPONENTS = (
    Component("eye_distance", lambda m: m.eye_distance_px, 60, 28, 11, "Come closer to the camera."),
    Component("sharpness", lambda m: m.sharpness, 0.345, 0.315, 0.284, "Hold still; the picture is blurred."),
    Component("noise", lambda m: m.noise, 0.45, 0.65, 1.0, "Add light; the picture is grainy."),
    Component("brightness", lambda m: m.brightness, 0.35, 0.18, 0.03, "Move into better light."),
    Component("overexposure", lambda m: m.overexposed, 0.02, 0.25, 0.7, "Move out of the glare."),
    Component("contrast", lambda m: m.contrast, 5, 2.5, 1.1, "Let more light fall on your face."),
    Component(
        "uniformity", lambda m: m.uniformity, 0.85, 0.55, 0.1, "Turn towards the light.", harmless=True
    ),
    Component(
        "yaw",
        lambda m: m.yaw,
        8,
        25,
        60,
        (
            "Turn your head to your left, to face the camera.",
            "Turn your head to your right, to face the camera.",
        ),
    ),
    Component("pitch", lambda m: m.pitch, 10, 25, 60, ("Lower your chin.", "Raise your chin.")),
    Component("roll", lambda m: m.roll, 8, 20, 45, "Hold your head upright.", harmless=True),
    Component(
        "horizontal_centring",
        lambda m: m.offset_x,
        0.1,
        0.25,
        0.5,
        ("Move to your left.", "Move to your right."),
        harmless=True,
    ),
    Component(
        "vertical_centring",
        lambda m: m.offset_y,
        0.15,
        0.3,
        0.5,
        ("Move down, or tilt the camera up.", "Move up, or tilt the camera down."),
        harmless=True,
    ),
    Component("cropping", lambda m: m.outside, 0, 0.05, 0.3, "Bring your whole face into the picture."),
)


def marks(measures: Measures) -> list[Mark]:
    return [component.mark(measures) for component in COMPONENTS]


def overall(measures: Measures) -> Quality:
    """Halfway between the worst mark and the average, of the components that bear on matching."""
    every = marks(measures)
    scores = [mark.score for mark, each in zip(every, COMPONENTS, strict=True) if not each.harmless]
    usable = all(mark.usable for mark in every)
    worst_first = sorted(every, key=lambda mark: (mark.usable, mark.score))
    advice = tuple(mark.advice for mark in worst_first if mark.advice)
    return Quality(round((min(scores) + sum(scores) / len(scores)) / 2) if usable else 0, usable, advice)
