"""The MTCNN detector (Zhang and others), with the weights of the `mtcnn` package."""

import io
import math
from collections.abc import Iterator, Sequence

import cv2
import joblib
import lz4.frame
import numpy as np

from biokeep.engine.face.finder import Detector, padded_to, strongest
from biokeep.engine.face.geometry import Face, Floats, MarkedFace, as_points, unmirrored
from biokeep.engine.face.graph import Graph, Node, max_pool, per_channel
from biokeep.engine.runtime import Network, ops, ov, package_file
from biorecords.pictures import Pixels

WEIGHTS = {
    "pnet": "ea6b0c3e685ebee3165326ad6484acc95f2ef78f1c94fbf40a55704fa989f7b5",
    "rnet": "cb00e6460f3c98b0bfafaba3c0a0ded4bdf6e62cee7174d969e8670d7e757fee",
    "onet": "94f6ea2f4cf985275ee958cdd762d17b6009348a4fb9d8c6be39ba73ffd22ca3",
}
WINDOW = 12
SIZE_STEP = 32
REVIEW_SIDE = 24
REVIEW_BATCH = 2
# Two window sizes cover an octave; the next level of the picture covers the next.
WINDOW_SIZES = (20, 20 * 2**0.5)
# A border lets a window hold a face that is cropped tightly.
BORDER = 6
PROPOSED, REVIEWED = 0.6, 0.6
MOST_PROPOSALS = 256
TINY = 1e-7


class Mtcnn(Detector):
    smallest = 20
    coarsest_side = 32
    chip_side = 48
    chip_face_size = 42
    accepted = 0.93
    surely_upright = 0.999
    lopsided = False
    tilt_gain = 1

    def __init__(self) -> None:
        self._propose = Network(_model("pnet", [1, -1, -1], pools=[2]))
        self._review = Network(_model("rnet", [REVIEW_BATCH, REVIEW_SIDE, REVIEW_SIDE], pools=[3, 3]))
        self._examine = Network(_model("onet", [2, self.chip_side, self.chip_side], pools=[3, 3, 2]))

    def scan(self, pixels: Pixels) -> list[Face]:
        padded = np.asarray(
            cv2.copyMakeBorder(pixels, BORDER, BORDER, BORDER, BORDER, cv2.BORDER_CONSTANT), np.uint8
        )
        found = np.vstack([self._proposals(padded, size) for size in WINDOW_SIZES])
        if not len(found):
            return []
        boxes = found[strongest(found[:, :4], found[:, 4], 0.5)[:MOST_PROPOSALS], :4]
        boxes[:, 2:] = boxes[:, 2:].max(axis=1, keepdims=True)
        chips = np.zeros((len(boxes) + -len(boxes) % REVIEW_BATCH, REVIEW_SIDE, REVIEW_SIDE, 3), np.uint8)
        for chip, (x, y, side, _) in zip(chips, boxes.tolist(), strict=False):
            patch = cv2.getRectSubPix(padded, (max(round(side), 1),) * 2, (x - 0.5, y - 0.5))
            chip[:] = cv2.resize(patch, (REVIEW_SIDE, REVIEW_SIDE))
        batches = chips.reshape(-1, REVIEW_BATCH, *chips.shape[1:])
        rows = np.vstack([self._review(batch)[0] for batch in batches])[: len(boxes)]
        passed = rows[:, -1] > REVIEWED
        boxes, confidences = _adjusted(boxes[passed], rows[passed, :4]), rows[passed, -1]
        boxes[:, :2] -= BORDER
        return [Face.boxed(boxes[i], confidences[i]) for i in strongest(boxes, confidences, 0.4)]

    def examine(self, chip: Pixels) -> MarkedFace:
        side = self.chip_side
        both = np.stack([chip, np.asarray(cv2.flip(chip, 1))])
        rows = self._examine(both)[0]
        boxes = _adjusted(np.array([[side / 2, side / 2, side, side]] * 2, np.float32), rows[:, :4])
        boxes[1, 0] = side - boxes[1, 0]
        x, y, width, height = boxes.mean(axis=0).tolist()
        direct, mirrored = as_points(rows[:, 4:14].reshape(2, 2, 5).swapaxes(1, 2) * side)
        landmarks = (direct + unmirrored(mirrored, side)) / 2
        # The last network alone often prefers a face upside down, so the one before it has a vote.
        halved = cv2.resize(both.reshape(-1, side, 3), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        votes = np.append(rows[:, -1], self._review(halved.reshape(2, REVIEW_SIDE, REVIEW_SIDE, 3))[0][:, -1])
        log_odds = np.log((votes + TINY) / (1 - votes + TINY)).mean()
        confidence = 1 / (1 + math.exp(-log_odds))
        return MarkedFace(complex(x, y), width, height, confidence, landmarks=landmarks)

    def _proposals(self, pixels: Pixels, window_size: float) -> Floats:
        """Rows of centre x, centre y, width, height and confidence."""
        scale = WINDOW / window_size
        if min(pixels.shape[:2]) * scale < WINDOW:
            return np.empty((0, 5), np.float32)
        reduced = np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale), np.uint8)
        rows, columns = ((side - WINDOW + 3) // 2 for side in reduced.shape[:2])
        planes = self._propose(padded_to(reduced, SIZE_STEP)[None])[0][0, :, :rows, :columns]
        y, x = np.nonzero(planes[-1] > PROPOSED)
        windows = np.full((len(x), 4), window_size, np.float32)
        windows[:, 0], windows[:, 1] = (2 * x + WINDOW / 2) / scale, (2 * y + WINDOW / 2) / scale
        return np.column_stack([_adjusted(windows, planes[:4, y, x].T), planes[-1, y, x]])


def _adjusted(boxes: Floats, edge_shifts: Floats) -> Floats:
    """Move each box's left, top, right and bottom by shares of its size."""
    near, far, size = edge_shifts[:, :2], edge_shifts[:, 2:], boxes[:, 2:]
    return np.hstack([boxes[:, :2] + size * (near + far) / 2, size * (1 + far - near).clip(0.25)])


def _model(stage: str, shape: Sequence[int], pools: Sequence[int]) -> ov.Model:
    """The outputs are four edge shifts, any landmarks, and last the confidence."""
    # The files are pickles; `package_file` has checked that they are the published ones.
    packed = package_file("mtcnn", f"assets/weights/{stage}.lz4", WEIGHTS[stage]).read_bytes()
    # Left to joblib, the unpacking stream stays open, of which Python 3.13 and later complain.
    arrays: Iterator[Floats] = iter(joblib.load(io.BytesIO(lz4.frame.decompress(packed))))
    graph = Graph(shape)

    def layer(x: Node) -> Node:
        weights, bias = next(arrays), next(arrays)
        if weights.ndim == 2:
            return graph.dense(x, weights.T, bias)
        return graph.convolve(x, weights.transpose(3, 2, 0, 1), bias)

    x = graph.pixels(127.5, 128)
    for n in range(4 if stage == "onet" else 3):
        x = ops.prelu(layer(x), per_channel(next(arrays)))
        if n < len(pools):
            x = max_pool(x, pools[n], "ceil")
    if stage != "pnet":
        x = ops.prelu(layer(ops.transpose(x, [0, 3, 2, 1])), ops.constant(next(arrays)))
    heads = [layer(x) for _ in range(2 if stage == "onet" else 1)]
    return graph.model(ops.concat([*heads, ops.softmax(layer(x), 1)], 1))
