import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from biokeep.engine import EngineUnavailableError, Modality, Sample, SampleError, load
from biokeep.engine.face.precision import Precision, supported_precisions
from biokeep.engine.face.standard import RECIPES
from biokeep.engine.finger.synthetic import impression

CERTAIN = 6


def refusal(engine, data, **options):
    with pytest.raises(SampleError) as raised:
        engine.extract(data, **options)
    return raised.value


def scene(size, *placed):
    picture = Image.new("RGB", size, (110, 120, 130))
    for image, corner in placed:
        picture.paste(image, corner)
    return picture


def test_a_person_matches_another_picture_of_themselves_and_not_a_stranger(engine, reference, people, jpeg):
    changed = ImageEnhance.Brightness(ImageOps.mirror(people["astronaut"]).rotate(12)).enhance(0.7)
    assert engine.compare(engine.extract(jpeg(changed)), reference) > CERTAIN
    assert engine.compare(engine.extract(jpeg(people["admiral"])), reference) < 2


def test_a_tight_grey_crop_matches(engine, reference, people, jpeg):
    crop = people["astronaut"].crop((172, 55, 276, 181)).resize((92, 112)).convert("L")
    assert engine.compare(engine.extract(jpeg(crop)), reference) > CERTAIN


def test_a_small_face_in_48_megapixels_matches(engine, reference, head, jpeg):
    template = engine.extract(jpeg(scene((8064, 6048), (head, (6500, 4100)))))
    assert engine.compare(template, reference) > CERTAIN
    assert np.abs(template.landmarks - (6500 - 125 + (4100 - 20) * 1j) - reference.landmarks).max() < 4


@pytest.mark.parametrize("left", range(700, 1101, 100))
def test_a_face_is_found_across_the_seams_of_a_large_picture(engine, reference, head, jpeg, left):
    picture = scene((1920, 1080), (head.resize((130, 130)), (left, 400)))
    assert engine.compare(engine.extract(jpeg(picture)), reference) > 4


@pytest.mark.parametrize("clockwise", [90, 180, 270])
def test_a_sideways_camera_works_and_is_reported(engine, reference, people, jpeg, clockwise):
    data = jpeg(people["astronaut"].crop((0, 0, 512, 300)).rotate(-clockwise, expand=True))
    assert engine.compare(engine.extract(data), reference) > CERTAIN
    assert [face["rotation"] for face in engine.detect(Sample(Modality.FACE, data))["faces"]] == [clockwise]


def test_positions_are_those_of_the_upright_picture(engine, head):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = scene((3000, 2000), (head.resize((800, 800)), (100, 900))).rotate(90, expand=True)
    stored.save(data := io.BytesIO(), "JPEG", exif=exif)
    found = engine.detect(Sample(Modality.FACE, data.getvalue()))
    (face,) = found["faces"]
    assert (found["width"], found["height"], face["rotation"]) == (3000, 2000, 0)
    assert face["landmarks"]["right_eye"] == pytest.approx({"x": 414, "y": 1224}, abs=15)


@pytest.mark.parametrize("size", [(1, 1), (3, 4000), (640, 480)])
@pytest.mark.parametrize("colour", ["black", "white"])
def test_a_blank_picture_is_an_error(engine, jpeg, size, colour):
    assert refusal(engine, jpeg(Image.new("RGB", size, colour))).code == "blank_picture"


def test_a_fingerprint_or_noise_is_not_a_face(engine, jpeg):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    for pixels in (noise, *(impression(finger, 1) for finger in range(3))):
        assert refusal(engine, jpeg(pixels)).code == "no_face"


def test_a_truncated_picture_is_an_error(engine, head, jpeg):
    assert refusal(engine, jpeg(head)[:3000]).code == "damaged_picture"


def test_faces_of_similar_size_are_refused_unless_one_is_chosen(engine, reference, people, head, jpeg):
    data = jpeg(scene((900, 320), (head, (350, 60)), (people["admiral"].resize((282, 330)), (0, 0))))
    error = refusal(engine, data)
    assert (error.code, len(error.details["boxes"])) == ("several_faces", 2)
    assert engine.compare(engine.extract(data, face_choice="center"), reference) > CERTAIN
    assert engine.compare(engine.extract(data, face_choice="largest"), reference) < 2


def test_a_bystander_is_listed_but_never_matched(engine, reference, people, head, jpeg):
    data = jpeg(scene((800, 600), (people["admiral"], (0, 0)), (head, (560, 100))))
    assert engine.compare(engine.extract(data), reference) < 2
    found = json.loads(json.dumps(engine.detect(Sample(Modality.FACE, data))))
    assert [(face["chosen"], face["box"]["x"] > 560) for face in found["faces"]] == [
        (True, False),
        (False, True),
    ]


def test_a_stored_template_scores_and_is_judged_the_same(engine, reference, head, jpeg):
    probe, stored = engine.extract(jpeg(head)), engine.loads(engine.dumps(reference))
    assert engine.compare(probe, stored) == engine.compare(probe, reference)
    assert engine.compare_matrix([probe], [stored])[0, 0] == pytest.approx(engine.compare(probe, stored))
    assert engine.quality(stored) == engine.quality(reference)


def test_a_damaged_or_foreign_template_is_refused(engine, reference):
    dumped = engine.dumps(reference)
    for bad in (b"", dumped[:-1], b"\x09" + dumped[1:], dumped[:2] + bytes(4) + dumped[6:]):
        with pytest.raises(SampleError, match="another engine"):
            engine.loads(bad)


def test_threads_get_the_same_templates(engine, people, head, jpeg):
    pictures = [jpeg(image) for image in (*people.values(), head)] * 4
    with ThreadPoolExecutor(4) as pool:
        together = [engine.dumps(template) for template in pool.map(engine.extract, pictures)]
    assert together == [engine.dumps(engine.extract(picture)) for picture in pictures]


@pytest.mark.parametrize("precision", Precision)
def test_templates_from_other_processors_match(builtin, head, jpeg, precision):
    if precision not in supported_precisions():
        pytest.skip(f"this processor has no {precision} instructions")
    other = RECIPES["builtin"].engine(precision).extract(jpeg(head))
    assert builtin.compare(other, builtin.extract(jpeg(head))) > 9


def test_an_unknown_engine_is_named_as_such():
    with pytest.raises(EngineUnavailableError, match="models list"):
        load("../builtin")


@pytest.mark.parametrize("angle", [-35, 35])
def test_a_tilted_head_is_set_straight(engine, reference, people, jpeg, angle):
    tilted = engine.extract(jpeg(people["astronaut"].rotate(angle, Image.BICUBIC, center=(225, 120))))
    assert tilted.measures.roll - reference.measures.roll == pytest.approx(angle, abs=6)
    assert engine.compare(tilted, reference) > 9


def test_given_landmarks_are_used_in_place_of_the_detector(engine, reference, people, jpeg):
    pair = scene((1024, 600), (people["astronaut"], (0, 0)), (people["admiral"], (512, 0)))
    sample = Sample(Modality.FACE, jpeg(pair), landmarks=tuple(reference.landmarks))
    assert engine.compare(engine.extract_sample(sample), reference) > CERTAIN


def test_a_merged_template_matches_its_owner_alone(engine, reference, people, head, jpeg):
    merged = engine.merge([engine.extract(jpeg(view)) for view in (head.rotate(15), ImageOps.mirror(head))])
    assert engine.compare(reference, merged) > CERTAIN
    assert engine.compare(engine.extract(jpeg(people["admiral"])), merged) < 2


def test_matching_pairs_are_those_that_compare_accepts(engine, reference, people, head, jpeg):
    templates = [reference, engine.extract(jpeg(people["admiral"])), engine.extract(jpeg(head))]
    with ThreadPoolExecutor(2) as threads:
        found = list(engine.matching_pairs([engine.dumps(each) for each in templates], 4, threads))
    assert found == [[], [], [(0, engine.compare(templates[2], reference))]]
