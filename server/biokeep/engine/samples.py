"""One face or one finger, however it arrived."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from biokeep.engine.errors import SampleError
from biorecords import pictures

FaceChoice = Literal["center", "largest"]


class Modality(StrEnum):
    FACE = "face"
    FINGER = "finger"


@dataclass(frozen=True)
class Sample:
    """Holds either an encoded picture or a finger's minutiae."""

    modality: Modality
    picture: bytes | None = field(default=None, repr=False)
    minutiae: Any = field(default=None, repr=False)
    dpi: int = 500
    position: int = 0
    face_choice: FaceChoice | None = None

    def pixels(self, mode: pictures.Mode, at_least: int | None = None) -> pictures.Pixels:
        try:
            return pictures.decode(self.picture or b"", mode, at_least=at_least)
        except pictures.PictureError as error:
            raise SampleError(error.code, str(error)) from None


def single_sample(data: bytes, modality: Modality, dpi: int | None, face_choice: FaceChoice | None) -> Sample:
    return Sample(modality, data, dpi=dpi or 500, face_choice=face_choice)
