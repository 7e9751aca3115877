"""OpenVINO operations that both networks use."""

from typing import Any

import numpy as np

from biokeep.engine.runtime import ops

Node = Any


def to_planes(x: Node) -> Node:
    """From channels last to channels first."""
    return ops.transpose(x, np.array([0, 3, 1, 2]))


def from_planes(x: Node) -> Node:
    return ops.transpose(x, np.array([0, 2, 3, 1]))


def double(planes: Node) -> Node:
    return ops.interpolate(planes, np.array([2, 2], np.float32), "nearest", "scales", axes=np.array([2, 3]))
