import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biokeep.evaluation.rates import FAILED, Rates, split_pairs

scores = st.lists(st.integers(0, 12), min_size=1, max_size=25)
sets = st.lists(st.tuples(scores, scores), min_size=1, max_size=3)


def by_counting(pairs):
    thresholds = [*sorted({score for both in pairs for side in both for score in side}), math.inf]
    fmr = [np.mean([np.mean(np.array(impostor) >= t) for _, impostor in pairs]) for t in thresholds]
    fnmr = [np.mean([np.mean(np.array(genuine) < t) for genuine, _ in pairs]) for t in thresholds]
    return np.array(fmr), np.array(fnmr)


@given(sets, st.sampled_from([0, 0.05, 0.1, 0.25, 0.5]))
def test_fnmr_is_read_at_the_lowest_threshold_within_the_fmr(pairs, limit):
    fmr, fnmr = by_counting(pairs)
    pool = Rates.pooled(Rates(*both) for both in pairs)
    assert pool.fnmr_at_fmr(limit) == pytest.approx(fnmr[fmr <= limit + 1e-12][0])


@given(sets)
def test_eer_is_where_the_curves_cross(pairs):
    fmr, fnmr = by_counting(pairs)
    pool = Rates.pooled(Rates(*both) for both in pairs)
    assert pool.eer() == pytest.approx(np.interp(0, fnmr - fmr, fmr))


def test_a_score_at_the_threshold_is_accepted():
    rates = Rates([4, 3], [4, 0, 0, 0])
    assert (rates.fmr(4), rates.fnmr(4)) == (0.25, 0.5)


@pytest.mark.parametrize(
    ("genuine", "impostor", "eer"),
    [
        ([5, 6], [1, 2], 0),
        ([1, 2], [5, 6], 1),
        ([3], [3], 0.5),
        ([FAILED, 9, 9, 9], [0, 1], 0.25),
        ([FAILED], [0], 1),
    ],
)
def test_eer_of_plain_cases(genuine, impostor, eer):
    assert Rates(genuine, impostor).eer() == eer


def test_pooling_weighs_sets_equally_whatever_their_size():
    pool = Rates.pooled([Rates([9], [5] * 100), Rates([9], [0])])
    assert (pool.fmr(4), pool.impostor_pairs) == (0.5, 101)


def test_a_failed_sample_misses_its_mates_and_meets_no_impostor():
    nan = math.nan
    matrix = [[0, 7, nan, 1], [-1, 0, nan, 2], [nan] * 4, [-1, -1, nan, 0]]
    genuine, impostor = split_pairs(matrix, ["a", "a", "b", "b"])
    assert (genuine.tolist(), impostor.tolist()) == ([7, FAILED], [1, 2])


@pytest.mark.parametrize("impostor", [[], [1, math.nan]])
def test_missing_scores_are_refused(impostor):
    with pytest.raises(ValueError, match="impostor"):
        Rates([1], impostor)
