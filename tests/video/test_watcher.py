import itertools

import cv2
import numpy as np
import pytest

from biokeep import engine as engines
from biokeep.engine.face.standard import RECIPES
from biokeep.video import skin
from biokeep.video.watcher import Watcher
from support.samples import photo
from video.scenes import Scene, head

ADA, GRACE = head("collins", 200), head("hopper", 200)


@pytest.fixture(scope="module", params=["builtin", "sface"])
def engine(request):
    if request.param == "builtin":
        return engines.load("builtin")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIOKEEP_MODELS", str(request.getfixturevalue("shared") / "models"))
        return RECIPES["sface"].engine()


@pytest.fixture(scope="module")
def who(engine):
    """For each approach, the one person whom all its pictures show."""
    known = {"ada": engine.extract(photo("collins")), "grace": engine.extract(photo("hopper"))}

    def name_of(picture):
        template = engine.extract(picture, face_choice="center")
        return max(known, key=lambda name: engine.compare(template, known[name]))

    def watch(frames, **options):
        approaches = Watcher(engine, **options).approaches(frames)
        return ["+".join(sorted({*map(name_of, each.pictures)})) for each in approaches]

    return watch


def test_one_decision_for_each_approach(who):
    scene = Scene().show(1).show(3, (ADA, 0.3)).show(1).show(1, (ADA, 0.8)).show(3).show(2, (ADA, 0.5))
    assert who(scene.frames()) == ["ada", "ada"]


def test_someone_who_takes_anothers_place_is_a_new_approach(who):
    assert who(Scene().show(2, (ADA, 0.5)).show(3, (GRACE, 0.5)).frames()) == ["ada", "grace"]


def test_a_track_that_slides_to_another_head_brings_no_second_decision(who):
    near, far = head("collins", 260), head("hopper", 150)
    scene = Scene().show(2, (near, 0)).show(3, (far, 0.1), (near, 1))
    assert who(scene.frames()) == ["ada"]


def test_pictures_of_two_people_are_never_fused(who):
    assert who(Scene().show(0.2, (ADA, 0.5)).show(2, (GRACE, 0.5)).frames()) == ["grace"]


def test_someone_who_has_left_is_not_sent(who):
    assert who(Scene().show(0.5).show(0.2, (ADA, 0.5)).show(1).frames()) == []


def test_only_the_nearest_face_is_sent(who):
    assert who(Scene().show(2, (head("collins", 150), 0), (head("hopper", 300), 1)).frames()) == ["grace"]
    beside = Scene().show(2, (ADA, 0.5), (head("hopper", 190), 1))
    assert who(beside.frames()) == []
    assert who(beside.frames(), face_choice="center") == ["ada"]


def test_a_passer_by_is_not_sent(who):
    scene = Scene().show(2, (head("collins", 100), 0.5))
    assert who(scene.frames()) == []
    assert who(scene.frames(), eye_distance=15) == ["ada"]


@pytest.mark.parametrize(
    "look",
    [
        lambda picture: np.dstack([picture[..., 2]] * 3),
        lambda picture: picture[..., ::-1].copy(),
        lambda picture: (picture * [0.3, 0.35, 0.45]).astype(np.uint8),
    ],
    ids=["infrared", "blue", "dark"],
)
def test_colour_never_hides_a_face_that_stands_still(engine, look):
    (approach,) = Watcher(engine).approaches(Scene().show(1).show(3, (ADA, 0.5), sway=0).frames(look))
    assert approach.seconds < 3


def test_the_sharpest_frames_are_sent(engine):
    scene = Scene().show(0.3, (cv2.blur(ADA, (5, 5)), 0.5)).show(0.2, (ADA, 0.5))
    scene.show(2, (cv2.blur(ADA, (5, 5)), 0.5))
    (approach,) = Watcher(engine).approaches(scene.frames())
    sharpness = [engine.extract(picture).measures.sharpness for picture in approach.pictures]
    assert sharpness[0] > sharpness[-1] + 0.01


def test_a_sideways_camera(who):
    sideways = (
        Scene().show(2, (ADA, 0.5)).frames(lambda picture: cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE))
    )
    assert who(sideways, rotate=270) == ["ada"]


def test_an_idle_scene_is_searched_only_now_and_then(engine, monkeypatch):
    scans, scan = [], engine.detector.scan
    monkeypatch.setattr(engine.detector, "scan", lambda pixels: scans.append(1) or scan(pixels))
    assert not list(Watcher(engine).approaches(Scene().show(0.1).frames()))
    one_search = len(scans)
    grain = itertools.cycle(np.random.default_rng(0).integers(0, 36, (11, 360, 640, 3), np.uint8))
    night = Scene(rate=4).show(35).frames(lambda picture: cv2.add(picture, next(grain)))
    assert not list(Watcher(engine).approaches(night))
    assert len(scans) == 3 * one_search


def test_the_skin_model_follows_the_light():
    model, face = skin.SkinModel(), ADA[70:130, 70:130]
    blue = face[..., ::-1]
    assert model.mask(face).mean() > 0.8 > 0.1 > model.mask(blue).mean()
    for _ in range(30):
        model.learn(blue)
    assert model.mask(blue).mean() > 0.8 > 0.1 > model.mask(face).mean()
