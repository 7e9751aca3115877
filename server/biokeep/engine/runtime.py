"""The inference runtime and the kernel compiler, set up once for every engine."""

import hashlib
import importlib.util
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic
from numpy.typing import NDArray

from biokeep.engine.errors import EngineUnavailableError

# OpenVINO's converter reports usage when it is imported, and uses a silent stub if this module is absent.
sys.modules["openvino_telemetry"] = cast(Any, None)

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

__all__ = ["Network", "core", "kernel", "ops", "ov", "package_file", "popcount"]

F = TypeVar("F", bound=Callable[..., Any])

core = ov.Core()
_compiling = threading.Lock()


def kernel(function: F) -> F:
    """Compile with numba: cached on disk, and run without the GIL."""
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def _count_ones(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


# For kernels: how many bits of a word are set.
popcount: Any = intrinsic(_count_ones)


class Network:
    """A compiled model that runs on the calling thread, so that each request takes one core."""

    def __init__(self, model: ov.Model, precision: str = "f32") -> None:
        self._model = model
        self._options = {
            "INFERENCE_NUM_THREADS": 1,
            "NUM_STREAMS": 0,
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": precision,
        }
        # Requests of one compiled model take turns, so each concurrent caller gets a model of its own.
        self._idle: list[ov.InferRequest] = []
        self._callers = threading.BoundedSemaphore(os.cpu_count() or 1)

    def _compile(self) -> ov.InferRequest:
        with _compiling:
            return core.compile_model(self._model, "CPU", self._options).create_infer_request()

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        with self._callers:
            try:
                request = self._idle.pop()
            except IndexError:
                request = self._compile()
            outputs = list(request.infer(list(inputs), share_inputs=True).values())
            self._idle.append(request)
        return outputs


def package_file(package: str, relative: str, sha256: str) -> Path:
    """A file that another package ships, found without importing the package."""
    spec = importlib.util.find_spec(package)
    if spec and spec.submodule_search_locations:
        path = Path(spec.submodule_search_locations[0], relative)
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
            return path
    raise EngineUnavailableError(
        "engine_unavailable", f"{relative} of the package {package} is missing or altered; reinstall biokeep"
    )
