"""The YuNet detector (Wu, Peng and Yu)."""

import functools
from pathlib import Path

import numpy as np

from biokeep.engine.face.finder import Detector, padded_to, strongest
from biokeep.engine.face.geometry import Face, Floats, MarkedFace, across_of, as_points
from biokeep.engine.runtime import Network, core, ops, ov
from biorecords.pictures import Pixels

STRIDES = (8, 16, 32)
SIZE_STEP = 64
LIKELY = 0.5
# Cells this near the best one's confidence vote on the landmarks.
VOTING = 0.9


class YuNet(Detector):
    smallest = 20
    coarsest_side = 144
    chip_side = 128
    chip_face_size = 68
    accepted = 0.7
    surely_upright = 0.915
    lopsided = True
    tilt_gain = 2.5

    def __init__(self, path: Path) -> None:
        # A change of size costs more than a chip does, so chips have a network to themselves.
        self._any_size = Network(_model(path, -1))
        self._chip = Network(_model(path, self.chip_side))
        self._chip_cells = _cells(self.chip_side, self.chip_side)
        off_centre = np.abs(self._chip_cells[:, :2] - self.chip_side / 2).max(axis=1)
        self._central = np.flatnonzero(off_centre <= 0.4 * self.chip_face_size)

    def scan(self, pixels: Pixels) -> list[Face]:
        small = max(pixels.shape[:2]) <= self.chip_side
        network, multiple = (self._chip, self.chip_side) if small else (self._any_size, SIZE_STEP)
        padded = padded_to(pixels, multiple)
        rows = network(padded[None])[0][0]
        likely = np.flatnonzero(rows[:, 0] > LIKELY)
        if not len(likely):
            return []
        boxes, marks = _decode(rows[likely], _cells(*padded.shape[:2])[likely])
        confidences = rows[likely, 0]
        return [
            Face.boxed(boxes[i], confidences[i], across_of(as_points(marks[i])))
            for i in strongest(boxes, confidences, 0.3)
        ]

    def examine(self, chip: Pixels) -> MarkedFace:
        rows = self._chip(chip[None])[0][0][self._central]
        confidence = float(rows[:, 0].max())
        voters = rows[:, 0] >= VOTING * confidence
        boxes, marks = _decode(rows[voters], self._chip_cells[self._central[voters]])
        x, y, width, height = boxes.mean(axis=0).tolist()
        return MarkedFace(complex(x, y), width, height, confidence, landmarks=as_points(marks.mean(axis=0)))


def _model(path: Path, side: int) -> ov.Model:
    """Takes RGB bytes, and gives one row for each cell: confidence, box and landmarks."""
    published = core.read_model(path)
    published.reshape([1, 3, side, side])
    pixels = ops.parameter([1, side, side, 3], np.uint8)
    planes = ops.transpose(ops.convert(pixels, np.float32), [0, 3, 1, 2])
    (first,) = (target.get_node() for target in published.input().get_target_inputs() if _convolves(target))
    # The network was trained on BGR. Reversing its first filters is free, unlike reversing the pixels.
    first.input(1).replace_source_output(ops.gather(first.input_value(1), [2, 1, 0], 1).output(0))
    published.input().replace(planes.output(0))

    def joined(head: str) -> ov.Node:
        return ops.concat([published.output(f"{head}_{n}").get_node().input_value(0) for n in STRIDES], 1)

    confidence = ops.sqrt(ops.multiply(joined("cls"), joined("obj")))
    return ov.Model([ops.concat([confidence, joined("bbox"), joined("kps")], 2)], [pixels])


def _convolves(target: ov.Input) -> bool:
    return bool(target.get_node().get_type_name() == "Convolution")


@functools.lru_cache(maxsize=64)
def _cells(height: int, width: int) -> Floats:
    """The x, y and stride of each row of the output."""
    grids = [(np.mgrid[:height:n, :width:n].reshape(2, -1), n) for n in STRIDES]
    return np.vstack([np.column_stack([x, y, np.full_like(x, n)]) for (y, x), n in grids], dtype=np.float32)


def _decode(rows: Floats, cells: Floats) -> tuple[Floats, Floats]:
    corner, stride = cells[:, :2], cells[:, 2:]
    boxes = np.hstack([corner + rows[:, 1:3] * stride, np.exp(rows[:, 3:5]) * stride])
    return boxes, corner[:, None] + rows[:, 5:].reshape(-1, 5, 2) * stride[:, None]
