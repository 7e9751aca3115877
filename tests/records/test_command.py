import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import biorecords
from biokeep.cli import main
from biorecords import Kind, pictures

from . import examples

FINGER = examples.file(Kind.MINUTIAE, "iso19794-2:2011")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/deep").mkdir(parents=True)
    Path("in/a.fmr").write_bytes(FINGER)
    Path("in/deep/a.fmr").write_bytes(FINGER + b"\0")
    for clutter in (".DS_Store", "Thumbs.db"):
        Path("in", clutter).write_bytes(b"\0\0\0\1Bud1")


def run(command, **options):
    return CliRunner().invoke(main, ["record", *command.split()], catch_exceptions=False, **options)


def test_inspect_gives_a_line_for_each_sample():
    result = run("inspect in/a.fmr")
    assert result.exit_code == 0
    assert "[0] minutiae, left index, 12 points, 300x320, 500 dpi, quality 77" in result.stdout


def test_json_is_an_object_for_a_file_and_a_list_for_a_folder():
    assert len(json.loads(run("inspect --json in/a.fmr").stdout)["representations"][0]["minutiae"]) == 12
    assert [document["trailing_bytes"] for document in json.loads(run("inspect --json in").stdout)] == [0, 1]


@pytest.mark.parametrize(
    "saved",
    [
        FINGER,
        base64.encodebytes(FINGER).replace(b"\n", b"\r\n"),
        b'\xef\xbb\xbf"' + base64.urlsafe_b64encode(FINGER).rstrip(b"=") + b'"',
        b"data:application/octet-stream;base64," + base64.b64encode(FINGER),
        FINGER.hex(" ").upper().encode(),
        FINGER.hex("-").upper().encode(),
        b"0x" + FINGER.hex().encode(),
        b"\\x" + FINGER.hex().encode(),
        base64.encodebytes(FINGER).decode().encode("utf-16"),
    ],
    ids=["binary", "lines", "quoted", "uri", "hex", "dotnet", "sql server", "postgresql", "powershell"],
)
def test_a_record_on_standard_input_may_be_text(saved):
    assert run("validate --strict -", input=saved).stdout == "-: valid iso19794-2:2011\n"


def test_exit_codes():
    Path("cut.fmr").write_bytes(FINGER[:50])
    commands = [
        "validate in",
        "validate --strict in",
        "validate in cut.fmr",
        "inspect cut.fmr",
        "validate absent",
    ]
    assert [run(command).exit_code for command in commands] == [0, 1, 1, 1, 2]
    assert "truncated" in run("inspect cut.fmr").stderr


def test_one_bad_file_does_not_stop_a_folder():
    Path("in/0.txt").write_text("notes")
    result = run("convert in --to ansi378:2004 -o out --json")
    assert result.exit_code == 1
    assert [document.get("code") for document in json.loads(result.stdout)] == ["unknown_format", None, None]
    for written in (Path("out/a.ansi378-2004.fmr"), Path("out/deep/a.ansi378-2004.fmr")):
        assert biorecords.detect(written.read_bytes()) == "ansi378:2004"


def test_convert_lists_losses_and_replaces_nothing_unasked():
    assert (
        "lost: representations[0].capture_time: dropped" in run("convert in/a.fmr --to ansi378:2004").stdout
    )
    assert "--force" in run("convert in/a.fmr --to ansi378:2004 -o in/a.fmr").stderr
    assert Path("in/a.fmr").read_bytes() == FINGER
    assert run("convert in/a.fmr --to ansi378:2004 --force").exit_code == 0
    assert Path("in/a.ansi378-2004.fmr").stat().st_mode & 0o077 == 0


def test_an_output_is_a_folder_if_it_is_typed_as_one():
    assert run("convert in/a.fmr --to ansi378:2004 -o new/").exit_code == 0
    assert Path("new/a.ansi378-2004.fmr").is_file()
    assert "must be a folder" in run("convert in --to ansi378:2004 -o in/a.fmr").stderr
    assert "name a file" in run("convert in/a.fmr --to ansi378:2004 -o -").stderr


def test_two_inputs_never_end_up_in_one_file():
    result = run("convert in/a.fmr in/deep/a.fmr --to ansi378:2004 -o out --force")
    assert result.exit_code == 1
    assert "another input" in result.stderr


def test_one_sample_goes_onto_a_card_and_comes_back():
    Path("two.xml").write_bytes(
        biorecords.dumps(biorecords.combine([examples.minutiae_record()] * 2, "cbeff-xml"))
    )
    assert "one sample, not 2" in run("convert two.xml --to compact-card").stderr
    run("convert two.xml --to compact-card --index 1 --max-minutiae 5 --order x_y -o card.bin")
    assert list(Path("card.bin").read_bytes()[::3]) == sorted(Path("card.bin").read_bytes()[::3])
    assert "5 points" in run("inspect --format compact-card card.bin").stdout


def test_render_draws_on_a_given_picture():
    Path("print.png").write_bytes(examples.picture(width=310, height=330))
    assert run("render in/a.fmr --on print.png").exit_code == 0
    assert pictures.decode(Path("in/a.png").read_bytes(), "RGB").shape == (330, 310, 3)


def test_a_huge_file_is_refused_unread():
    with Path("huge.fir").open("wb") as file:
        file.truncate(300 << 20)
    assert "limit of 256 MB" in run("inspect huge.fir").stderr


def test_formats_are_listed():
    assert [format["id"] for format in json.loads(run("formats --json").stdout)] == list(biorecords.FORMATS)


def test_inspect_loads_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "biokeep", "record", "inspect", "in/a.fmr"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "biorecords" in imports
    assert [
        name for name in ("biokeep.engine", "sqlalchemy", "flask", "numba", "cv2") if name in imports
    ] == []
