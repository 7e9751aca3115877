import csv
import json
import shutil

import pytest
from click.testing import CliRunner

from biokeep.cli import main
from biokeep.engine.finger.synthetic import impression
from biorecords.pictures import PictureCodec, encode


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


@pytest.fixture(scope="module")
def prints(tmp_path_factory):
    """Three fingers with two impressions each, among the clutter of a real folder."""
    folder = tmp_path_factory.mktemp("prints")
    for finger in (101, 102, 103):
        for number in (1, 2):
            picture = encode(impression(finger, number), PictureCodec.TIFF)
            (folder / f"{finger}_{number}.TIF").write_bytes(picture)
    shutil.copy(folder / "101_1.TIF", folder / "101_1 - Copy.TIF")
    for clutter in (".DS_Store", "._101_1.TIF", "Thumbs.db", "README.txt"):
        (folder / clutter).write_text("clutter")
    return folder


def test_json_goes_to_standard_output_and_progress_to_standard_error(prints, tmp_path):
    scores, report = tmp_path / "scores.csv", tmp_path / "report.html"
    result = run(prints, "--engine", "finger", "--dpi", 500, "--scores", scores, "--report", report, "--json")
    found = json.loads(result.stdout)
    assert (found["eer"], found["rank1"], found["genuine_pairs"], found["impostor_pairs"]) == (0, 1, 3, 12)
    assert [each["name"] for each in found["left_out"]] == ["README.txt", "101_1 - Copy.TIF"]
    assert "Extracting 7 files" in result.stderr
    assert len(list(csv.DictReader(scores.read_text().splitlines()))) == 15
    assert "data:image/jpeg" in report.read_text(encoding="utf-8")


def test_the_plain_output_names_every_figure(prints):
    output = run(prints, "--engine", "finger").stdout
    assert "6 samples of 3 fingers" in output
    for label in ("to acquire", "to enrol", "EER", "FMR", "FNMR", "Rank-1", "FPIR", "FNIR", "Min/Max"):
        assert label in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--engine", "builtin"], "The face engine refused"),
        (["--engine", "finger", "--calibrate"], "built in"),
        (["--engine", "finger", "--report", "no/such/folder.html"], "does not exist"),
        (["--engine", "finger", "--labels", "folders"], "one folder per person"),
    ],
)
def test_a_mistake_is_named(prints, arguments, cause):
    result = run(prints, *arguments)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert cause in result.stderr


def test_face_choice_settles_pictures_with_several_faces(shared, tmp_path):
    from PIL import Image

    for person in ("s01", "s02", "s03"):
        shutil.copytree(
            shared / "faces/orl" / person, tmp_path / person, ignore=shutil.ignore_patterns("0[3-9]*")
        )
    group = Image.new("L", (420, 200), 90)
    group.paste(Image.open(shared / "faces/orl/s01/03.png"), (164, 44))
    group.paste(Image.open(shared / "faces/orl/s09/03.png"), (20, 44))
    group.save(tmp_path / "s01/group.png")

    refused = json.loads(run(tmp_path, "--engine", "builtin", "--json").stdout)
    chosen = json.loads(run(tmp_path, "--engine", "builtin", "--face-choice", "center", "--json").stdout)
    assert [each["code"] for each in refused["failures"]] == ["several_faces"]
    assert "--face-choice" in refused["notes"][-1]
    assert (chosen["failures"], chosen["rank1"]) == ([], 1)
