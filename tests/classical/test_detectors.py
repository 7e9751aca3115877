import io

import numpy as np
import pytest
from PIL import Image

from biokeep.engine.face.finder import find_all
from biokeep.engine.face.photo import Photo
from biokeep.evaluation import EvaluationError, Workers
from biokeep.evaluation.detection import DETECTORS, matches, measure_detector
from support.samples import photo


@pytest.mark.parametrize("name", ["viola-jones", "features"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_face_is_found_with_or_without_colour(name, mode):
    image = Image.open(io.BytesIO(photo("collins"))).crop((100, 0, 356, 256)).convert(mode).convert("RGB")
    faces = find_all(DETECTORS[name](), Photo(np.asarray(image)))
    assert any(abs(face.landmarks[:2].mean() - (125 + 102j)) < 12 for face in faces)


@pytest.mark.parametrize("name", ["viola-jones", "features"])
@pytest.mark.parametrize("shape", [(1, 1), (13, 300), (120, 160)])
def test_a_blank_picture_has_no_face(name, shape):
    assert find_all(DETECTORS[name](), Photo(np.full((*shape, 3), (200, 150, 130), np.uint8))) == []


def test_a_face_is_found_once():
    assert (
        matches([(0, 0, 10, 10), (1, 1, 11, 11), (58, 58, 68, 68)], [(0, 0, 10, 10), (50, 50, 60, 60)]) == 1
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_evaluate_reads_marks_as_a_spreadsheet_saves_them(sqlite_site, tmp_path, encoding):
    (folder := tmp_path / "scenes").mkdir()
    (folder / "a.png").write_bytes(photo("collins"))
    marks = "Image;X1;Y1;X2;Y2\r\na.png;175,5;65;275;175\r\na.png;0;400;50;450\r\n"
    (folder / "faces.csv").write_text(marks, encoding)
    result = sqlite_site.json("evaluate", folder, "--detector", "viola-jones")
    assert (result["faces"], result["found"], result["recall"]) == (2, 1, 0.5)
    for bottom in ("low", "NaN", "50"):
        (folder / "faces.csv").write_text(marks.replace("450", bottom), encoding)
        with pytest.raises(EvaluationError, match="line 3"):
            measure_detector(DETECTORS["features"](), folder, Workers())
