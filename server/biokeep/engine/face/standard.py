"""The two engines that come with biokeep."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from biokeep.engine.calibration import Calibration
from biokeep.engine.face import files, resnet, sface
from biokeep.engine.face.embedder import ARCFACE_LAYOUT, ARCFACE_SIDE, Embedder
from biokeep.engine.face.engine import FaceEngine
from biokeep.engine.face.finder import Detector
from biokeep.engine.face.geometry import Points, as_points
from biokeep.engine.face.graph import Graph, Node, Ranges
from biokeep.engine.face.mtcnn import Mtcnn
from biokeep.engine.face.precision import Precision, supported_precisions
from biokeep.engine.face.projection import Correction
from biokeep.engine.face.yunet import YuNet
from biokeep.engine.runtime import Network

# Written by benchmarks/face_fit.py. A new correction makes old templates useless, so it needs a new version.
FITTED = Path(__file__).with_name("fitted")
DIMENSIONS = 128

Builder = Callable[[Graph], Node]


@dataclass(frozen=True)
class Recipe:
    name: str
    version: str
    networks: Callable[[], tuple[Detector, Builder]]
    side: int
    layout: Points
    nose_weight: float
    mirrored: bool
    # Best first.
    precisions: tuple[Precision, ...]

    def engine(self, precision: Precision | None = None) -> FaceEngine:
        detector, build = self.networks()
        fitted = json.loads((FITTED / f"{self.name}.json").read_bytes())
        correction = Correction.load(FITTED / f"{self.name}.npz")
        precision = precision or min(supported_precisions(), key=self.precisions.index)
        embedder = self.embedder(build, precision, fitted["int8_ranges"])
        calibration = Calibration.from_json(fitted["calibration"])
        return FaceEngine(self.name, self.version, detector, embedder, lambda: calibration, correction)

    def embedder(self, build: Builder, precision: Precision, ranges: Ranges | None) -> Embedder:
        graph = Graph([1, self.side, self.side], ranges if precision is Precision.INT8 else None)
        network = Network(graph.model(build(graph)), "bf16" if precision is Precision.BF16 else "f32")
        return Embedder(network, self.side, self.layout, DIMENSIONS, self.mirrored, self.nose_weight)


def _sface_networks() -> tuple[Detector, Builder]:
    yunet_file, sface_file = files.obtain(*files.SFACE_FILES)
    return YuNet(yunet_file), lambda graph: sface.build(graph, sface_file)


RECIPES = {
    "sface": Recipe(
        "sface",
        "sface-1",
        _sface_networks,
        side=ARCFACE_SIDE,
        # A slightly wider crop suits YuNet's landmarks.
        layout=0.975 * ARCFACE_LAYOUT + 0.025 * ARCFACE_LAYOUT.mean(),
        nose_weight=0.3,
        mirrored=False,
        precisions=(Precision.INT8, Precision.BF16, Precision.F32),
    ),
    "builtin": Recipe(
        "builtin",
        "builtin-1",
        lambda: (Mtcnn(), resnet.build),
        side=150,
        layout=as_points([[47.6, 45.9], [101.6, 45.9], [74.6, 77.8], [50.6, 104.5], [98.6, 104.5]]),
        nose_weight=1,
        mirrored=True,
        # This network puts all faces close together, so rounding noise costs it more.
        precisions=(Precision.BF16, Precision.INT8, Precision.F32),
    ),
}
