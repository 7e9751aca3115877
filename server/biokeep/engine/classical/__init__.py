"""The field's reference methods. Importing this loads none of them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from biokeep.settings import engines_folder

if TYPE_CHECKING:
    from biokeep.engine.face import FaceEngine

NAMES = ("eigenfaces", "lbp", "regions", "geometric")
# These learn a basis from people's faces, so it is kept sealed.
LEARNERS = ("eigenfaces", "geometric")

# Opens an engine's sealed basis. Engines know no keys, so whoever opens the store sets this.
unseal: Callable[[str, bytes], bytes] | None = None


def basis_file(name: str) -> Path:
    return engines_folder() / name / "basis.sealed"


def calibration_file(name: str) -> Path:
    return basis_file(name).with_name("calibration.json")


def create(name: str) -> "FaceEngine":
    from biokeep.engine.classical import methods

    return methods.engine(name, methods.kept_basis(name) if name in LEARNERS else None)
