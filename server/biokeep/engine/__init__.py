"""Sample to template to score, and the search indexes."""

import importlib
import threading
from typing import Any

from biokeep.engine import classical
from biokeep.engine.base import Engine, Index, Quality
from biokeep.engine.errors import EngineUnavailableError, SampleError
from biokeep.engine.samples import Modality, Sample

__all__ = [
    "Engine",
    "EngineUnavailableError",
    "Index",
    "Modality",
    "Quality",
    "Sample",
    "SampleError",
    "load",
]

_loaded: dict[str, Engine[Any]] = {}
_loading = threading.RLock()


def load(name: str) -> Engine[Any]:
    """The engine of that name, one for the whole process."""
    if name not in _loaded:
        with _loading:
            if name not in _loaded:
                family = "finger" if name.startswith("finger") else "face"
                family = "classical" if name in classical.NAMES else family
                _loaded[name] = importlib.import_module(f"biokeep.engine.{family}").create(name)
    return _loaded[name]
