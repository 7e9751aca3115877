"""Raffaele Cappelli's LEADER network, rebuilt for OpenVINO from the weights in the `pyfing` package."""

from collections.abc import Sequence

import cv2
import numpy as np

from biokeep.engine.errors import EngineUnavailableError
from biokeep.engine.finger.arrays import BIFURCATION, ENDING, Array, Floats, Pixels
from biokeep.engine.finger.graphs import Node, double, from_planes, to_planes
from biokeep.engine.runtime import Network, ops, ov, package_file

WEIGHTS_SHA256 = "0cbf12af936482d10ba54b23f40a9b192ab767df2f81bc96c5954585735fefe6"
SIZE_STEP = 32
LEVELS = 4
KERAS_NORM_EPSILON = 1e-3
MIN_CONFIDENCE = 0.15


class Leader:
    """Finds minutiae in a 500 dpi picture."""

    version = "leader1"

    def __init__(self) -> None:
        self._network = Network(_Graph(_read_weights()).model())

    def __call__(self, pixels: Pixels) -> Floats:
        height, width = pixels.shape
        padded = np.pad(pixels, ((0, -height % SIZE_STEP), (0, -width % SIZE_STEP)), mode="edge")
        presence, direction, ending = (
            output[0, :height, :width]
            for output in self._network(padded[None, :, :, None].astype(np.float32))
        )
        smooth = cv2.GaussianBlur(presence[..., 0], (5, 5), 0)
        y, x = np.nonzero((smooth >= MIN_CONFIDENCE) & (smooth == cv2.dilate(smooth, np.ones((7, 7)))))
        angle = -np.arctan2(direction[y, x, 1], direction[y, x, 0])
        kind = np.where(ending[y, x, 0] >= 0, ENDING, BIFURCATION)
        return np.column_stack([x, y, angle, smooth[y, x], kind]).astype(np.float32)


def _read_weights() -> dict[str, list[Array]]:
    try:
        import h5py

        path = package_file("pyfing", "models/LEADER.weights.h5", WEIGHTS_SHA256)
    except (ImportError, EngineUnavailableError):
        raise EngineUnavailableError(
            "engine_unavailable", "The engine finger-leader needs an extra: pip install 'biokeep[leader]'"
        ) from None
    with h5py.File(path) as file:
        groups = [layer["vars"] for layer in file["layers"].values()]
        return {group.attrs["name"]: [array[()] for array in group.values()] for group in groups}


def _join(parts: Sequence[Node]) -> Node:
    return ops.concat(list(parts), 3)


def _gelu(x: Node) -> Node:
    return ops.gelu(x, "erf")


def _max_pool(x: Node) -> Node:
    return from_planes(ops.max_pool(to_planes(x), [2, 2], [1, 1], [0, 0], [0, 0], [2, 2]).output(0))


def _mean_pool(x: Node) -> Node:
    return from_planes(ops.avg_pool(to_planes(x), [2, 2], [0, 0], [0, 0], [2, 2], True))


def _halve(x: Node) -> Node:
    first, second = ops.split(x, 3, 2).outputs()
    return _join([_max_pool(first), _mean_pool(second)])


def _double(x: Node) -> Node:
    return from_planes(double(to_planes(x)))


class _Graph:
    """Builds the network with channels last, as Keras stored it. Layer names are those in the file."""

    def __init__(self, weights: dict[str, list[Array]]) -> None:
        self._weights = weights

    def model(self) -> ov.Model:
        picture = ops.parameter([1, -1, -1, 1], np.float32)
        x = self._hourglass(_max_pool(self._stem("stem0", picture)), 0)
        context = _join([_gelu(self._conv(f"attention_conv_d{step}", x, step)) for step in (1, 3, 6)])
        x = ops.multiply(x, ops.sigmoid(self._conv("attention_s", context)))
        x = self._hourglass(_join([x, _mean_pool(self._stem("stem1", picture))]), 1)
        presence, direction, ending = (self._head(n, name, x) for n, name in enumerate(["pos", "dir", "typ"]))
        return ov.Model([ops.sigmoid(presence), direction, ending], [picture])

    def _stem(self, name: str, x: Node) -> Node:
        both = _join([self._conv(f"{name}_conv", x), self._conv(f"{name}_dilated_conv", x, 2)])
        return _gelu(self._norm(f"{name}_ln", both))

    def _hourglass(self, x: Node, number: int) -> Node:
        block = self._bottleneck if number else self._separable
        skips = []
        for level in range(LEVELS):
            skips.append(block(f"enc{number}_{level}", x))
            x = _halve(skips[-1])
        for level in reversed(range(LEVELS)):
            x = _join([_double(block(f"dec{number}_{level}", x)), skips[level]])
        return x

    def _separable(self, name: str, x: Node) -> Node:
        x = self._conv(f"{name}_conv", self._depthwise(f"{name}_conv", x))
        return _gelu(self._norm(f"{name}_ln", x))

    def _bottleneck(self, name: str, x: Node) -> Node:
        inner = self._norm(f"{name}_ln", self._depthwise(f"{name}_depthwise_conv", x))
        inner = self._conv(f"{name}_conv_red", _gelu(self._conv(f"{name}_conv_exp", inner)))
        return self._conv(f"{name}_conv_adj", ops.add(x, inner))

    def _head(self, number: int, output: str, x: Node) -> Node:
        name = f"head_{number}"
        x = self._norm(f"{name}_ln", self._conv(f"{name}_conv1", self._bottleneck(f"{name}_ibc", x)))
        # These layers work on each pixel alone, so doubling after them is the same and a quarter of the work.
        return self._conv(f"head_conv_{output}", _double(_gelu(self._conv(f"{name}_conv2", x))))

    def _conv(self, name: str, x: Node, dilation: int = 1) -> Node:
        filters, bias = self._weights[name][-2:]
        if len(filters) == 1:
            return ops.add(ops.matmul(x, filters[0, 0], False, False), bias)
        pad = [len(filters) // 2 * dilation] * 2
        filters = np.ascontiguousarray(filters.transpose(3, 2, 0, 1))
        x = ops.convolution(to_planes(x), filters, [1, 1], pad, pad, [dilation] * 2)
        return from_planes(ops.add(x, bias[None, :, None, None]))

    def _depthwise(self, name: str, x: Node) -> Node:
        filters = np.ascontiguousarray(self._weights[name][0].transpose(2, 3, 0, 1)[:, None])
        pad = [filters.shape[-1] // 2] * 2
        return from_planes(ops.group_convolution(to_planes(x), filters, [1, 1], pad, pad, [1, 1]))

    def _norm(self, name: str, x: Node) -> Node:
        scale, shift = self._weights[name]
        x = ops.mvn(x, np.array([3]), True, KERAS_NORM_EPSILON, "inside_sqrt")
        return ops.add(ops.multiply(x, scale), shift)
