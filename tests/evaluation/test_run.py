import json
import shutil

import numpy as np
import pytest

import biorecords
from biokeep.evaluation import EvaluationError, Item, Workers, evaluate
from biokeep.evaluation.summary import to_json
from biorecords.pictures import PictureCodec


def figures(evaluation):
    varying = ("extract_cpu_ms", "left_out")
    return {key: value for key, value in to_json(evaluation).items() if key not in varying}


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_pair_is_scored_once_with_the_earlier_file_as_probe(engine, save, tmp_path, jobs):
    for n in range(70):
        save(f"{n // 2:02}_{n}.png", n // 2, n, contrast=30 * (n != 5))
    engine.compare = lambda a, b: float(a[0] * 256 + b[0])
    result = evaluate(engine, tmp_path / "set", workers=Workers(jobs))
    first = np.array([np.nan if each.error else each.template[0] for each in result.captures])
    above = np.triu_indices(70, 1)
    np.testing.assert_array_equal(result.pairs.scores[above], (first[:, None] * 256 + first)[above])


def test_a_clean_set_has_no_errors(engine, folder):
    found = to_json(evaluate(engine, str(folder)))
    assert (found["genuine_pairs"], found["impostor_pairs"]) == (12, 54)
    assert (found["eer"], found["rank1"], found["fpir"], found["fnir"], found["notes"]) == (0, 1, 0, 0, [])


def test_copies_change_nothing(engine, folder, save):
    clean = figures(evaluate(engine, folder))
    shutil.copy(folder / "p0/1.png", folder / "p0/1 - Copy.png")
    shutil.copytree(folder / "p1", folder / "p1 copy")
    save("p2/0.tiff", 2, 0, codec=PictureCodec.TIFF)
    result = evaluate(engine, folder)
    assert figures(result) == clean
    assert len(result.left_out) == 5


def test_a_sample_under_two_people_is_left_out(engine, folder):
    shutil.copy(folder / "p0/1.png", folder / "p1/9.png")
    result = evaluate(engine, folder)
    assert {each.name for each in result.left_out} == {"p0/1.png", "p1/9.png"}
    assert result.verification.fmr.value == 0


def test_failures_to_acquire_and_to_enrol(engine, folder, save):
    save("p0/blank.png", 0, 9, contrast=0)
    save("p1/blank.png", 1, 9, contrast=0)
    save("faint/0.png", 7, 0, contrast=3)
    (folder / "p2/empty.JPG").touch()
    found = to_json(evaluate(engine, folder))
    assert (found["failure_to_acquire"], found["failure_to_enrol"]) == (3 / 16, 1 / 5)
    assert (found["fnmr"], found["fnmr_without_failures"]) == (9 / 21, 0)
    assert [each["name"] for each in found["failures"]] == ["p0/blank.png", "p1/blank.png", "p2/empty.JPG"]


def test_a_record_gives_each_view_and_each_finger_is_a_person(engine, save, tmp_path):
    for owner in range(2):
        views = [
            biorecords.finger_image_record(save("x", owner * 10 + finger, shot).read_bytes(), position=finger)
            for finger in (2, 7)
            for shot in range(2)
        ]
        record = biorecords.combine(views, "iso19794-4:2011")
        (tmp_path / f"set/{owner}_1.bin").write_bytes(biorecords.dumps(record))
    result = evaluate(engine, [Item(f"{n}.bin", str(n), tmp_path / f"set/{n}_1.bin") for n in range(2)])
    assert (result.people, result.rates.genuine_pairs, result.rates.eer()) == (4, 4, 0)
    assert result.captures[1].item.name == "0.bin#2"


@pytest.mark.parametrize(
    ("shots", "contrast", "code"),
    [
        ([(0, 0), (0, 1)], 30, "too_few_samples"),
        ([(0, 0), (1, 0)], 30, "too_few_samples"),
        ([(0, 0), (0, 1), (1, 0)], 0, "no_templates"),
    ],
)
def test_sets_with_nothing_to_measure_are_refused(engine, save, tmp_path, shots, contrast, code):
    for person, shot in shots:
        save(f"{person}_{shot}.png", person, shot, contrast)
    with pytest.raises(EvaluationError) as refusal:
        evaluate(engine, tmp_path / "set")
    assert refusal.value.code == code


def test_an_own_model_is_calibrated_once_and_again_on_request(engine, save, tmp_path):
    for n in range(50):
        save(f"{n // 2}_{n}.png", n // 2, n)
    folder = tmp_path / "set"
    engine.calibration_file = tmp_path / "calibration.json"
    first, second = evaluate(engine, folder), evaluate(engine, folder)
    assert json.loads(engine.calibration_file.read_text())["people"] == first.fitted.people == 25
    assert second.fitted is None
    np.testing.assert_allclose(first.pairs.scores, second.pairs.scores, atol=1e-4)
    assert [promise.verdict for promise in first.verification.promises] == ["kept"] * 3 + ["untested"]
    assert evaluate(engine, folder, calibrate=True).fitted
    engine.version = "2"
    assert evaluate(engine, folder).fitted


def test_calibration_is_refused_when_built_in_or_on_few_people(engine, folder):
    with pytest.raises(EvaluationError, match="built in"):
        evaluate(engine, folder, calibrate=True)
    engine.calibration_file = folder / "calibration.json"
    with pytest.raises(EvaluationError, match="this folder has 4"):
        evaluate(engine, folder)
    assert not engine.calibration_file.exists()
