"""Templates from, and to, the minutiae of standard records."""

import numpy as np

import biorecords
from biokeep.engine.errors import SampleError
from biokeep.engine.finger import quality
from biokeep.engine.finger.arrays import (
    BIFURCATION,
    CONFIDENCE,
    DIRECTION,
    DPI,
    KIND,
    OTHER,
    Array,
    Floats,
    X,
    Y,
)
from biokeep.engine.finger.kernels import kernel
from biokeep.engine.finger.template import MAX_COORDINATE, Template, build

PIXELS_PER_CM = 197  # How records spell 500 dpi.
MIN_PIXELS_PER_CM, MAX_PIXELS_PER_CM = 98, 1000  # From 250 dpi to the 0.01 mm of the finest card format.
UNREPORTED_QUALITY = 60


def from_minutiae(finger: biorecords.FingerMinutiae, dpi: int, position: int) -> Template:
    """`dpi` is used only where the record states no resolution."""
    across, down = (
        stated or dpi * PIXELS_PER_CM / DPI for stated in (finger.x_resolution_ppcm, finger.y_resolution_ppcm)
    )
    if min(across, down) < MIN_PIXELS_PER_CM or max(across, down) > MAX_PIXELS_PER_CM:
        raise SampleError(
            "unsupported_dpi",
            f"Minutiae must have {MIN_PIXELS_PER_CM} to {MAX_PIXELS_PER_CM} pixels per centimetre, "
            f"not {across:.0f} by {down:.0f}.",
        )
    found, scale = finger.minutiae, (PIXELS_PER_CM / across, PIXELS_PER_CM / down)
    columns = found.x, found.y, found.angle_degrees, found.quality, found.kind
    minutiae, size = _at_500_dpi(*columns, scale, (finger.width, finger.height))
    template = build(minutiae, size, position or int(finger.position))
    quality.assess(template)
    return template


@kernel
def _at_500_dpi(
    x: Array, y: Array, degrees: Array, qualities: Array, kinds: Array,
    scale: tuple[float, float], size: tuple[int, int],
) -> tuple[Floats, tuple[int, int]]:  # fmt: skip
    """The minutiae, and a size of picture that holds them all."""
    minutiae = np.empty((len(x), KIND + 1), np.float32)
    width, height = max(size[0] * scale[0], 1), max(size[1] * scale[1], 1)
    for i in range(len(x)):
        minutiae[i, X], minutiae[i, Y] = x[i] * scale[0], y[i] * scale[1]
        minutiae[i, DIRECTION] = -np.radians(degrees[i])
        minutiae[i, CONFIDENCE] = (UNREPORTED_QUALITY if qualities[i] < 0 else qualities[i]) / 100
        minutiae[i, KIND] = OTHER if kinds[i] > BIFURCATION else kinds[i]
        width, height = max(width, x[i] * scale[0] + 1), max(height, y[i] * scale[1] + 1)
    return minutiae, (min(round(width), MAX_COORDINATE), min(round(height), MAX_COORDINATE))


def to_record(template: Template, format: str = "iso19794-2:2011") -> biorecords.AnyRecord:
    """A minutiae record at 500 dpi. In ISO/IEC 19794-2 it holds all that a comparison uses."""
    x, y, direction, confidence, kind = template.minutiae.T
    minutiae = biorecords.Minutiae.from_arrays(x, y, -np.degrees(direction) % 360, kind, confidence * 100)
    width, height = template.size
    return biorecords.minutiae_record(
        minutiae,
        width=width,
        height=height,
        dpi=DPI,
        position=template.position,
        quality=quality.verdict(template).score,
        format=format,
    )
