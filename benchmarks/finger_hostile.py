"""How high templates of no finger score against the prints of the held-out sensors."""

import numpy as np
from benchmarks.finger_data import HELD_OUT_SETS, TRAINING_SETS, arguments, extract, picture_sample
from training import hostile

from biokeep import engine as engines
from biokeep.engine.finger.template import build


def main():
    prints = arguments(__doc__).parse_args().prints
    engine, random = engines.load("finger"), np.random.default_rng(2)

    def templates(sets, every):
        items = [item for name in sets for item in prints.pictures(name)[:80:every]]
        return [template for item in items if (template := extract(engine, picture_sample(item)))]

    known, victims = templates(TRAINING_SETS, 4), templates(HELD_OUT_SETS, 1)
    styles = [template.minutiae for template in known]
    groups = {
        "clouds, grids and whorls": [build(hostile.invent(random, styles)) for _ in range(1000)],
        "bred against other prints": hostile.breed(random, known, 200, 150),
    }
    for name, made in groups.items():
        scores = np.hstack([engine.compare_matrix(made, victims), engine.compare_matrix(victims, made).T])
        print(
            f"{len(made)} {name}: {np.mean(scores >= 3):.3%} of comparisons reach 3, "
            f"{np.mean(scores >= 4):.3%} reach 4 ({np.mean(scores >= 4, axis=1).max():.1%} for the worst "
            f"template); the highest score is {scores.max():.1f}"
        )


if __name__ == "__main__":
    main()
