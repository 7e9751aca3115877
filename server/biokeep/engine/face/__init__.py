"""The face engines: `sface`, `builtin`, and any model that a user has installed."""

from dataclasses import dataclass

from biokeep.engine import classical
from biokeep.engine.errors import EngineUnavailableError
from biokeep.engine.face import custom, files
from biokeep.engine.face.engine import FaceEngine
from biokeep.engine.face.standard import RECIPES
from biokeep.engine.face.template import FaceTemplate

__all__ = [
    "FaceEngine",
    "FaceTemplate",
    "ModelStatus",
    "available",
    "best_installed",
    "create",
    "expression_models",
]


@dataclass(frozen=True)
class ModelStatus:
    name: str
    ready: bool
    detail: str


def create(name: str) -> FaceEngine:
    if name in RECIPES:
        return RECIPES[name].engine()
    if custom.is_installed(name):
        return custom.CustomModel(name).engine()
    raise EngineUnavailableError(
        "unknown_engine",
        "no engine has that name; `biokeep models list` shows those that are here, "
        "and `biokeep models install` adds one",
    )


def available() -> list[ModelStatus]:
    """Looks at files only: nothing is downloaded or compiled."""
    missing = [file.name for file in files.SFACE_FILES if not file.find()]
    sface = f"needs {' and '.join(missing)}; run `biokeep models install`" if missing else "YuNet and SFace"
    return [
        ModelStatus("sface", not missing, sface),
        ModelStatus("builtin", True, "MTCNN and dlib's ResNet; misses far more often than sface"),
        *map(_custom_status, custom.installed()),
        *map(_classical_status, classical.NAMES),
    ]


def best_installed() -> str:
    return next(model.name for model in available() if model.ready)


def expression_models() -> list[ModelStatus]:
    return [
        ModelStatus(use, True, file.name) if file.find() else ModelStatus(use, False, f"needs {file.name}")
        for use, file in files.EXPRESSION_FILES.items()
    ]


def _classical_status(name: str) -> ModelStatus:
    fitted = name not in classical.LEARNERS or classical.basis_file(name).is_file()
    if fitted and classical.calibration_file(name).is_file():
        return ModelStatus(name, True, "a reference method, calibrated on your data")
    command = f"biokeep evaluate DIR --engine {name} --calibrate"
    return ModelStatus(name, False, f"a reference method; for a gallery, run `{command}`")


def _custom_status(name: str) -> ModelStatus:
    try:
        measured = custom.CustomModel(name).calibration().measured_up_to
    except EngineUnavailableError as error:
        return ModelStatus(name, False, str(error))
    return ModelStatus(name, True, f"your own model; scores above {measured:.1f} are extrapolated")
