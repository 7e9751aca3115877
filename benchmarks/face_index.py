"""A million face templates: load time, memory, search time beside faiss, and mates lost to the shortlist."""

import math
import statistics
import time
import tracemalloc
from dataclasses import replace

import faiss
import numpy as np
from face_data import Faces, arguments

from biokeep import engine as engines
from biokeep.engine.face.projection import unit
from biokeep.engine.face.template import UNIT, whole

K = 10
TIMED_SEARCHES = 60
WEAK_MATES = 3000


def strangers_like(vectors, count, random):
    """Drawn with the mean, covariance and lengths of real vectors."""
    variances, axes = np.linalg.eigh(np.cov(vectors.T))
    mixing = np.float32(axes * np.sqrt(variances.clip(0))).T
    drawn = random.standard_normal((count, len(mixing)), np.float32) @ mixing + vectors.mean(axis=0)
    return unit(drawn) * random.choice(np.linalg.norm(vectors, axis=1), (count, 1))


def weak_mates(engine, references, strangers, threshold, random):
    """The hardest case: each reference is mixed with a stranger until it only just passes the threshold."""
    for key, stranger in zip(random.choice(list(references), len(strangers)), strangers, strict=True):
        reference, low, high = references[key], 0.0, 1.0
        probe = reference
        for _ in range(10):
            share = (low + high) / 2
            mixed = replace(
                reference, vector=whole(unit((1 - share) * reference.vector / UNIT + share * stranger))
            )
            if engine.compare(mixed, reference) >= threshold:
                probe, low = mixed, share
            else:
                high = share
        yield probe, key


def report_recall(label, engine, index, references, searches, threshold):
    due = [(probe, key) for probe, key in searches if engine.compare(probe, references[key]) >= threshold]
    found = sum((key, engine.compare(probe, references[key])) in index.search(probe, K) for probe, key in due)
    print(f"  {label} over {threshold:g}: found {found} of {len(due)} ({found / len(due):.2%}), exact scores")


def report_speed(index, vectors, probes):
    faiss.omp_set_num_threads(1)
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(np.float32(vectors) / UNIT)
    ours, theirs = [], []
    for probe in probes:
        query = np.float32(probe.vector[None]) / UNIT
        start = time.process_time()
        index.search(probe, K)
        middle = time.process_time()
        flat.search(query, K)
        ours.append(middle - start)
        theirs.append(time.process_time() - middle)
    ours, theirs = (1000 * statistics.median(times) for times in (ours, theirs))
    print(f"  search: {ours:.2f} ms, faiss IndexFlatIP {theirs:.2f} ms ({theirs / ours:.1f}x)")


def report(name, faces, size):
    engine, random = engines.load(name), np.random.default_rng(0)
    engine.warm()
    keys, references, searches = {}, {}, []
    free_keys = iter(random.permutation(size).tolist())
    for item in filter(faces.is_held_out, faces.items("lfw")):
        template = engine.extract(item.path.read_bytes(), face_choice="center")
        if item.person in keys:
            searches.append((template, keys[item.person]))
        else:
            keys[item.person] = next(free_keys)
            references[keys[item.person]] = template

    real = np.float32([reference.vector for reference in references.values()]) / UNIT
    vectors = whole(strangers_like(real, size, random))
    vectors[list(references)] = [reference.vector for reference in references.values()]
    commonness = random.choice([reference.commonness for reference in references.values()], size)
    commonness[list(references)] = [reference.commonness for reference in references.values()]
    dumped = [
        engine.dumps(replace(template, vector=vector, commonness=common))
        for vector, common in zip(vectors, commonness, strict=True)
    ]

    index = engine.index()
    tracemalloc.start()
    start = time.process_time()
    index.add_dumped(range(size), dumped)
    seconds, (held, peak) = time.process_time() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"{name}: {size:,} loaded in {seconds:.2f} s; {held / 1e9:.2f} GB, {peak / 1e9:.2f} GB at the peak")

    report_speed(index, vectors, [probe for probe, _ in searches[:TIMED_SEARCHES]])
    threshold = 3 + math.log10(size)
    weak = weak_mates(engine, references, strangers_like(real, WEAK_MATES, random), threshold, random)
    report_recall("real mates", engine, index, references, searches, threshold)
    report_recall("real mates", engine, index, references, searches, 6)
    report_recall("mates made to be just", engine, index, references, list(weak), threshold)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    options = parser.parse_args()
    for name in options.engine:
        report(name, Faces(options.shared), options.size)
