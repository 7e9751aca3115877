"""What the classical detectors share: they find upright boxes, and an average face's landmarks in them."""

from biokeep.engine.face.finder import Detector
from biokeep.engine.face.geometry import MarkedFace, as_points
from biokeep.engine.face.measures import HEAD
from biorecords.pictures import Pixels

# In box widths from the box's centre.
EYE_DISTANCE, EYES_ABOVE = 0.42, 0.14
_LAYOUT = as_points(HEAD[:, :2]) * EYE_DISTANCE - 1j * EYES_ABOVE


class BoxDetector(Detector):
    """Its close look is a second scan, about the face alone."""

    chip_side = 56
    chip_face_size = 34.0
    accepted = 0.5
    surely_upright = 0
    lopsided = False
    tilt_gain = 1
    sideways = False

    def examine(self, chip: Pixels) -> MarkedFace:
        centre, size = self.chip_side * (0.5 + 0.5j), self.chip_face_size
        near = [face for face in self.scan(chip) if abs(face.centre - centre) < size / 4]
        best = max(near, key=lambda face: face.confidence, default=None)
        centre, size, confidence = (best.centre, best.size, best.confidence) if best else (centre, size, 0)
        return MarkedFace(centre, size, size, confidence, landmarks=centre + size * _LAYOUT)
