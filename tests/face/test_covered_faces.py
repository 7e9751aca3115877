"""Strangers who share a mask or a harsh light must not match for that."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from biokeep.engine import Modality, Sample
from biokeep.evaluation import split_pairs

VERIFY = 4


def covered(image, landmarks, *, sunglasses):
    """Drawn in another way than the covers that the engines were fitted to."""
    right, left, nose, *mouth = landmarks
    across, chin, image = left - right, np.mean(mouth) + 0.65j * (left - right), image.copy()
    pen = ImageDraw.Draw(image)
    corners = [nose - across, nose - 0.25j * across, nose + across, chin + across / 2, chin - across / 2]
    pen.polygon([(corner.real, corner.imag) for corner in corners], (170, 200, 230))
    for eye in (right, left) if sunglasses else ():
        pen.circle((eye.real, eye.imag), 0.38 * abs(across), (20, 20, 25))
    return image


@pytest.fixture(scope="module")
def wearing(engine, jpeg):
    """The landmarks are given, so that no face escapes by going undetected."""

    def wearing(image, landmarks, *, sunglasses=False):
        picture = jpeg(covered(image, landmarks, sunglasses=sunglasses))
        return engine.extract_sample(Sample(Modality.FACE, picture, landmarks=tuple(landmarks)))

    return wearing


@pytest.fixture(scope="module")
def masked(engine, people, jpeg, wearing):
    return [wearing(image, engine.extract(jpeg(image)).landmarks) for image in people.values()]


def false_match_rate(engine, templates, people):
    return np.mean(split_pairs(engine.compare_matrix(templates, templates), people)[1] >= VERIFY)


def test_strangers_in_the_same_mask_do_not_match(engine, shared, wearing):
    with (shared / "faces/lfw/pairs.csv").open(newline="") as file:
        unfitted = {row["a"].split("/")[0]: row["a"] for row in csv.DictReader(file) if row["fold"] == "1"}
    paths = [shared / "faces/lfw" / name for name in unfitted.values()][:80]
    faces = [
        (Image.open(path).convert("RGB"), engine.extract(path.read_bytes(), face_choice="center").landmarks)
        for path in paths
    ]
    for sunglasses in (False, True):
        templates = [wearing(*face, sunglasses=sunglasses) for face in faces]
        # So few pairs cannot show less: this allows three of them.
        assert false_match_rate(engine, templates, range(len(faces))) < 1e-3


def test_strangers_under_the_same_bare_flash_do_not_match(engine, shared):
    paths = sorted((shared / "faces/yaleb").glob("*/*.png"))[::6]
    landmarks = (34 + 48j, 130 + 45j, 81 + 96j, 46 + 148j, 121 + 147j)
    templates = [
        engine.extract_sample(Sample(Modality.FACE, p.read_bytes(), landmarks=landmarks)) for p in paths
    ]
    assert false_match_rate(engine, templates, [path.parent.name for path in paths]) < 1e-3


def test_a_mask_counts_against_a_pair_only_if_both_wear_one(engine, reference, masked):
    def lost(a, b):
        plain = [replace(each, commonness=0) for each in (a, b)]
        return (engine.similarity_matrix(plain[:1], plain[1:]) - engine.similarity_matrix([a], [b])).item()

    assert lost(*masked) > 2 * lost(reference, masked[1]) >= 0


def test_every_way_of_comparing_masked_faces_gives_one_score(engine, reference, masked):
    templates, index = [reference, *masked], engine.index()
    dumped = [engine.dumps(each) for each in templates]
    index.add_dumped(range(3), dumped)
    scores = [engine.compare(masked[1], engine.loads(each)) for each in dumped]
    assert dict(index.search(masked[1], 3)) == dict(enumerate(scores))
    assert engine.compare_matrix(masked[1:], templates)[0] == pytest.approx(scores)
    with ThreadPoolExecutor(1) as threads:
        assert (1, scores[1]) in list(engine.matching_pairs(dumped, scores[1], threads))[2]


def test_merging_masked_faces_does_not_wash_the_mask_out(engine, masked):
    assert engine.merge(masked).commonness > min(each.commonness for each in masked) > 0
