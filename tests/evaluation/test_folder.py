import os

import pytest

from biokeep.evaluation import EvaluationError
from biokeep.evaluation.folder import read_folder

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
def lay_out(tmp_path):
    def lay_out(names, content=PNG):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return tmp_path

    return lay_out


def people(folder, labels=None):
    return {item.name: item.person for item in read_folder(folder, labels)[0]}


@pytest.mark.parametrize(
    "expected",
    [
        {"ann/1.JPG": "ann", "ann/IMG_7.jpeg": "ann", "bo b/x": "bo b"},
        {"101_1.TIF": "101", "101_10.tif": "101", "012-3_1.png": "012-3", "Ann_Lee_0002.jpg": "Ann_Lee"},
        {"Ann_1.jpg": "Ann", "ann_2 (1).jpg": "Ann", "bob_1 - Copy.jpg": "bob", "bob_2": "bob"},
        {"zip/faces/ann/1.jpg": "ann", "zip/faces/bob/1.jpg": "bob"},
        {"DB1_B/101_1.tif": "101", "DB1_B/102_1.tif": "102"},
        {"ann/may/1.jpg": "ann", "ann/june/1.jpg": "ann", "bob/may/1.jpg": "bob"},
        {f"{who}/{camera}_{n}.jpg": who for who in "ab" for camera in ("IMG", "DSC") for n in (1, 2)},
    ],
)
def test_people_are_read_from_folders_or_names(lay_out, expected):
    assert people(lay_out(expected)) == expected


def test_system_files_are_ignored_and_other_files_listed(lay_out):
    lay_out(["ann/1.png", "bob/1.png", "ann/._1.png", "__MACOSX/ann/1.png", "ann/@eaDir/1.png", "cover.png"])
    lay_out([".DS_Store", "bob/Thumbs.db", "README", "bob/notes.docx"], b"something else")
    items, left_out = read_folder(lay_out(["labels.tsv"], b"P1\tann\n"))
    assert [item.name for item in items] == ["ann/1.png", "bob/1.png"]
    assert {each.name for each in left_out} == {"README", "bob/notes.docx", "labels.tsv", "cover.png"}


def test_records_are_told_by_content_and_damaged_pictures_by_ending(lay_out):
    lay_out(["a_1.dat"], b"FMR\0 20\0" + bytes(40))
    assert people(lay_out(["b_1.JPG"], b"")) == {"a_1.dat": "a", "b_1.JPG": "b"}


def test_a_side_folder_does_not_join_named_files(lay_out):
    assert list(people(lay_out(["a_1.png", "b_1.png", "small/a_1.png"]))) == ["a_1.png", "b_1.png"]


def test_names_are_normalised_and_always_printable(lay_out):
    folder = lay_out(["Jose\u0301_1.png", "Jos\u00e9_2.png", os.fsdecode(b"Ren\xe9_1.png")])
    assert set(people(folder).values()) == {"Jos\u00e9", "Ren\\xe9"}


def test_links_are_followed_but_not_in_circles(lay_out):
    folder = lay_out(["set/ann/1.png", "elsewhere/1.png"]) / "set"
    (folder / "bob").symlink_to(folder.parent / "elsewhere")
    (folder / "ann" / "up").symlink_to(folder)
    assert people(folder) == {"ann/1.png": "ann", "bob/1.png": "bob"}


def test_folders_of_several_people_need_a_choice(lay_out):
    folder = lay_out([f"{part}/{who}_{n}.png" for part in ("train", "test") for who in "abc" for n in (1, 2)])
    with pytest.raises(EvaluationError, match="--labels"):
        read_folder(folder)
    assert set(people(folder, "names").values()) == {"a", "b", "c"}
    assert set(people(folder, "folders").values()) == {"train", "test"}


@pytest.mark.parametrize(
    ("names", "code"),
    [
        (["notes.txt"], "no_samples"),
        (["ann.png", "bob.png", "cy_1.png"], "unlabelled_samples"),
        ([f"{part}/{who}/1.png" for part in ("train", "test") for who in "abcd"], "ambiguous_labels"),
    ],
)
def test_unclear_folders_are_refused(lay_out, names, code):
    with pytest.raises(EvaluationError) as refusal:
        read_folder(lay_out(names))
    assert refusal.value.code == code


def test_too_many_samples_are_refused(lay_out, monkeypatch):
    monkeypatch.setattr("biokeep.evaluation.folder.MAX_SAMPLES", 2)
    with pytest.raises(EvaluationError, match="more than 2 samples"):
        read_folder(lay_out(["a_1.png", "a_2.png", "b_1.png"]))
