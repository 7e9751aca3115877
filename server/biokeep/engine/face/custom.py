"""A user's own ArcFace-style model: a folder under the models folder that holds `model.onnx`."""

import hashlib
import json
import re
from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

from biokeep.engine import classical
from biokeep.engine.calibration import Calibration, CalibrationError
from biokeep.engine.errors import EngineUnavailableError
from biokeep.engine.face import files
from biokeep.engine.face.embedder import ARCFACE_LAYOUT, ARCFACE_SIDE, Embedder
from biokeep.engine.face.engine import FaceEngine
from biokeep.engine.face.mtcnn import Mtcnn
from biokeep.engine.face.standard import RECIPES
from biokeep.engine.runtime import Network, core, ops, ov
from biokeep.settings import models_folder

MODEL, OPTIONS, CALIBRATION = "model.onnx", "model.json", "calibration.json"
_NAME = re.compile(r"(?!finger)[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
DIMENSIONS = range(16, 4097)


class Options(pydantic.BaseModel, extra="forbid", allow_inf_nan=False):
    """The model is given (pixel - mean) / std, unless its own first step is to rescale the pixels."""

    mean: float | None = None
    std: pydantic.PositiveFloat | None = None
    channels: Literal["RGB", "BGR"] = "RGB"


class CustomModel:
    def __init__(self, name: str, folder: Path | None = None, model: Path | None = None) -> None:
        self.name = name
        self._folder = folder or models_folder() / name
        self._bytes = (model or self._folder / MODEL).read_bytes()
        self._options = _read_options(self._folder / OPTIONS)
        digest = hashlib.sha256(self._bytes)
        digest.update(self._options.model_dump_json().encode())
        self.version = f"onnx-1-{digest.hexdigest()[:12]}"

    def engine(self) -> FaceEngine:
        engine = FaceEngine(self.name, self.version, Mtcnn(), self.embedder(), self.calibration)
        engine.calibration_file = self._folder / CALIBRATION
        return engine

    def calibration(self) -> Calibration:
        return read_calibration(self._folder / CALIBRATION, self.name, self.version)

    def embedder(self) -> Embedder:
        try:
            model, side = _taking_pixels(core.read_model(self._bytes), self._options)
            network = Network(model)
            dimensions = network(np.zeros((1, side, side, 3), np.uint8))[0].size
        except RuntimeError:
            raise _unfit("OpenVINO cannot run the file as an ONNX model") from None
        if dimensions not in DIMENSIONS:
            raise _unfit(f"its first output has {dimensions} numbers")
        return Embedder(network, side, ARCFACE_LAYOUT * side / ARCFACE_SIDE, dimensions)

    def save(self) -> Path:
        target = models_folder() / self.name
        files.save(target / OPTIONS, self._options.model_dump_json(indent=2).encode())
        files.save(target / MODEL, self._bytes)
        if (self._folder / CALIBRATION).is_file():
            files.save(target / CALIBRATION, (self._folder / CALIBRATION).read_bytes())
        return target


def read_calibration(file: Path, name: str, version: str) -> Calibration:
    try:
        document = json.loads(file.read_bytes())
        calibration = Calibration.from_json(document)
        if document.get("engine_version", version) == version:
            return calibration
        cause = "has changed since it was calibrated"
    except FileNotFoundError:
        cause = "is not calibrated"
    except (ValueError, CalibrationError):
        cause = f"has a damaged {CALIBRATION}"
    raise EngineUnavailableError(
        "engine_uncalibrated",
        f"the model {name} {cause}; run `biokeep evaluate DIR --engine {name} --calibrate`",
    )


def is_installed(name: str) -> bool:
    return _may_name_a_model(name) and (models_folder() / name / MODEL).is_file()


def installed() -> list[str]:
    return sorted(filter(is_installed, (path.parent.name for path in models_folder().glob(f"*/{MODEL}"))))


def install(source: Path, name: str) -> Path:
    """Copy an ONNX file, or the only one in a folder, with any options and calibration beside it."""
    if not _may_name_a_model(name):
        raise EngineUnavailableError(
            "bad_model_name",
            "a model's name is up to 64 letters, digits, dots, dashes and underscores; "
            "it cannot be sface, builtin or a reference method's, or start with finger",
        )
    candidates = list(source.glob("*.onnx")) if source.is_dir() else [source]
    if len(candidates) != 1:
        raise _unfit(f"the folder holds {len(candidates)} ONNX files, so name the one to install")
    model = CustomModel(name, candidates[0].parent, candidates[0])
    model.embedder()
    if is_installed(name) and CustomModel(name).version != model.version:
        raise EngineUnavailableError(
            "model_exists",
            f"another model is installed as {name}, and galleries may depend on it; choose a new name",
        )
    return model.save()


def _may_name_a_model(name: str) -> bool:
    return name.lower() not in (*RECIPES, *classical.NAMES) and _NAME.fullmatch(name) is not None


def _read_options(path: Path) -> Options:
    try:
        return Options.model_validate(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return Options()
    except ValueError:
        raise _unfit(
            f'{OPTIONS} may hold only the numbers "mean" and "std", and "channels": "RGB" or "BGR"'
        ) from None


def _taking_pixels(model: ov.Model, options: Options) -> tuple[ov.Model, int]:
    """The model behind an input of RGB bytes, and that input's side."""
    # Some exporters list the weights as inputs too.
    used = [each for each in model.inputs if each.get_target_inputs()]
    shape = used[0].partial_shape if len(used) == 1 else None
    if shape is None or shape.rank.is_dynamic or len(shape) != 4:
        raise _unfit("it does not take a single picture")
    _, *sizes = (size.get_length() if size.is_static else None for size in shape)
    planar = sizes[0] == 3
    rows, columns = (size or ARCFACE_SIDE for size in (sizes[1:] if planar else sizes[:2]))
    if rows != columns or not (planar or sizes[2] == 3):
        raise _unfit(f"its input is {shape}")

    rescales = all(each.get_node().get_type_name() == "Subtract" for each in used[0].get_target_inputs())
    mean, std = (0.0, 1.0) if rescales else (127.5, 127.5)
    pixels = ops.parameter([1, rows, columns, 3], np.uint8)
    x = ops.gather(ops.convert(pixels, np.float32), [0, 1, 2] if options.channels == "RGB" else [2, 1, 0], 3)
    x = ops.subtract(x, np.float32(mean if options.mean is None else options.mean))
    x = ops.divide(x, np.float32(options.std or std))
    x = ops.convert(ops.transpose(x, [0, 3, 1, 2]) if planar else x, used[0].element_type)
    used[0].replace(x.output(0))
    joined = ov.Model([ops.convert(model.output(0).get_node().input_value(0), np.float32)], [pixels])
    joined.validate_nodes_and_infer_types()
    return joined, rows


def _unfit(cause: str) -> EngineUnavailableError:
    return EngineUnavailableError(
        "bad_model",
        f"the model cannot be used: {cause}. It must turn one square colour picture into "
        f"{DIMENSIONS[0]} to {DIMENSIONS[-1]} numbers",
    )
