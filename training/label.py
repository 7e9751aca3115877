"""Step 1: have LEADER label the training pictures. The output holds prints, so never commit it."""

import pickle
from pathlib import Path

import cv2
import numpy as np
from benchmarks.finger_data import TRAINING_SETS, arguments

from biokeep.engine.finger import synthetic
from biokeep.engine.finger.arrays import DIRECTION, X, Y
from biokeep.engine.finger.leader import Leader
from biokeep.engine.finger.ridges import survey

SYNTHETIC_SEEDS = range(1_000_000, 1_000_150)


def label(leader, pixels):
    """The print, and its minutiae as seen twice: as it is, and mirrored about the diagonal."""
    pixels = np.ascontiguousarray(pixels[survey(pixels).crop()])
    mirrored = leader(np.ascontiguousarray(pixels.T))
    mirrored[:, [X, Y]] = mirrored[:, [Y, X]]
    mirrored[:, DIRECTION] = np.pi / 2 - mirrored[:, DIRECTION]
    return pixels, [leader(pixels), mirrored]


def main():
    parser = arguments(__doc__)
    parser.add_argument("labels", type=Path)
    options = parser.parse_args()
    leader = Leader()
    labelled = {"synthetic": [label(leader, synthetic.impression(seed)) for seed in SYNTHETIC_SEEDS]}
    for name in TRAINING_SETS:
        paths = [item.path for item in options.prints.pictures(name)]
        labelled[name] = [label(leader, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]
        print(name, len(paths), flush=True)
    options.labels.write_bytes(pickle.dumps(labelled))


if __name__ == "__main__":
    main()
