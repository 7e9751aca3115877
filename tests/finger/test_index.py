import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from biokeep.engine.finger.template import build


def index_of(engine, templates):
    index = engine.index()
    index.add_dumped(range(len(templates)), [engine.dumps(each) for each in templates])
    return index


@pytest.fixture(scope="module")
def crowd(template):
    """Enough strangers to set every stage of the search to work."""
    random = np.random.default_rng(0)
    made = []
    for n in range(1024):
        minutiae = template(n % 20).minutiae
        minutiae[:, :2] += random.normal(100, 25, (len(minutiae), 2))
        made.append(build(minutiae))
    return made * 8


def test_a_search_gives_the_scores_of_compare_best_first(engine, template):
    enrolled = [template(n) for n in range(10)]
    scores = [engine.compare(template(4, 1), each) for each in enrolled]
    found = index_of(engine, enrolled).search(template(4, 1), 3)
    assert found == sorted(enumerate(scores), key=lambda pair: -pair[1])[:3]


def test_mates_are_found_in_a_crowd(engine, template, crowd):
    index = index_of(engine, crowd)
    for n in range(20):
        index.add(10**12 + n, template(n))
    assert [index.search(template(n, 1), 1)[0][0] - 10**12 for n in range(20)] == list(range(20))
    assert len(index.search(template(0, 1), 5000)) == 5000


def test_a_template_takes_under_3000_bytes(engine, crowd):
    dumped = [engine.dumps(each) for each in crowd]
    tracemalloc.start()
    index = engine.index()
    index.add_dumped(range(len(dumped)), dumped)
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert taken / len(index) < 3000


@pytest.mark.parametrize(("position", "keys"), [(0, {0, 1, 2}), (2, {0, 1}), (7, {0, 2}), (5, {0})])
def test_position_filters_and_unknown_matches_all(engine, template, position, keys):
    enrolled = [engine.at_position(template(1), each) for each in (0, 2, 7)]
    probe = engine.at_position(template(1, 1), position)
    assert {key for key, _ in index_of(engine, enrolled).search(probe, 5)} == keys
    assert {key for key, each in enumerate(enrolled) if engine.compare(probe, each) > 0} == keys


def test_a_removed_template_is_gone_and_its_room_is_reused(engine, template):
    index = index_of(engine, [template(1)])
    index.remove(0)
    index.remove(99)
    assert (len(index), index.search(template(1), 5)) == (0, [])
    assert not any(page.any() for page in index._pages)
    index.add(5, engine.at_position(template(2), 1))
    assert [key for key, _ in index.search(template(1), 5)] == [5]
    assert index.search(engine.at_position(template(2), 2), 5) == []
    with pytest.raises(ValueError, match="already"):
        index.add(5, template(3))


def test_a_search_never_credits_a_match_to_the_key_that_took_its_slot(engine, template, crowd):
    index, mate, stranger, probe = index_of(engine, crowd[:300]), template(1), template(2), template(1, 1)
    with ThreadPoolExecutor(2) as pool:
        searches = [pool.submit(index.search, probe, 1) for _ in range(40)]
        while not searches[-1].done():
            for key, each in (1000, mate), (2000, stranger):
                index.add(key, each)
                index.remove(key)
    assert {key for search in searches for key, score in search.result() if score > 10} <= {1000}
