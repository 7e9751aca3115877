"""Each reference method as a face engine. MTCNN finds the face; no network takes part in recognising it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from biokeep.engine import classical
from biokeep.engine.classical import chip, eigenfaces, geometric, lbp, regions
from biokeep.engine.classical.basis import Basis
from biokeep.engine.errors import EngineUnavailableError
from biokeep.engine.face.custom import read_calibration
from biokeep.engine.face.engine import FaceEngine
from biokeep.engine.face.geometry import Floats, Points
from biokeep.engine.face.mtcnn import Mtcnn
from biokeep.engine.face.photo import Photo

FEATURES = {
    "eigenfaces": eigenfaces.features,
    "lbp": lbp.features,
    "regions": regions.features,
    "geometric": geometric.features,
}
_LEARN = {"eigenfaces": eigenfaces.learn, "geometric": geometric.learn}

detector = cache(Mtcnn)


@dataclass(frozen=True)
class Method:
    name: str
    basis: Basis | None

    @cached_property
    def dimensions(self) -> int:
        return len(self._vector(np.zeros((chip.HEIGHT, chip.WIDTH), np.float32), chip.LAYOUT))

    def describe(self, photo: Photo, landmarks: Points) -> Floats:
        return self._vector(*chip.head(photo, landmarks))

    def warm(self) -> None:
        """Nothing here is compiled."""

    def _vector(self, grey: Floats, landmarks: Points) -> Floats:
        features = FEATURES[self.name](grey, landmarks)
        return self.basis.project(features) if self.basis else features


def engine(name: str, basis: Basis | None) -> FaceEngine:
    version = f"{name}-1" + (f"-{hashlib.sha256(basis.dumps()).hexdigest()[:12]}" if basis else "")
    file = classical.calibration_file(name)
    calibration = partial(read_calibration, file, name, version)
    made = FaceEngine(name, version, detector(), Method(name, basis), calibration)
    made.calibration_file = file
    return made


def learn(name: str, features: Sequence[Floats], people: Sequence[str]) -> Basis:
    return _LEARN[name](np.array(features), people)


def kept_basis(name: str) -> Basis:
    file = classical.basis_file(name)
    if not file.is_file():
        raise EngineUnavailableError(
            "engine_uncalibrated",
            f"{name} has not been fitted; run `biokeep evaluate DIR --engine {name} --calibrate`",
        )
    if classical.unseal is None:
        raise EngineUnavailableError(
            "engine_unavailable", f"the basis of {name} is sealed; open its installation first"
        )
    return Basis.loads(classical.unseal(name, file.read_bytes()))
