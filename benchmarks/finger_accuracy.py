"""Error rates, calibration and the worth of the quality score, by the protocol of the shared prints."""

import numpy as np
from benchmarks.finger_data import (
    HELD_OUT_SETS,
    SETS,
    SETS_WITH_NBIS_RECORDS,
    TRAINING_SETS,
    arguments,
    extract,
    nbis_extractor,
    nbis_sample,
    picture_sample,
)

from biokeep import engine as engines
from biokeep.evaluation import Rates, evaluate, split_pairs

GROUPS = {"fitted on": TRAINING_SETS, "held out": HELD_OUT_SETS, "all": SETS}
REJECTED_SHARES = 0, 0.05, 0.1, 0.2


def report(title, by_set):
    columns = "EER", "FNMR@0.1%", "FMR at 3", "FMR at 4", "FNMR at 4"
    print(f"\n{title}\n{'':18}" + "".join(f"{column:>11}" for column in columns))
    pools = {
        name: Rates.pooled(by_set[each] for each in group)
        for name, group in GROUPS.items()
        if by_set.keys() >= set(group)
    }
    for name, rates in (by_set | pools).items():
        print(f"{name:18}{rates.eer():11.2%}{rates.fnmr_at_fmr(1e-3):11.2%}", end="")
        print(f"{rates.fmr(3):11.3%}{rates.fmr(4):11.4%}{rates.fnmr(4):11.2%}", flush=True)


def crossed(engine, probes, references, items):
    """Rates of one source's templates against another's. A refused sample misses all its mates."""
    rows, columns = ([n for n, each in enumerate(side) if each] for side in (probes, references))
    scores = np.full((len(items), len(items)), np.nan)
    scores[np.ix_(rows, columns)] = engine.compare_matrix(
        [probes[n] for n in rows], [references[n] for n in columns]
    )
    return Rates(*split_pairs(scores, [item.person for item in items]))


def report_quality(engine, evaluations):
    def without_worst(evaluation, share):
        captures = evaluation.captures
        scores = [-1 if each.error else engine.quality(each.template).score for each in captures]
        kept = np.sort(np.argsort(scores, kind="stable")[round(share * len(captures)) :])
        return Rates(*split_pairs(evaluation.pairs.scores[np.ix_(kept, kept)], evaluation.pairs.person[kept]))

    print("\nFNMR at score 4 without each set's pictures of lowest quality")
    print(f"{'':18}" + "".join(f"{share:11.0%}" for share in REJECTED_SHARES) + "   not enrollable")
    for name, group in GROUPS.items():
        chosen = [evaluations[each] for each in group]
        pools = [Rates.pooled(without_worst(each, share) for each in chosen) for share in REJECTED_SHARES]
        refused = [not capture.usable for each in chosen for capture in each.captures]
        print(f"{name:18}" + "".join(f"{pool.fnmr(4):11.2%}" for pool in pools), end="")
        print(f"   {sum(refused)} of {len(refused)}")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--engine", default="finger")
    parser.add_argument("--nbis", action="store_true", help="also run nbis-py's extractor on all nine sets")
    options = parser.parse_args()
    engine, prints = engines.load(options.engine), options.prints

    evaluations = {name: evaluate(engine, prints.pictures(name)) for name in SETS}
    report("Pictures", {name: each.rates for name, each in evaluations.items()})
    failed = [capture for each in evaluations.values() for capture in each.captures if capture.error]
    print(f"{len(failed)} pictures gave no template; their genuine pairs count as missed")
    report_quality(engine, evaluations)
    records = {name: evaluate(engine, prints.nbis_records(name)).rates for name in SETS_WITH_NBIS_RECORDS}
    report("NBIS records", records)
    if options.nbis:
        nbis, alone, mixed = nbis_extractor(), {}, {}
        for name in SETS:
            items = prints.pictures(name)
            ours = [extract(engine, picture_sample(item)) for item in items]
            theirs = [extract(engine, nbis_sample(nbis, item)) for item in items]
            alone[name], mixed[name] = (crossed(engine, probes, theirs, items) for probes in (theirs, ours))
        report("NBIS minutiae", alone)
        report("Pictures against NBIS minutiae", mixed)


if __name__ == "__main__":
    main()
