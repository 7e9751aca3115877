"""A sample as a PNG, with its minutiae, cores, deltas, segments or landmarks drawn on it."""

import io
import math
from typing import TYPE_CHECKING, Any

from biorecords import payload, pictures
from biorecords.formats import CARDS
from biorecords.interchange import checked_index
from biorecords.model.base import USUAL_PPCM, AnyRecord
from biorecords.model.codes import LandmarkKind, MinutiaKind
from biorecords.model.images import FaceImage, FingerImage, Segmentation
from biorecords.model.minutiae import FingerMinutiae

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_MARKS = 2000
# A declared size costs nothing to state, so a blank canvas is scaled down to this.
MAX_CANVAS_SIDE = 1600
_CARD_MARGIN = 20
# Told apart by shape too, for readers who do not see these colours.
_ENDING, _BIFURCATION, _OTHER, _SINGULAR, _LANDMARK = "#d81e05", "#0060df", "#008a3e", "#a000c8", "#00e060"
_SHAPES = {MinutiaKind.ENDING: (_ENDING, 24), MinutiaKind.BIFURCATION: (_BIFURCATION, 4)}


def render(record: AnyRecord, index: int = 0, background: bytes | None = None) -> bytes:
    """Draw the sample at `index`.

    Minutiae go on `background`, the picture that they came from; without one, on a picture of the same finger
    in the same record, or else on white. Endings are red circles, bifurcations blue squares, others green
    diamonds; cores and deltas are purple.
    """
    from PIL import Image

    samples = record.representations
    sample = samples[checked_index(record, index)]
    if isinstance(sample, FingerMinutiae):
        pen = _canvas(sample, samples, background, is_card=record.format in CARDS)
        _draw_minutiae(pen, sample)
    else:
        pen = _Pen(Image.fromarray(payload.pixels(sample, "RGB")))
        _draw_marks(pen, sample)
    output = io.BytesIO()
    pen.image.save(output, "PNG", compress_level=1)
    return output.getvalue()


class _Pen:
    """Takes the record's coordinates. Marks are sized for the image, whatever the scale."""

    def __init__(self, image: "Image", scale: float = 1) -> None:
        from PIL import ImageDraw

        self.image, self.scale = image, scale
        self.draw = ImageDraw.Draw(image)
        self.unit = max(1, round(max(image.size) / 800))

    def shape(self, x: int, y: int, corners: int, colour: str, radius: int = 5, turn: int = 0) -> None:
        circle = (x * self.scale, y * self.scale, radius * self.unit)
        self.draw.regular_polygon(circle, corners, turn, outline=colour, width=self.unit + 1)

    def ray(self, x: int, y: int, degrees: float, colour: str, length: int = 16) -> None:
        angle, start = math.radians(degrees), (x * self.scale, y * self.scale)
        end = (
            start[0] + length * self.unit * math.cos(angle),
            start[1] - length * self.unit * math.sin(angle),
        )
        self.draw.line([start, end], colour, self.unit + 1)


def _canvas(sample: FingerMinutiae, samples: Any, background: bytes | None, *, is_card: bool) -> _Pen:
    from PIL import Image

    scale = USUAL_PPCM / sample.x_resolution_ppcm if is_card else 1
    if background is not None:
        return _Pen(_faded(pictures.decode(background, "RGB")), scale)
    for other in samples:
        same_place = (other.position, other.width, other.height) == (
            sample.position,
            sample.width,
            sample.height,
        )
        if isinstance(other, FingerImage) and same_place and other.view == sample.view:
            return _Pen(_faded(payload.pixels(other, "RGB")))
    found = sample.minutiae
    extent = max(sample.width, found.x.max(initial=0) + 1), max(sample.height, found.y.max(initial=0) + 1)
    scale = min(scale, MAX_CANVAS_SIDE / max(extent))
    width, height = (math.ceil(side * scale) + _CARD_MARGIN * is_card for side in extent)
    return _Pen(Image.new("RGB", (width, height), "white"), scale)


def _faded(pixels: pictures.Pixels) -> "Image":
    """Marks are hard to see on black ridges."""
    from PIL import Image

    return Image.fromarray(pixels // 2 + 128)


def _draw_minutiae(pen: _Pen, sample: FingerMinutiae) -> None:
    for minutia in sample.minutiae[:MAX_MARKS]:
        colour, corners = _SHAPES.get(minutia.kind, (_OTHER, 4))
        pen.shape(minutia.x, minutia.y, corners, colour, turn=45 * (colour == _OTHER))
        pen.ray(minutia.x, minutia.y, minutia.angle_degrees, colour)
    for points, corners in ((sample.cores, 24), (sample.deltas, 3)):
        for x, y, angles in points[:MAX_MARKS]:
            pen.shape(x, y, corners, _SINGULAR, radius=11)
            for angle in angles:
                pen.ray(x, y, angle, _SINGULAR, length=26)


def _draw_marks(pen: _Pen, sample: Any) -> None:
    if isinstance(sample, FaceImage):
        for point in sample.landmarks[:MAX_MARKS]:
            if point.kind != LandmarkKind.ANTHROPOMETRIC_3D:
                pen.shape(point.x, point.y, 24, _LANDMARK, radius=4)
    elif isinstance(sample, FingerImage):
        areas = (area for area in sample.areas if isinstance(area, Segmentation))
        for points in [segment.points for area in areas for segment in area.segments][:MAX_MARKS]:
            if len(points) == 2:  # Opposite corners of a rectangle.
                (left, top), (right, bottom) = points
                points = ((left, top), (right, top), (right, bottom), (left, bottom))
            if points:
                pen.draw.line([*points, points[0]], _BIFURCATION, pen.unit + 1)
