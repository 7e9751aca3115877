"""Step 1: have LEADER label the training pictures. The output holds prints, so never commit it."""

import argparse
import pickle
from pathlib import Path

import cv2
import numpy as np

from biokeep.engine.finger import synthetic
from biokeep.engine.finger.arrays import DIRECTION, X, Y
from biokeep.engine.finger.leader import Leader
from biokeep.engine.finger.ridges import survey

# fvc2000_db2_b, fvc2002_db1_b and fvc2004_db2_b are held out of all training, fitting and calibration.
TRAINING_SETS = (
    "fvc2000_db1_b",
    "fvc2000_db4_b",
    "fvc2002_db3_b",
    "fvc2002_db4_b",
    "fvc2004_db1_b",
    "neuro_crossmatch",
)
SYNTHETIC_SEEDS = range(1_000_000, 1_000_150)


def label(leader, pixels):
    """The print, and its minutiae as seen twice: as it is, and mirrored about the diagonal."""
    pixels = np.ascontiguousarray(pixels[survey(pixels).crop()])
    mirrored = leader(np.ascontiguousarray(pixels.T))
    mirrored[:, [X, Y]] = mirrored[:, [Y, X]]
    mirrored[:, DIRECTION] = np.pi / 2 - mirrored[:, DIRECTION]
    return pixels, [leader(pixels), mirrored]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    arguments = parser.parse_args()
    leader = Leader()
    labelled = {"synthetic": [label(leader, synthetic.impression(seed)) for seed in SYNTHETIC_SEEDS]}
    for name in TRAINING_SETS:
        paths = sorted((arguments.data / "fingers" / name).glob("*.png"))
        labelled[name] = [label(leader, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]
        print(name, len(paths), flush=True)
    arguments.labels.write_bytes(pickle.dumps(labelled))


if __name__ == "__main__":
    main()
