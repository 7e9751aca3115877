import math

import numpy as np
import pytest

from biokeep.evaluation.identification import measure_identification
from biokeep.evaluation.pairs import Pairs
from biokeep.evaluation.separation import Pair, measure_separation
from biokeep.evaluation.verification import measure_verification

NAMES = ["a1", "a2", "a3", "b1", "b2", "c1", "c2"]


@pytest.fixture
def pairs():
    """a2 is easy, a3 looks more like b1 than like a1, b2 is first but under the threshold, and c2 failed."""
    scores = {"a1 a2": 9, "a1 a3": 5, "a2 a3": 7, "b1 b2": 3, "a3 b1": 6, "a2 c1": 1}
    matrix = np.zeros((7, 7))
    for pair, score in scores.items():
        matrix[tuple(map(NAMES.index, pair.split()))] = score
    matrix[:, 6] = math.nan
    return Pairs(matrix, [name[0] for name in NAMES])


def test_verification_at_the_default_threshold(pairs):
    result = measure_verification(pairs)
    assert (result.fmr.value, result.fnmr.value) == (1 / 11, 2 / 5)
    assert result.fnmr_without_failures == pytest.approx(1 / 4)
    assert [promise.false_matches for promise in result.promises] == [2, 1, 1, 1]
    assert [promise.verdict for promise in result.promises] == ["unclear", "unclear", "broken", "broken"]


def test_identification_enrols_the_first_sample(pairs):
    result = measure_identification(pairs, [True] * 7)
    assert (result.gallery_size, result.mated_searches, result.non_mated_searches) == (3, 4, 6)
    assert result.cmc.tolist() == [0.5, 0.75, 0.75]
    assert (result.rank1.value, result.fnir.value, result.fpir.value) == (0.5, 0.75, 1 / 6)
    assert (result.open_set.fmr(4), result.open_set.fnmr(4)) == (1 / 6, 0.75)


def test_an_unusable_sample_is_not_enrolled_but_still_searches(pairs):
    assert measure_identification(pairs, [name != "a1" for name in NAMES]).rank1.value == 0.75
    assert measure_identification(pairs, [name[0] == "a" for name in NAMES]) is None


def test_a_tie_is_not_a_hit_and_the_threshold_rises_with_the_gallery():
    result = measure_identification(Pairs(np.zeros((200, 200)), np.arange(200) // 2), [True] * 200)
    assert (result.rank1.value, result.threshold) == (0, 5)


def test_min_max_ratio_and_worst_pairs(pairs):
    result = measure_separation(pairs)
    assert result.min_max_ratio == pytest.approx(np.mean([6 / 1, 8 / 2, 6 / 7, 4 / 7, 4 / 1]))
    assert result.separated == 3 / 5
    assert result.worst_genuine == [Pair(3, 4, 3), Pair(0, 2, 5)]
    assert result.worst_impostor[:2] == [Pair(2, 3, 6), Pair(1, 5, 1)]


def population(random, people=30, shots=6):
    """Scores with unit variance, most of it owed to who is compared. The means are 5 and 2."""
    person = np.arange(people).repeat(shots)
    ease, likeness = random.normal(size=people)[person], random.normal(size=(people, people))
    genuine = 5 + 0.8 * ease[:, None]
    impostor = 2 + 0.4 * (ease[:, None] + ease) + math.sqrt(0.32) * likeness[np.ix_(person, person)]
    noise = 0.6 * random.normal(size=(len(person), len(person)))
    return Pairs(np.where(person[:, None] == person, genuine, impostor) + noise, person)


def test_intervals_cover_the_truth_when_pairs_share_people():
    random = np.random.default_rng(0)
    results = [measure_verification(population(random)) for _ in range(150)]
    for name, truth in {"fnmr": 0.1587, "fmr": 0.02275, "eer": 0.0668}.items():
        estimates = [getattr(result, name) for result in results]
        assert np.mean([each.low <= truth <= each.high for each in estimates]) > 0.9
        width = np.mean([each.high - each.low for each in estimates])
        assert width < 8 * np.std([each.value for each in estimates])


def test_no_errors_on_few_people_is_not_proof():
    person = np.arange(10).repeat(8)
    result = measure_verification(Pairs(9 * (person[:, None] == person), person))
    assert (result.eer.value, result.fmr.value, result.fnmr.value) == (0, 0, 0)
    assert min(result.eer.high, result.fmr.high, result.fnmr.high) > 0.05
