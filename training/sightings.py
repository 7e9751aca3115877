"""Step 4: the training fingers as every kind of source sees them. Needs nbis-py 0.1.3.

The output holds minutiae of real people, so never commit it.
"""

import pickle
from pathlib import Path

import cv2
import numpy as np
from benchmarks.finger_data import TRAINING_SETS, arguments, extract, nbis_extractor, nbis_sample
from training.patches import spoil

from biokeep import engine as engines
from biokeep.engine.finger.arrays import CONFIDENCE, KIND, OTHER
from biokeep.engine.finger.student import Student

# What a vendor that reports no qualities might keep.
CUTS = 0.15, 0.4


def spoiled(random, student, pixels):
    """The student knows these pictures too well, so it gets a part of one, made worse."""
    height, width = (round(side * random.uniform(0.65, 1)) for side in pixels.shape)
    top, left = random.integers(np.subtract(pixels.shape, (height, width)) + 1)
    return student(spoil(random, pixels[top : top + height, left : left + width]))


def unrated(random, minutiae, cut):
    kept = minutiae[minutiae[:, CONFIDENCE] >= cut * minutiae[:, CONFIDENCE].max(initial=0)]
    kept[:, CONFIDENCE] = 1
    if random.random() < 0.2:
        kept[:, KIND] = OTHER
    return kept


def from_nbis(nbis, item):
    template = extract(engines.load("finger"), nbis_sample(nbis, item))
    return template.minutiae if template else np.empty((0, 5), np.float32)


def main():
    parser = arguments(__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("sightings", type=Path)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    labelled = pickle.loads(options.labels.read_bytes())
    random, student, nbis, sets = np.random.default_rng(0), Student(), nbis_extractor(), {}
    for name in TRAINING_SETS:
        items = options.prints.pictures(name)
        sources = {
            "student": [student(pixels) for pixels, _ in labelled[name]],
            "spoiled": [spoiled(random, student, pixels) for pixels, _ in labelled[name]],
            "leader": [views[0] for _, views in labelled[name]],
            "nbis": [from_nbis(nbis, item) for item in items],
        }
        sources["leader unrated"] = [
            unrated(random, each, random.uniform(*CUTS)) for each in sources["leader"]
        ]
        sources["nbis unrated"] = [
            unrated(random, each, random.uniform(0, CUTS[0])) for each in sources["nbis"]
        ]
        sets[name] = [item.person for item in items], sources
    options.sightings.write_bytes(pickle.dumps(sets))


if __name__ == "__main__":
    main()
