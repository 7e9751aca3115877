"""The face engines: `sface`, `builtin`, and any model that a user has installed."""

from biokeep.engine.errors import EngineUnavailableError
from biokeep.engine.face import standard
from biokeep.engine.face.engine import FaceEngine
from biokeep.engine.face.template import FaceTemplate

__all__ = ["FaceEngine", "FaceTemplate", "create"]


def create(name: str) -> FaceEngine:
    if name == "sface":
        return standard.sface_engine()
    if name == "builtin":
        return standard.builtin_engine()
    raise EngineUnavailableError("unknown_engine", "no engine has that name; see `biokeep models list`")
