"""From a face's landmarks to an embedding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from biokeep.engine.errors import SampleError
from biokeep.engine.face.geometry import Floats, Frame, Points, as_points
from biokeep.engine.face.photo import Photo
from biorecords.pictures import Pixels

# Where ArcFace and its relatives, SFace among them, expect the landmarks on 112x112 pixels.
ARCFACE_SIDE = 112
ARCFACE_LAYOUT = as_points([[38.8, 52.2], [74.0, 52.0], [56.5, 72.2], [42.0, 92.9], [71.2, 92.7]])


class Describer(Protocol):
    """What tells one face engine from another. Alike faces give embeddings that point the same way."""

    @property
    def dimensions(self) -> int: ...

    def describe(self, photo: Photo, landmarks: Points) -> Floats: ...

    def warm(self) -> None: ...


@dataclass(frozen=True)
class Embedder:
    """`network` takes one aligned face of `side` pixels. A `mirrored` one sees it both ways round."""

    network: Callable[[Pixels], list[Floats]]
    side: int
    layout: Points
    dimensions: int
    mirrored: bool = False
    # The nose stands out from the face, so it strays most when the head turns.
    nose_weight: float = 1

    def describe(self, photo: Photo, landmarks: Points) -> Floats:
        return self.embed(self.chip(photo, landmarks))

    def warm(self) -> None:
        self.network(np.zeros((1, self.side, self.side, 3), np.uint8))

    def chip(self, photo: Photo, landmarks: Points) -> Pixels:
        weights = (1, 1, self.nose_weight, 1, 1)
        return photo.cut(Frame.fitted(self.layout, landmarks, weights), self.side, self.side)

    def embed(self, chip: Pixels) -> Floats:
        views = [chip, np.asarray(cv2.flip(chip, 1), np.uint8)] if self.mirrored else [chip]
        total: Floats = np.sum([self.network(view[None])[0].ravel() for view in views], axis=0)
        if not 0 < np.linalg.norm(total) < np.inf:
            raise SampleError("no_embedding", "the face model gave no usable result for this picture")
        return total
