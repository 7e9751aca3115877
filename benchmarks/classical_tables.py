"""Every face engine on ORL and Yale, Brunelli and Poggio's regions, and every detector on CMU/MIT."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
from face_data import Faces

from biokeep import engine as engines
from biokeep.engine import classical
from biokeep.engine.classical import chip, methods, regions
from biokeep.engine.face.photo import Photo
from biokeep.evaluation import Rates, Workers, split_pairs
from biokeep.evaluation.captures import face_in
from biokeep.evaluation.detection import DETECTORS, measure_detector

ENROLLED, DRAWS = 5, 20


class Collection:
    def __init__(self, faces: Faces, name: str) -> None:
        # Nine of Yale's pictures are there twice.
        loaded = [(face_in(item.path), item.person) for item in faces.items(name)]
        distinct = {sample.pixels("L").tobytes(): (sample, person) for sample, person in loaded}.values()
        self.samples, people = zip(*distinct, strict=True)
        self.name, self.people = name, np.array(people)
        self.heads = [self._head(sample) for sample in self.samples]
        rng, order = np.random.default_rng(0), np.arange(len(people))
        self.splits = [self._split(order), *(self._split(rng.permutation(order)) for _ in range(DRAWS))]

    def _head(self, sample):
        return chip.head(Photo(sample), engines.load("builtin").extract_sample(sample).landmarks)

    def _split(self, order: np.ndarray) -> np.ndarray:
        enrolled = np.zeros(len(order), bool)
        for person in set(self.people):
            enrolled[order[self.people[order] == person][:ENROLLED]] = True
        return enrolled

    def row(self, vectors_given) -> str:
        """`vectors_given` may learn from the enrolled pictures, so the EER is that of the others."""
        hits = []
        for enrolled in self.splits:
            vectors = vectors_given(enrolled)
            best = (vectors[~enrolled] @ vectors[enrolled].T).argmax(axis=1)
            hits.append(np.mean(self.people[enrolled][best] == self.people[~enrolled]))
        unseen = ~self.splits[0]
        probes = vectors_given(self.splits[0])[unseen]
        eer = Rates(*split_pairs(probes @ probes.T, self.people[unseen].tolist())).eer()
        return f"first five {hits[0]:6.1%}  random five {np.mean(hits[1:]):6.1%}  EER {eer:6.1%}"


def compare_engines(collection: Collection) -> None:
    vectors, contestants = {}, {name: engines.load(name) for name in ("sface", "builtin")}
    for name in classical.NAMES:
        rows = np.array([methods.FEATURES[name](*head) for head in collection.heads])

        def basis(enrolled, name=name, rows=rows):
            if name in classical.LEARNERS:
                return methods.learn(name, rows[enrolled], collection.people[enrolled])
            return None

        def projected(enrolled, rows=rows, basis=basis):
            learned = basis(enrolled)
            return np.array([learned.project(row) for row in rows], np.float64) if learned else rows

        vectors[name], contestants[name] = projected, methods.engine(name, basis(collection.splits[0]))
    times, templates = ({name: [] for name in contestants} for _ in range(2))
    for number, sample in enumerate(collection.samples):
        for name, engine in contestants.items():
            if name not in vectors or number % 4 == 0:
                started = time.thread_time()
                templates[name].append(engine.extract_sample(sample).vector)
                times[name].append(time.thread_time() - started)
    for name in contestants:
        row = collection.row(vectors.get(name, lambda _, name=name: np.array(templates[name], np.float64)))
        print(f"{collection.name:5} {name:11} {row}  {1000 * statistics.median(times[name]):5.1f} ms")
    patches = [regions.patches(*head) for head in collection.heads]
    for region in regions.REGIONS:
        alone = np.array([each[region] for each in patches])
        print(f"{collection.name:5}   {region:9} {collection.row(lambda _, alone=alone: alone)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the research data")
    faces = Faces(parser.parse_args().shared)
    for name in ("orl", "yale"):
        compare_engines(Collection(faces, name))
    for name, detector in DETECTORS.items():
        print(f"{name:11}", measure_detector(detector(), faces.folder / "cmu_mit", Workers(1)))


if __name__ == "__main__":
    main()
