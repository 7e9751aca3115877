"""One face or one finger, however it arrived."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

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


def single_sample(data: bytes, modality: Modality, dpi: int | None, face_choice: FaceChoice | None) -> Sample:
    return Sample(modality, data, dpi=dpi or 500, face_choice=face_choice)
