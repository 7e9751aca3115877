"""dlib's ResNet-29 embedder (Davis King), read from its file without dlib."""

import math

import numpy as np

from biokeep.engine.face.geometry import Floats
from biokeep.engine.face.graph import Graph, Node, max_pool, rescaled
from biokeep.engine.runtime import ops, package_file

WEIGHTS = (
    "face_recognition_models",
    "models/dlib_face_recognition_resnet_model_v1.dat",
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)
RESIDUAL_BLOCKS = 14
MEAN_RGB = (122.782, 117.001, 104.298)


def build(graph: Graph) -> Node:
    stored = _Reader(package_file(*WEIGHTS).read_bytes())

    def convolve(x: Node) -> Node:
        stored.seek(b"con_4")
        values = stored.tensor()
        filters, rows, columns, stride, _, padding = (stored.integer() for _ in range(6))
        weights = values[:-filters].reshape(filters, -1, rows, columns)
        stored.seek(b"affine_")
        gain, shift = stored.tensor().reshape(2, -1)
        return graph.convolve(x, *rescaled(weights, values[-filters:], gain, shift), stride, padding)

    x = max_pool(ops.relu(convolve(graph.pixels(MEAN_RGB, 256))), 3)
    for _ in range(RESIDUAL_BLOCKS):
        branch = convolve(ops.relu(convolve(x)))
        if _shape(branch) != _shape(x):
            x = ops.avg_pool(x, [2, 2], [0, 0], [0, 0], [2, 2], exclude_pad=True)
        shape = np.maximum(_shape(x), _shape(branch)).tolist()
        x = ops.relu(ops.add(_padded(branch, shape), _padded(x, shape)))

    stored.seek(b"fc_2")
    outputs, inputs = stored.integer(), stored.integer()
    weights = stored.tensor().reshape(inputs, outputs).T
    return graph.dense(ops.reduce_mean(x, [2, 3]), weights, np.zeros(outputs, np.float32))


def _shape(x: Node) -> list[int]:
    return list(x.shape)


def _padded(x: Node, shape: list[int]) -> Node:
    missing = np.subtract(shape, _shape(x))
    return ops.pad(x, np.zeros_like(missing), missing, "constant") if missing.any() else x


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def seek(self, record: bytes) -> None:
        self._at = self._data.index(record, self._at) + len(record)

    def integer(self) -> int:
        """A length byte, then the value. None that is read here is negative."""
        start = self._at + 1
        self._at = start + self._data[self._at]
        return int.from_bytes(self._data[start : self._at], "little")

    def tensor(self) -> Floats:
        _version, *dimensions = (self.integer() for _ in range(5))
        values = np.frombuffer(self._data, "<f4", math.prod(dimensions), self._at)
        self._at += values.nbytes
        return values
