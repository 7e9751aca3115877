import json
import math
from statistics import NormalDist

import numpy as np
import pytest

from biokeep.engine.calibration import Calibration, CalibrationError, fit, lowest


@pytest.fixture(scope="module")
def normal():
    return fit(np.random.default_rng(1).normal(0, 0.1, 300_000).astype(np.float32))


@pytest.mark.parametrize("score", [1, 2, 3, 4, 6, 8])
def test_the_promise_holds_inside_and_beyond_the_data(normal, score):
    true_score = -math.log10(NormalDist(0, 0.1).cdf(-normal.similarity(score)))
    assert true_score >= score
    assert score > normal.measured_up_to or true_score < score + 0.5


def test_the_promise_holds_for_an_exponential_tail():
    calibration = fit(np.random.default_rng(2).exponential(1, 300_000))
    assert all(math.exp(-calibration.similarity(score)) <= 10**-score for score in range(1, 10))


def test_the_promise_holds_for_tied_similarities():
    impostors = np.random.default_rng(3).poisson(0.7, 100_000)
    scores = fit(impostors).score_all(impostors)
    assert all(np.mean(scores >= score) <= 10**-score for score in (0.5, 1, 2, 3))


def test_one_float_an_array_and_the_inverse_agree(normal):
    raw = np.linspace(-0.3, 1, 501)
    scores = normal.score_all(raw)
    assert (np.diff(scores) > 0).all()
    assert [normal.score(each) for each in raw] == pytest.approx(scores, abs=1e-12)
    assert [normal.similarity(each) for each in scores] == pytest.approx(raw)


@pytest.mark.parametrize("raw", [-5, -math.inf, math.nan])
def test_no_likeness_scores_zero(normal, raw):
    assert normal.score(raw) == normal.score_all([raw])[0] == 0


def test_it_survives_json(normal):
    assert Calibration.from_json(json.loads(json.dumps(normal.to_json()))) == normal


def test_the_lowest_of_several_is_below_each(normal):
    other = fit(np.random.default_rng(4).laplace(-0.1, 0.07, 20_000))
    raw = np.linspace(-1, 2, 3001)
    ceiling = np.minimum(normal.score_all(raw), other.score_all(raw))
    assert (lowest([normal, other]).score_all(raw) <= ceiling + 1e-12).all()


@pytest.mark.parametrize("impostors", [np.arange(999), np.zeros(5000), np.append(np.arange(5000), np.nan)])
def test_unfit_impostors_are_refused(impostors):
    with pytest.raises(CalibrationError):
        fit(impostors)


@pytest.mark.parametrize(
    "change",
    [{"scores": [0, 0]}, {"scores": [1, 2]}, {"similarities": [1, 0]}, {"tail_slope": 0}, {"scores": None}],
)
def test_a_damaged_document_is_refused(change):
    with pytest.raises(CalibrationError):
        Calibration.from_json({"similarities": [0, 1], "scores": [0, 4], "tail_slope": 2} | change)
