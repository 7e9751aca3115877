"""One against many: speed, memory, and agreement with comparing everything. Needs nbis-py 0.1.3.

Set by set, first impressions are enrolled among made-up strangers, and the other impressions are probes.
"""

import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import cv2
import numpy as np
from benchmarks.finger_data import HELD_OUT_SETS, SETS, arguments, extract, picture_sample
from benchmarks.finger_speed import SOURCEAFIS_COMPARES, race_all
from training.simulate import new_finger

from biokeep import engine as engines
from biokeep.engine.finger import matching
from biokeep.engine.finger.template import build, records_from


def enrol_and_probe(engine, items):
    """Each finger's first template, and the other templates with the number of their finger."""
    enrolled, numbers, probes = [], {}, []
    for item in items:
        if (template := extract(engine, picture_sample(item))) is None:
            continue
        if item.person in numbers:
            probes.append((template, numbers[item.person]))
        else:
            numbers[item.person] = len(enrolled)
            enrolled.append(template)
    return enrolled, probes


def spread(items, count):
    return items[:: max(len(items) // count, 1)][:count]


def strangers(sets, count):
    random = np.random.default_rng(1)
    styles = [probe.minutiae for _, probes in sets.values() for probe, _ in spread(probes, 70)]
    return [build(new_finger(random, styles[n])) for n in random.integers(len(styles), size=count)]


def searches_per_second(index, probes, threads):
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        list(pool.map(lambda probe: index.search(probe, 10), probes))
        return len(probes) / (time.perf_counter() - start)


def report_speed(engine, index, probes, prints):
    peer_before, start = race_all(engine, prints, 4)[0], time.thread_time()
    for probe in probes:
        index.search(probe, 10)
    ours = (time.thread_time() - start) / len(probes) / len(index)
    peer_after = race_all(engine, prints, 4)[0]
    theirs = SOURCEAFIS_COMPARES * mean(times["nbis compare"] for times in (peer_before, peer_after))
    print(f"search {ours * 1e6:.2f} us a template; SourceAFIS {theirs * 1e6:.1f} us ({theirs / ours:.0f}x)")
    turns = [[searches_per_second(index, probes[::2], threads) for threads in (1, 2)] for _ in range(4)]
    one, two = np.max(turns, axis=0)
    print(f"{one:.1f} searches a second on one thread, {two:.1f} on two ({two / one:.2f}x; needs idle cores)")


def agreement(engine, index, crowd, enrolled, probes):
    """For each probe: whether the first ranks agree, whether the search put the mate first, and whether it
    missed a mate that identification would have accepted."""
    keys = range(len(crowd), len(crowd) + len(enrolled))
    index.add_dumped(keys, [engine.dumps(template) for template in enrolled])
    records = np.concatenate([crowd, *(template.record for template in enrolled)])
    rows = []
    for probe, number in probes:
        found, best = index.search(probe, 1)[0][0], matching.similarities(probe, records).argmax()
        acceptable = engine.compare(probe, enrolled[number]) >= 3 + np.log10(len(index))
        rows.append((found == best, found == keys[number], acceptable and best == keys[number] != found))
    for key in keys:
        index.remove(key)
    return rows


def print_row(name, rows):
    same, mate, lost = np.sum(rows, axis=0)
    print(f"{name:18}{len(rows):8}{same / len(rows):17.1%}{mate / len(rows):12.1%}{lost:14}", flush=True)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--probes", type=int, default=35, help="of each set, to compare exhaustively")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    engine = engines.load("finger")
    engine.warm()
    sets = {name: enrol_and_probe(engine, options.prints.pictures(name)) for name in SETS}
    dumped = [engine.dumps(template) for template in strangers(sets, options.size)]

    tracemalloc.start()
    index = engine.index()
    index.add_dumped(range(len(dumped)), dumped)
    print(f"{len(index):,} templates, {tracemalloc.get_traced_memory()[0] / len(index):.0f} bytes each")
    tracemalloc.stop()

    timed = [probe for _, probes in sets.values() for probe, _ in spread(probes, 6)]
    report_speed(engine, index, timed, options.prints)
    if options.probes:
        crowd, rows = records_from(b"".join(dumped), len(dumped)), {}
        print(f"{'':18}{'probes':>8}{'same first rank':>17}{'mate first':>12}{'matches lost':>14}")
        for name, (enrolled, probes) in sets.items():
            rows[name] = agreement(engine, index, crowd, enrolled, spread(probes, options.probes))
            print_row(name, rows[name])
        for name, group in ("held out", HELD_OUT_SETS), ("all", SETS):
            print_row(name, [row for each in group for row in rows[each]])


if __name__ == "__main__":
    main()
