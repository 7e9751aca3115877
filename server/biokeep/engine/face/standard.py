"""The two engines that come with biokeep."""

import json
from importlib import resources
from typing import Any

from biokeep.engine.calibration import Calibration
from biokeep.engine.face import files, resnet, sface
from biokeep.engine.face.embedder import ARCFACE_LAYOUT, ARCFACE_SIDE, Embedder
from biokeep.engine.face.engine import FaceEngine
from biokeep.engine.face.geometry import as_points
from biokeep.engine.face.graph import Graph
from biokeep.engine.face.mtcnn import Mtcnn
from biokeep.engine.face.yunet import YuNet
from biokeep.engine.runtime import Network

RESNET_SIDE = 150
RESNET_LAYOUT = as_points([[47.1, 45.4], [101.1, 45.4], [74.1, 77.3], [50.1, 104.0], [98.1, 104.0]])


def sface_engine() -> FaceEngine:
    yunet_file, sface_file = files.obtain(*files.SFACE_FILES)
    graph = Graph([1, ARCFACE_SIDE, ARCFACE_SIDE])
    embedder = Embedder(
        Network(graph.model(sface.build(graph, sface_file))), ARCFACE_SIDE, ARCFACE_LAYOUT, 128
    )
    return FaceEngine("sface", "sface-1", YuNet(yunet_file), embedder, Calibration.from_json(fitted("sface")))


def builtin_engine() -> FaceEngine:
    graph = Graph([1, RESNET_SIDE, RESNET_SIDE])
    embedder = Embedder(Network(graph.model(resnet.build(graph))), RESNET_SIDE, RESNET_LAYOUT, 128, True)
    return FaceEngine("builtin", "builtin-1", Mtcnn(), embedder, Calibration.from_json(fitted("builtin")))


def fitted(name: str) -> Any:
    return json.loads(resources.files(__package__).joinpath("fitted", f"{name}.json").read_bytes())
