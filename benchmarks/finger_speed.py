"""CPU time to extract and to compare on one thread, taking turns with NBIS. Needs nbis-py 0.1.3."""

import time
from collections import defaultdict
from itertools import combinations
from statistics import mean

import cv2
from benchmarks.finger_data import SETS, arguments, extract, nbis_extractor, picture_sample

from biokeep import engine as engines

# SourceAFIS's times as shares of nbis-py's, measured on these sets.
SOURCEAFIS_EXTRACTS, SOURCEAFIS_COMPARES = 0.99, 0.0664


def timed(spent, call, *inputs):
    start = time.thread_time()
    result = call(*inputs)
    spent.append(time.thread_time() - start)
    return result


def race(engine, items):
    """Mean seconds on one set: picture bytes to template, and one pair of strangers to a score."""
    nbis, spent, made = nbis_extractor(), defaultdict(list), []
    for item in items:
        theirs = timed(spent["nbis extract"], nbis.extract_minutiae, item.path.read_bytes())
        if ours := timed(spent["extract"], extract, engine, picture_sample(item)):
            made.append((item.person, ours, theirs))
    strangers = [(a, b) for a, b in combinations(made, 2) if a[0] != b[0]]
    for (_, ours, theirs), (_, other, their_other) in strangers[:: len(strangers) // 200 + 1]:
        timed(spent["nbis compare"], theirs.compare, their_other)
        timed(spent["compare"], engine.compare, ours, other)
    return {name: mean(seconds) for name, seconds in spent.items()}


def race_all(engine, prints, every=1):
    """Each set weighs the same. Returns the mean times, and the times of each set."""
    by_set = {name: race(engine, prints.pictures(name)[::every]) for name in SETS}
    return {key: mean(times[key] for times in by_set.values()) for key in by_set[SETS[0]]}, by_set


def main():
    parser = arguments(__doc__)
    parser.add_argument("--engine", default="finger")
    parser.add_argument("--every", type=int, default=1, help="time only every n-th picture")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    engine = engines.load(options.engine)
    engine.warm()
    pooled, by_set = race_all(engine, options.prints, options.every)
    print(f"{'':18}{'extract ms':>12}{'NBIS':>7}{'vs SourceAFIS':>15}", end="")
    print(f"{'compare us':>12}{'NBIS':>7}{'vs SourceAFIS':>15}")
    for name, times in (by_set | {"mean": pooled}).items():
        print(f"{name:18}", end="")
        for task, unit, share in ("extract", 1e3, SOURCEAFIS_EXTRACTS), ("compare", 1e6, SOURCEAFIS_COMPARES):
            ours, theirs = unit * times[task], unit * times[f"nbis {task}"]
            print(f"{ours:12.1f}{theirs:7.1f}{share * theirs / ours:14.1f}x", end="")
        print()


if __name__ == "__main__":
    main()
