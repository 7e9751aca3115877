"""The stated error rates, on real prints. The benchmarks give the figures in full."""

from functools import cache

import numpy as np
import pytest

from biokeep.engine import SampleError
from biokeep.evaluation import Rates, evaluate

HELD_OUT = ["fvc2000_db2_b", "fvc2002_db1_b", "fvc2004_db2_b"]


@pytest.fixture(scope="module")
def evaluation(engine, shared):
    return cache(lambda name: evaluate(engine, shared / "fingers" / name))


def templates(evaluation):
    return [capture.template for capture in evaluation.captures]


def test_error_rates_on_sensors_that_nothing_was_fitted_to(evaluation):
    by_set = [evaluation(name).rates for name in HELD_OUT]
    pooled = Rates.pooled(by_set)
    assert pooled.eer() <= 0.015
    assert pooled.fnmr_at_fmr(0.001) <= 0.033
    assert max(rates.fmr(3) for rates in by_set) <= 0.003
    assert pooled.fmr(4) <= 0.0003


def test_the_enrolled_are_identified_and_strangers_are_not(engine, evaluation):
    prints, index = templates(evaluation("neuro_crossmatch")), engine.index()
    for finger in range(40):
        index.add(finger, prints[8 * finger])
    found = {n: index.search(each, 1)[0] for n, each in enumerate(prints)}
    assert np.mean([found[n][0] == n // 8 and found[n][1] >= 4.6 for n in range(320) if n % 8]) >= 0.95
    assert max(found[n][1] for n in range(320, 408)) < 4.6


@pytest.mark.parametrize(
    ("name", "nbis_eer", "nbis_fnmr"),
    [("fvc2002_db1_b", 0.0448, 0.1143), ("neuro_crossmatch", 0.0056, 0.0091)],
)
def test_nbis_minutiae_match_better_than_in_nbis(engine, evaluation, name, nbis_eer, nbis_fnmr):
    theirs = evaluation(f"templates/{name}")
    assert theirs.rates.eer() < nbis_eer
    assert theirs.rates.fnmr_at_fmr(0.001) < nbis_fnmr
    assert theirs.rates.fmr(3) <= 0.003
    scores = engine.compare_matrix(templates(evaluation(name))[:80], templates(theirs)[:80])
    same = theirs.pairs.same[:80, :80]
    assert np.mean(scores[same] >= 4) >= 0.95
    assert np.mean(scores[~same] >= 4) <= 0.0003


def test_low_quality_predicts_misses(engine, evaluation):
    pairs = evaluation("fvc2004_db2_b").pairs
    quality = np.array(
        [engine.quality(each).score if each else 0 for each in templates(evaluation("fvc2004_db2_b"))]
    )
    missed, worse = ~(pairs.scores >= 4), np.minimum.outer(quality, quality)
    genuine = np.triu(pairs.same, 1)
    assert missed[genuine & (worse > np.percentile(quality, 10))].mean() < 0.7 * missed[genuine].mean()


@pytest.mark.parametrize("collection", ["orl", "lfw", "yale"])
def test_faces_are_refused(engine, shared, collection):
    paths = sorted((shared / "faces" / collection).glob("*/*.*"))
    for path in paths[:: len(paths) // 40]:
        with pytest.raises(SampleError, match="no fingerprint ridges"):
            engine.extract(path.read_bytes())
