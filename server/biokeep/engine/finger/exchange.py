"""Templates from, and to, the minutiae of standard records."""

import numpy as np

import biorecords
from biokeep.engine.errors import SampleError
from biokeep.engine.finger import quality
from biokeep.engine.finger.arrays import BIFURCATION, DPI, OTHER
from biokeep.engine.finger.template import MAX_COORDINATE, Template, build

PIXELS_PER_CM = 197  # How records spell 500 dpi.
MIN_PIXELS_PER_CM, MAX_PIXELS_PER_CM = 98, 1000  # From 250 dpi to the 0.01 mm of the finest card format.
UNREPORTED_QUALITY = 60


def from_minutiae(finger: biorecords.FingerMinutiae, dpi: int, position: int) -> Template:
    """`dpi` is used only where the record states no resolution."""
    resolution = np.array(
        [
            stated or dpi * PIXELS_PER_CM / DPI
            for stated in (finger.x_resolution_ppcm, finger.y_resolution_ppcm)
        ]
    )
    if resolution.min() < MIN_PIXELS_PER_CM or resolution.max() > MAX_PIXELS_PER_CM:
        raise SampleError(
            "unsupported_dpi",
            f"Minutiae must have {MIN_PIXELS_PER_CM} to {MAX_PIXELS_PER_CM} pixels per centimetre, "
            f"not {resolution[0]:.0f} by {resolution[1]:.0f}.",
        )
    scale = PIXELS_PER_CM / resolution
    found = finger.minutiae
    places = np.column_stack([found.x, found.y]) * scale
    confidence = np.where(found.quality < 0, UNREPORTED_QUALITY, found.quality) / 100
    kind = np.where(found.kind > BIFURCATION, OTHER, found.kind)
    minutiae = np.column_stack([places, -np.radians(found.angle_degrees), confidence, kind])
    size = np.maximum(scale * [finger.width, finger.height], places.max(axis=0, initial=0) + 1)
    width, height = np.rint(size).clip(1, MAX_COORDINATE).astype(int).tolist()
    template = build(minutiae.astype(np.float32), (width, height), position or int(finger.position))
    quality.assess(template)
    return template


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
