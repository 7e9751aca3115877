import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from biokeep.engine import SampleError
from biokeep.engine.face.index import SHORTLIST, _Block
from biokeep.engine.face.projection import unit
from biokeep.engine.face.template import whole


@pytest.fixture(scope="module")
def crowd(builtin, head, jpeg):
    """Makes templates that lie about one real face, as closely as different people's do."""
    real = builtin.extract(jpeg(head))

    def crowd(count, seed=0, about=real, spread=0.05):
        noise = np.random.default_rng(seed).normal(0, spread, (count, len(real.vector)))
        vectors = whole(unit(unit(np.float32(about.vector)) + noise))
        commonness = np.random.default_rng(seed).integers(0, 6000, count).tolist()
        return [replace(real, vector=row, commonness=c) for row, c in zip(vectors, commonness, strict=True)]

    return crowd


def filled(engine, templates):
    index = engine.index()
    index.add_dumped(range(len(templates)), [engine.dumps(template) for template in templates])
    return index


def test_a_small_index_ranks_exactly_as_compare_does(builtin, crowd):
    probe, *templates = crowd(3001)
    scores = [(key, builtin.compare(probe, template)) for key, template in enumerate(templates)]
    assert filled(builtin, templates).search(probe, 5) == sorted(scores, key=lambda pair: -pair[1])[:5]


def test_a_shortlisting_index_finds_every_mate_with_its_exact_score(builtin, crowd):
    templates = crowd(8 * SHORTLIST)
    index = filled(builtin, templates)
    for key in range(0, len(templates), 331):
        (probe,) = crowd(1, seed=key + 1, about=templates[key], spread=0.03)
        assert index.search(probe, 1) == [(key, builtin.compare(probe, templates[key]))]


def test_a_removed_template_is_gone_at_once_and_its_place_is_reused(builtin, crowd):
    newcomer, *templates = crowd(1501)
    index = filled(builtin, templates)
    for key in (1200, 1200, -5):
        index.remove(key)
    assert len(index) == 1499
    assert 1200 not in dict(index.search(templates[1200], 2000))
    index.add(2**40, newcomer)
    assert (index.search(newcomer, 1)[0][0], len(index)) == (2**40, 1500)


def test_an_empty_index_finds_nothing(builtin, crowd):
    (template,) = crowd(1)
    assert builtin.index().search(template, 3) == []
    emptied = filled(builtin, [template])
    emptied.remove(0)
    assert emptied.search(template, 3) == []


def test_a_batch_with_a_damaged_template_adds_nothing(builtin, crowd):
    index = builtin.index()
    with pytest.raises(SampleError):
        index.add_dumped([1, 2], [builtin.dumps(crowd(1)[0]), b"damaged"])
    assert len(index) == 0


def test_a_search_never_gives_one_key_the_score_of_another(builtin, crowd):
    templates = crowd(1200)
    index = filled(builtin, templates[:200])

    def churn():
        for key in range(200, len(templates)):
            index.remove(key - 200)
            index.add(key, templates[key])

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(churn)
        results = [index.search(templates[0], 20) for _ in range(300)]
        writer.result()
    assert all(
        score == builtin.compare(templates[0], templates[key]) for hits in results for key, score in hits
    )


def test_a_shortlist_stays_inside_its_block_while_templates_are_erased():
    block, vectors = _Block(1000, 4, None), np.ones((1000, 4), np.int16)
    block.put(np.arange(1000), vectors)
    done = threading.Event()

    def churn():
        while not done.is_set():
            for live in (False, True):
                block.live[990:] = live
                time.sleep(0)

    def strays():
        np.full(1000, -1)  # Freed at once, so a slot that is left unfilled shows as -1.
        return block.shortlist(vectors[0], 1).min() < 0

    with ThreadPoolExecutor(1) as pool:
        pool.submit(churn)
        found = any(strays() for _ in range(100_000))
        done.set()
    assert not found
