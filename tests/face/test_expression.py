from pathlib import Path

import pytest

import biorecords
from biokeep.evaluation.expressions import Confusion, label_of
from biorecords.model.codes import Expression
from support.client import ok, problem, subject_path
from support.samples import photo


@pytest.fixture
def models(shared, monkeypatch):
    monkeypatch.setenv("BIOKEEP_MODELS", str(shared / "models"))


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOKEEP_MODELS", str(tmp_path / "models"))


def detect(api, face, **fields):
    return api.form("/v1/detect", face=face, gallery="g", **fields)


def exported(api, face, format):
    api.delete(subject_path("ada"))
    ok(api.enrol("ada", face=face))
    return biorecords.loads(
        api.get(subject_path("ada") + "/export", params={"format": format}).content
    ).only()


@pytest.mark.usefixtures("models")
def test_states_and_action_units_come_on_request(sqlite_api, shared):
    expected = {
        "normal": ("neutral", set(), None),
        "happy": ("smiling", {"AU12", "AU25"}, "Keep a neutral expression."),
        "sleepy": ("eyes_closed", {"AU43"}, "Open your eyes."),
        "surprised": ("mouth_open", {"AU1", "AU2", "AU25"}, "Close your mouth."),
    }
    for condition, (label, units, advice) in expected.items():
        picture = (shared / f"faces/yale/subject07/{condition}.png").read_bytes()
        (face,) = ok(detect(sqlite_api, picture, expression=True))["faces"]
        strengths = face["expression"]["action_units"]
        assert face["expression"]["label"] == label
        assert list(strengths) == [f"AU{n}" for n in (1, 2, 4, 12, 15, 25, 26, 43)]
        assert units <= {unit for unit, strength in strengths.items() if strength >= 0.5}
        assert advice is None or advice in face["quality"]["advice"]
    gaping = (shared / "faces/yale/subject01/surprised.png").read_bytes()
    (face,) = ok(detect(sqlite_api, gaping, expression=True))["faces"]
    assert face["expression"]["action_units"]["AU26"] >= 0.5
    assert not {"expression", "emotion"} & ok(detect(sqlite_api, picture))["faces"][0].keys()


@pytest.mark.usefixtures("models")
def test_emotions_wait_for_an_administrator_and_leave_no_trace(sqlite_api):
    operator, smile = sqlite_api.with_role("operator"), photo("collins")
    assert problem(detect(sqlite_api, smile, emotion=True)) == (403, "emotion_labels_off")
    assert problem(operator.patch("/v1/galleries/g", json={"emotion_labels": True})) == (403, "forbidden")
    ok(sqlite_api.patch("/v1/galleries/g", json={"emotion_labels": True}))
    assert problem(operator.form("/v1/detect", face=smile, emotion=True)) == (403, "emotion_labels_off")
    (face,) = ok(detect(operator, smile, emotion=True))["faces"]
    assert face["emotion"]["label"] == "happiness"
    assert sum(face["emotion"]["probabilities"].values()) == pytest.approx(1, abs=0.01)
    assert "happiness" not in sqlite_api.get("/v1/audit").text


@pytest.mark.usefixtures("models")
def test_an_export_states_the_expression(sqlite_api):
    smile, plain = photo("collins"), photo("hopper")
    assert (
        exported(sqlite_api, smile, "iso19794-5:2011").expression == Expression.SPECIFIED | Expression.SMILE
    )
    assert exported(sqlite_api, smile, "iso19794-5:2005").expression & Expression.JAW_OPEN
    assert exported(sqlite_api, plain, "iso19794-5:2005").expression & Expression.NEUTRAL


@pytest.mark.usefixtures("no_models")
def test_a_missing_model_is_named_and_stops_no_export(sqlite_api, tmp_path):
    refused = detect(sqlite_api, photo("collins"), expression=True)
    assert problem(refused) == (503, "model_missing")
    assert "face_landmark.tflite" in refused.text
    assert not exported(sqlite_api, photo("collins"), "iso19794-5:2011").expression
    (tmp_path / "models").mkdir()
    (tmp_path / "models/face_landmark.tflite").write_bytes(b"<html>")
    assert problem(detect(sqlite_api, photo("collins"), expression=True)) == (503, "bad_model")


@pytest.mark.usefixtures("no_models")
def test_the_models_install_from_a_folder_and_are_evaluated(sqlite_site, shared):
    sqlite_site.run("models", "install", shared / "models/face_mesh")
    result = sqlite_site.json("evaluate", shared / "faces/yale", "--expression", "states")
    assert (result["samples"], result["unlabelled"]) == (60, 104)
    assert result["macro_f1"] > 0.8
    refused = sqlite_site.run("evaluate", shared / "faces/yale", "--expression", "emotions", fails=True)
    assert "mini_xception.onnx" in refused.stderr


def test_figures_follow_from_the_confusion_matrix():
    result = Confusion.of([("a", "a"), ("a", "a"), ("a", "failed"), ("b", "a"), ("b", "c")], "abc", 0)
    a, b = result.classes.values()
    assert (a.precision, a.recall, a.f1) == (2 / 3, 2 / 3, 2 / 3)
    assert (b.precision, b.recall, b.f1) == (None, 0, 0)
    assert (result.accuracy, result.confusion["b"]["c"]) == (0.4, 1)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Eyes Closed/1.jpg", "eyes_closed"),
        ("subject01.happy.gif", "smiling"),
        ("neutral/ann_smile2.png", "smiling"),
        ("unhappy/1.jpg", None),
        ("neutral-or-smiling.png", None),
    ],
)
def test_a_label_is_a_word_of_the_path(name, label):
    assert label_of(Path(name), "states") == label
