import json

import numpy as np
import pytest

from biokeep.engine import Engine, Modality, Quality, SampleError
from biokeep.engine.calibration import Calibration
from biorecords import pictures


class PixelEngine(Engine):
    """The plainest real engine, correlation of pixels, so that the right answers are known."""

    name = "pixels"
    version = "1"
    modality = Modality.FINGER
    calibration_file = None

    def extract_sample(self, sample):
        pixels = sample.pixels("L").ravel().astype(np.float32)
        if not pixels.std():
            raise SampleError("blank", "the picture is blank")
        return pixels

    def quality(self, template):
        return Quality(50, usable=template.std() > 10)

    def similarity_matrix(self, probes, references):
        return np.corrcoef(probes, references)[: len(probes), len(probes) :].astype(np.float32)

    def compare(self, a, b):
        similarity = float(self.similarity_matrix([a], [b])[0, 0])
        if self.calibration_file:
            return Calibration.from_json(json.loads(self.calibration_file.read_text())).score(similarity)
        return max(10 * similarity, 0)

    def dumps(self, template):
        return template.tobytes()

    index = loads = warm = None


@pytest.fixture
def engine():
    return PixelEngine()


@pytest.fixture
def save(tmp_path):
    """Writes `name` under the folder `set`: a person's pattern plus the noise of one shot."""

    def save(name, person, shot, contrast=30, codec=pictures.PictureCodec.PNG):
        pattern = np.random.default_rng([person]).normal(size=(24, 24))
        noise = np.random.default_rng([person, shot, 1]).normal(size=(24, 24))
        pixels = (128 + contrast * (pattern + noise / 2)).clip(0, 255).astype(np.uint8)
        path = tmp_path / "set" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pictures.encode(pixels, codec))
        return path

    return save


@pytest.fixture
def folder(tmp_path, save):
    """Four people with three pictures each."""
    for person in range(4):
        for shot in range(3):
            save(f"p{person}/{shot}.png", person, shot)
    return tmp_path / "set"
