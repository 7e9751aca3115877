"""How well a print is likely to match, from 0 to 100, and what to do about a poor one."""

import math
from enum import IntFlag, auto

import numpy as np

from biokeep.engine.base import Quality
from biokeep.engine.finger.ridges import Survey
from biokeep.engine.finger.template import Template

# Below USABLE, a print misses about half of its mates.
USABLE, GOOD = 10, 60
HALF_MARKS_MINUTIAE = 6.0
FEWEST_USABLE_MINUTIAE = 8
USUAL_BEST_CONFIDENCE = 0.8  # Of our own extractor. Other vendors' qualities are scaled to it.
SMALL_BLOCKS = 650  # About 110 square millimetres.
FEW_MINUTIAE = 20
DRY_INKINESS, SMUDGED_INKINESS = -0.25, 0.1


class Fault(IntFlag):
    SMALL = auto()
    DRY = auto()
    SMUDGED = auto()
    UNCLEAR = auto()


ADVICE = {
    Fault.SMALL: "The print is too small: lay the finger flat, in the middle of the sensor.",
    Fault.DRY: "The print is too dry or faint: moisten the finger a little, and press harder.",
    Fault.SMUDGED: "The print is smudged: wipe the finger and the sensor, and press more lightly.",
    Fault.UNCLEAR: "The print has few clear minutiae: clean the sensor, or try another finger.",
}


def assess(template: Template, ridges: Survey | None = None) -> None:
    """Write the score and the faults into a new template. Imported minutiae come without a picture."""
    qualities = template.record["quality"].tobytes()
    to_confidence = USUAL_BEST_CONFIDENCE / qualities[0] if ridges is None else 1 / 100
    sure = (to_confidence * math.hypot(*qualities)) ** 4 / HALF_MARKS_MINUTIAE**2
    score = round(100 * sure / (1 + sure))
    if len(template) < FEWEST_USABLE_MINUTIAE:
        score = min(score, USABLE - 1)
    template.record["finger_quality"] = score
    template.record["faults"] = 0 if score >= GOOD else _faults(template, ridges) or Fault.UNCLEAR


def _faults(template: Template, ridges: Survey | None) -> Fault:
    if ridges is None:
        return Fault.SMALL if len(template) < FEW_MINUTIAE else Fault.UNCLEAR
    inkiness = ridges.inkiness[ridges.touched]
    found = {
        Fault.SMALL: len(inkiness) < SMALL_BLOCKS,
        Fault.DRY: np.median(inkiness) < DRY_INKINESS,
        Fault.SMUDGED: np.median(inkiness) > SMUDGED_INKINESS,
    }
    return Fault(sum(fault for fault, present in found.items() if present))


def verdict(template: Template) -> Quality:
    score, faults = (int(template.record[name][0]) for name in ("finger_quality", "faults"))
    return Quality(score, score >= USABLE, tuple(text for fault, text in ADVICE.items() if faults & fault))
