"""Turk and Pentland's eigenfaces: distance among the principal components of the pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from biokeep.engine.classical.basis import Basis
from biokeep.engine.classical.chip import standardised
from biokeep.engine.face.geometry import Floats, Points

COMPONENTS = 80


def features(grey: Floats, landmarks: Points) -> Floats:
    halved = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return standardised(np.asarray(halved, np.float32))


def learn(rows: Floats, people: Sequence[str]) -> Basis:
    _, _, components = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return Basis.along(components[: min(COMPONENTS, len(rows) - 1)].T, rows)
