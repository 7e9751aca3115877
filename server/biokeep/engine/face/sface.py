"""The SFace embedder (Zhong and others): a MobileNet, rebuilt from the weights of OpenCV's file."""

from pathlib import Path

import numpy as np

from biokeep.engine.face.geometry import Floats
from biokeep.engine.face.graph import Graph, Node, per_channel, rescaled
from biokeep.engine.runtime import core, ops

BLOCKS = range(2, 15)
HALVING_BLOCKS = (3, 5, 7, 13)
CONVOLUTION_EPSILON, HEAD_EPSILON = 1e-3, 2e-5


def build(graph: Graph, path: Path) -> Node:
    stored = _Weights(path)
    layers = [("conv_1", 1)]
    for n in BLOCKS:
        layers += [(f"conv_{n}_dw", 2 if n in HALVING_BLOCKS else 1), (f"conv_{n}", 1)]
    x = graph.pixels(127.5, 128)
    for name, stride in layers:
        normalisation = stored.normalisation(f"{name}_batchnorm", CONVOLUTION_EPSILON)
        shape = stored[f"{name}_conv2d_weight_shape"].astype(int)
        weights, bias = rescaled(stored.expanded(f"{name}_conv2d_weight").reshape(shape), 0, *normalisation)
        x = graph.convolve(x, weights, bias, stride, padding=weights.shape[-1] // 2)
        x = ops.prelu(x, per_channel(stored[f"{name}_relu_gamma"]))

    weights = stored.expanded("pre_fc1_weight")
    gain, shift = stored.normalisation("bn1", HEAD_EPSILON)
    by_channel = weights.reshape(len(weights), len(gain), -1)
    bias = stored.expanded("pre_fc1_bias") + by_channel.sum(axis=2) @ shift
    # The runtime keeps channels last, so flattening in that order moves nothing.
    weights = (by_channel * gain[:, None]).transpose(0, 2, 1).reshape(weights.shape)
    head = rescaled(weights, bias, *stored.normalisation("fc1", HEAD_EPSILON))
    return graph.dense(ops.transpose(x, [0, 2, 3, 1]), *head)


class _Weights(dict[str, Floats]):
    def __init__(self, path: Path) -> None:
        constants = [op for op in core.read_model(path).get_ops() if op.get_type_name() == "Constant"]
        super().__init__({op.get_friendly_name(): op.get_data().astype(np.float32) for op in constants})

    def expanded(self, name: str) -> Floats:
        """Undo the file's quantisation, which has a scale and a zero for each block of values."""
        scales, zeros = (self[f"{name}_{part}"].reshape(-1, 1) for part in ("scales", "zero_point"))
        quantised = self[f"{name}_quantized"]
        blocks = quantised.reshape(len(scales), -1)
        return ((blocks - zeros) * scales).reshape(quantised.shape)

    def normalisation(self, name: str, epsilon: float) -> tuple[Floats, Floats]:
        gain = self[f"{name}_gamma"] / np.sqrt(self[f"{name}_moving_var"] + epsilon)
        return gain, self[f"{name}_beta"] - gain * self[f"{name}_moving_mean"]
