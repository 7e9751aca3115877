"""Builds OpenVINO networks layer by layer, in floating point or in eight-bit integers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biokeep.engine.face.geometry import Floats
from biokeep.engine.runtime import ops, ov

Node = Any
# The lowest and highest value to keep of each layer's input, in the order that the layers are added.
Ranges = Sequence[Sequence[float]]


class Graph:
    """Takes a batch of RGB bytes. With `ranges`, convolutions and dense layers multiply in integers."""

    def __init__(self, shape: Sequence[int], ranges: Ranges | None = None) -> None:
        self._input = ops.parameter([*shape, 3], np.uint8)
        self._ranges = ranges
        self.layer_inputs: list[Node] = []

    def pixels(self, mean: ArrayLike, divisor: float) -> Node:
        planes = ops.transpose(ops.convert(self._input, np.float32), [0, 3, 1, 2])
        return ops.multiply(ops.subtract(planes, per_channel(mean)), per_channel(1 / divisor))

    def convolve(self, x: Node, weights: Floats, bias: Floats, stride: int = 1, padding: int = 0) -> Node:
        """`weights` are outputs x inputs x rows x columns. With one input each, channels stay apart."""
        apart = weights.shape[1] == 1
        operation = ops.group_convolution if apart else ops.convolution
        operands = self._operands(x, weights[:, None] if apart else weights)
        return ops.add(
            operation(*operands, [stride] * 2, [padding] * 2, [padding] * 2, [1, 1]), per_channel(bias)
        )

    def dense(self, x: Node, weights: Floats, bias: Floats) -> Node:
        """`weights` are outputs x inputs."""
        rows = ops.reshape(x, [0, weights.shape[1]], special_zero=True)
        return ops.add(ops.matmul(*self._operands(rows, weights), False, True), _constant(bias[None]))

    def model(self, *outputs: Node) -> ov.Model:
        return ov.Model([ops.result(output) for output in outputs], [self._input])

    def _operands(self, x: Node, weights: Floats) -> tuple[Node, Node]:
        self.layer_inputs.append(x)
        if self._ranges is None:
            return x, _constant(weights)
        low, high = self._ranges[len(self.layer_inputs) - 1]
        # Zero must be one of the 256 values, since it pads the borders.
        step = (high - low) / 255
        low = round(low / step) * step
        limits = [_constant(low), _constant(low + 255 * step)]
        steps = np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True).clip(1e-12) / 127
        whole = ops.constant(np.rint(weights / steps).astype(np.int8))
        return (
            ops.fake_quantize(x, *limits, *limits, 256),
            ops.multiply(ops.convert(whole, np.float32), _constant(steps)),
        )


def per_channel(values: ArrayLike) -> Node:
    return _constant(np.reshape(values, (1, -1, 1, 1)))


def max_pool(x: Node, size: int, rounding: str = "floor") -> Node:
    return ops.max_pool(x, [2, 2], [1, 1], [0, 0], [0, 0], [size, size], rounding).output(0)


def rescaled(weights: Floats, bias: Floats | float, gain: Floats, shift: Floats) -> tuple[Floats, Floats]:
    """The layer that gives `gain * output + shift`."""
    scaled: NDArray[np.float32] = (weights.T * gain).T
    return scaled, np.asarray(bias * gain + shift, np.float32)


def _constant(values: ArrayLike) -> Node:
    return ops.constant(np.array(values, dtype=np.float32, order="C"))
