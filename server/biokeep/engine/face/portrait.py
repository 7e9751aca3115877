"""A face as an ISO/IEC 19794-5 record: a token or full frontal portrait where the picture allows it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

import biorecords
from biokeep.engine.errors import EngineUnavailableError
from biokeep.engine.face import expression
from biokeep.engine.face.geometry import Frame, Points, quarter_turns_of
from biokeep.engine.face.photo import Photo
from biokeep.engine.face.template import FaceTemplate
from biokeep.engine.samples import Sample
from biorecords import FaceImageType, FaceRecord, pictures

# The standard allows 5 degrees. Five landmarks tell the pose only roughly, so these limits are wider.
MOST_YAW, MOST_PITCH = 15, 20
UNCORRECTED_ROLL = 5
TOKEN_WIDTHS = (480, 360, 240)
FULL_FRONTAL_EYE_DISTANCES = (90, 240)
# In eye distances: the width, and the room above and below the eyes. A head is about 2.3 wide and 3.5 long.
FULL_FRONTAL_FRAMINGS = ((3.8, 2.2, 2.8), (3.5, 2.0, 2.5), (3.25, 1.8, 2.6), (3.25, 2.1, 2.3))
# A token may be padded, but not within these corners of the face, in eye distances from between the eyes.
FACE_CORNERS = np.array([-1.0 - 1.0j, 1.0 - 1.0j, -0.8 + 1.7j, 0.8 + 1.7j])


@dataclass(frozen=True)
class _Portrait:
    frame: Frame
    width: int
    height: int
    # The part that the original picture must cover.
    needed: Points


def portrait_record(
    sample: Sample,
    template: FaceTemplate,
    image_type: FaceImageType = FaceImageType.TOKEN,
    format: str = "iso19794-5:2011",
    bound_for: str | None = None,
) -> biorecords.AnyRecord:
    """A record of the face that `template` was made from, with its eyes and expression marked.

    Pictures are never enlarged. One that is too small, too tight or not frontal enough for `image_type`
    goes in whole, as basic; the record's `image_type` tells which happened. `bound_for` is the format that
    the caller will convert it to, since editions differ in their codes for a smile.
    """
    eyes, picture, made = template.landmarks[:2], sample.picture or b"", FaceImageType.BASIC
    photo = Photo(sample)
    for portrait in _portraits(template, image_type):
        if photo.contains(portrait.frame.to_picture(portrait.needed)).all():
            pixels = photo.cut(portrait.frame, portrait.width, portrait.height, cv2.INTER_CUBIC)
            picture, made = pictures.encode(pixels, pictures.PictureCodec.JPEG), image_type
            eyes = portrait.frame.from_picture(eyes)
            break
    in_view = made is not FaceImageType.BASIC or photo.contains(eyes).all()
    right, left = ((int(eye.real), int(eye.imag)) if in_view else None for eye in eyes)
    record = biorecords.face_record(picture, image_type=made, left_eye=left, right_eye=right, format=format)
    # Without the face mesh, the expression stays unspecified.
    with suppress(EngineUnavailableError):
        if shown := expression.read(photo, template.landmarks):
            cast(FaceRecord, record).only().expression = shown.record_code(bound_for or format)
    return record


def _portraits(template: FaceTemplate, image_type: FaceImageType) -> Iterator[_Portrait]:
    """The crops that the face has the pose and the resolution for, best first."""
    if abs(template.measures.yaw) > MOST_YAW or abs(template.measures.pitch) > MOST_PITCH:
        return
    right, left = template.landmarks[:2].tolist()
    if image_type is FaceImageType.TOKEN:
        yield from _tokens(right, left)
    elif image_type is FaceImageType.FULL_FRONTAL:
        yield from _full_frontals(right, left)


def _tokens(right: complex, left: complex) -> Iterator[_Portrait]:
    for width in TOKEN_WIDTHS:
        if abs(left - right) >= width / 4:
            # The centres of the pixels at 0.375 W and 0.625 W - 1, on row 0.6 W.
            eyes = np.array([0.375 * width + 0.5, 0.625 * width - 0.5]) + 1j * (0.6 * width + 0.5)
            frame = Frame.fitted(eyes, np.array([right, left]))
            yield _Portrait(frame, width, width * 4 // 3, eyes.mean() + FACE_CORNERS * width / 4)


def _full_frontals(right: complex, left: complex) -> Iterator[_Portrait]:
    least, most = FULL_FRONTAL_EYE_DISTANCES
    apart = abs(left - right)
    if apart < least:
        return
    across = (left - right) / apart
    square = 1j ** quarter_turns_of(across)
    if abs(np.angle(across / square, deg=True)) <= UNCORRECTED_ROLL:
        across = square
    kept = min(apart, most)
    step = across * apart / kept
    for wide, above, below in FULL_FRONTAL_FRAMINGS:
        width, height = round(wide * kept), round((above + below) * kept)
        frame = Frame(step, (right + left) / 2 - step * complex(width / 2, above * kept))
        yield _Portrait(frame, width, height, np.array([0, width, height * 1j, width + height * 1j]))
