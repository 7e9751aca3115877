import json
import math

import numpy as np
import pytest

from biokeep.engine import SampleError
from biokeep.engine.face import resnet
from biokeep.engine.face.graph import Graph
from biokeep.engine.runtime import Network
from biokeep.evaluation import evaluate
from biorecords.pictures import decode


@pytest.fixture(scope="module")
def orl(engine, shared):
    return evaluate(engine, shared / "faces/orl")


def test_one_photo_each_identifies_thirty_people_and_none_of_ten_others(engine, orl):
    templates, index = [capture.template for capture in orl.captures], engine.index()
    for person in range(30):
        index.add(person, templates[10 * person])
    best = [index.search(template, 1)[0] for template in templates]
    named = [key if score >= math.log10(30 / 1e-3) else None for key, score in best]
    assert np.mean([named[n] == n // 10 for n in range(300) if n % 10]) >= 0.97
    assert named[300:] == [None] * 100


def test_scores_keep_their_promise_on_people_they_were_not_fitted_to(engine, orl, shared):
    for rates in (orl.rates, evaluate(engine, shared / "faces/yale").rates):
        assert all(rates.fmr(score) <= 3 * 10**-score for score in (3, 4))


def test_no_real_fingerprint_is_taken_for_a_face(engine, shared):
    for path in sorted((shared / "fingers").glob("*/*.png"))[::20]:
        with pytest.raises(SampleError):
            engine.extract(path.read_bytes())


def test_the_resnet_gives_what_dlib_gives(shared):
    folder, graph = shared / "models/dlib_check", Graph([1, 150, 150])
    chip, expected = folder / "chip.png", json.loads((folder / "embedding.json").read_text())["embedding"]
    embedding = Network(graph.model(resnet.build(graph)))(decode(chip.read_bytes(), "RGB")[None])[0]
    assert embedding.ravel() == pytest.approx(expected, abs=1e-5)
