import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

from biokeep.cli import main
from biokeep.engine import EngineUnavailableError, classical
from biokeep.engine.face import create, files


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def readiness():
    return {
        each["name"]: each["ready"] for each in json.loads(run("models", "list", "--json").stdout)["models"]
    }


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOKEEP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("BIOKEEP_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local hub. Returns a model file, and the path from which it is served."""
    file = files.ModelFile("maker/model", "model.onnx", 7, hashlib.sha256(b"weights").hexdigest())
    served = tmp_path / "hub/maker/model/resolve/main/model.onnx"
    served.parent.mkdir(parents=True)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield file, served
        server.shutdown()


def pooling_model(path, cell=8):
    """The plainest embedder: the mean colour of each cell of the aligned face."""
    text = f"""<ir_version: 8, opset_import: ["" : 13]>
    embed (float[N, 3, 112, 112] face) => (float[N, D] vector) {{
        cells = AveragePool<kernel_shape = [{cell}, {cell}], strides = [{cell}, {cell}]>(face)
        vector = Flatten(cells)
    }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def test_without_its_files_sface_says_what_to_run():
    not_ready = dict.fromkeys(("sface", "expression", "emotion", *classical.NAMES), False)
    assert readiness() == {"builtin": True} | not_ready
    with pytest.raises(EngineUnavailableError, match="biokeep models install PATH"):
        create("sface")
    assert "HF_HUB_OFFLINE" in run("models", "install").stderr


def test_sface_installs_from_a_folder_whatever_the_files_are_called(shared, tmp_path):
    for number, file in enumerate(files.SFACE_FILES):
        shutil.copy(file.find(shared / "models"), tmp_path / f"download ({number}).onnx")
    assert run("models", "install", tmp_path).exit_code == 0
    assert readiness()["sface"]


def test_a_missing_file_is_fetched_once(hub, models):
    file, served = hub
    served.write_bytes(b"weights")
    assert files.obtain(file) == [models / "model.onnx"]
    served.unlink()
    assert files.obtain(file)[0].read_bytes() == b"weights"


def test_an_altered_download_is_not_kept(hub, models):
    file, served = hub
    served.write_bytes(b"altered")
    with pytest.raises(EngineUnavailableError, match="SHA-256"):
        files.obtain(file)
    assert not models.exists()


def test_an_own_model_scores_nothing_until_evaluate_calibrates_it(shared, tmp_path):
    assert run("models", "install", pooling_model(tmp_path / "mine.onnx"), "--name", "mine").exit_code == 0
    assert not readiness()["mine"]
    with pytest.raises(EngineUnavailableError, match="not calibrated"):
        create("mine").index()

    for person in sorted((shared / "faces/orl").iterdir())[:12]:
        shutil.copytree(person, tmp_path / "people" / person.name)
    assert json.loads(run("evaluate", tmp_path / "people", "--engine", "mine", "--json").stdout)["eer"] < 0.3
    engine = create("mine")
    templates = [engine.extract(path.read_bytes()) for path in tmp_path.glob("people/*/01.png")]
    assert readiness()["mine"]
    assert np.median(engine.compare_matrix(templates, templates)) < 1 < engine.compare(*templates[:1] * 2)


def test_an_installed_model_is_never_replaced_by_another(tmp_path):
    for cell, exit_code in ((8, 0), (8, 0), (16, 1)):
        result = run("models", "install", pooling_model(tmp_path / "mine.onnx", cell), "--name", "mine")
        assert result.exit_code == exit_code
    assert "choose a new name" in result.stderr


@pytest.mark.parametrize(
    ("cell", "options", "cause"),
    [
        (8, [], "give it a --name"),
        (8, ["--name", "../up"], "letters, digits"),
        (8, ["--name", "sface"], "cannot be sface"),
        (112, ["--name", "mine"], "has 3 numbers"),
        (None, ["--name", "mine"], "cannot run the file"),
    ],
)
def test_a_mistake_is_named_and_installs_nothing(tmp_path, models, cell, options, cause):
    path = pooling_model(tmp_path / "mine.onnx", cell or 8)
    if not cell:
        path.write_text("<html>Please sign in</html>")
    assert cause in run("models", "install", path, *options).stderr
    assert not models.exists()
