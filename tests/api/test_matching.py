import base64
import io
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from support.client import ok, problem, subject_path
from support.samples import minutiae_of, photo, print_of


def test_enrol_verify_and_identify_survive_a_restart(site):
    with site.api() as api:
        api.gallery(face_engine="builtin")
        enrolled = api.enrol("ada", face=photo("collins"), finger=print_of(1))
        assert enrolled.status_code == 201
        assert [each["modality"] for each in enrolled.json()["templates"]] == ["face", "finger"]
        ok(api.enrol("bob", finger=print_of(2)))
    with site.api() as api:
        assert ok(api.verify("ada", finger=print_of(1, 1)))["match"] is True
        assert ok(api.verify("bob", finger=print_of(1, 1)))["match"] is False
        assert ok(api.verify("ada", face=photo("hopper")))["match"] is False
        assert api.who(face=photo("collins")) == "ada"
        assert api.who(finger=print_of(2, 1)) == "bob"
        assert api.who(finger=print_of(3)) is None


def test_an_empty_gallery_names_nobody(api):
    answer = ok(api.identify(record=minutiae_of(1)))
    assert (answer["match"], answer["candidates"]) == (None, [])


def test_several_samples_are_all_or_nothing(api):
    refused = api.enrol("ada", finger=[print_of(1), print_of(2)[:500]])
    assert problem(refused) == (422, "damaged_picture")
    assert refused.json()["sample"] == "finger[1]"
    assert api.names() == []


def test_a_stranger_is_not_added_to_a_subject_by_a_mistyped_id(api):
    ok(api.enrol("ada", finger=print_of(1)))
    assert problem(api.enrol("ada", finger=print_of(2))) == (409, "subject_mismatch")
    assert api.who(finger=print_of(2, 1)) is None
    assert ok(api.enrol("ada", finger=print_of(1, 1)))["created"] is False
    ok(api.enrol("ada", finger=print_of(2), add=True))
    assert api.who(finger=print_of(2, 1)) == "ada"


def test_a_sample_of_another_subject_is_refused(api):
    ok(api.enrol("ada", record=minutiae_of(1), position=2))
    refused = api.enrol("eve", record=minutiae_of(1, 1), position=7)
    assert problem(refused) == (409, "duplicate")
    assert refused.json()["duplicates"][0]["subject"] == "ada"
    ok(api.patch("/v1/galleries/g", json={"duplicates": "allow"}))
    ok(api.enrol("eve", record=minutiae_of(1, 1)))


def test_of_racing_duplicates_one_is_enrolled(api):
    records = [minutiae_of(1)] * 6
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda n: api.enrol(f"s{n}", record=records[n]), range(6)))
    assert sorted(answer.status_code for answer in answers) == [201] + [409] * 5


def test_a_request_can_only_tighten_the_threshold(sqlite_api):
    ok(sqlite_api.enrol("ada", finger=print_of(1)))
    assert ok(sqlite_api.verify("ada", finger=print_of(2), threshold=0))["threshold"] == 4
    assert ok(sqlite_api.verify("ada", finger=print_of(1, 1), threshold=100))["match"] is False


def test_the_search_threshold_rises_with_the_gallery(sqlite_api):
    for seed in range(12):
        ok(sqlite_api.enrol(f"s{seed}", record=minutiae_of(seed)))
    assert ok(sqlite_api.identify(record=minutiae_of(1)))["threshold"] == pytest.approx(math.log10(12e3))


def test_one_persons_face_with_anothers_finger_does_not_pass(sqlite_api):
    ok(sqlite_api.enrol("ada", face=photo("collins"), finger=print_of(1)))
    mixed = {"face": photo("collins"), "finger": print_of(2)}
    assert ok(sqlite_api.verify("ada", **mixed))["reason"] == "modality_mismatch"
    assert sqlite_api.who(**mixed) is None
    ok(sqlite_api.patch("/v1/galleries/g", json={"fusion": "any"}))
    assert sqlite_api.who(**mixed) == "ada"


def test_only_distinct_fingers_add_evidence(sqlite_api):
    ok(sqlite_api.enrol("ada", finger=[print_of(1), print_of(2)], position=[2, "left index"]))

    def score(fingers, positions):
        return ok(sqlite_api.verify("ada", finger=fingers, position=positions))["score"]

    one = score([print_of(1, 1)], [2])
    assert score([print_of(1, 1)] * 10, [2]) == one
    assert score([print_of(1, 1)] * 2, [2, 7]) <= one
    assert score([print_of(1, 1), print_of(2, 1)], [2, 7]) > one
    assert score([print_of(1, 1)], [3]) == 0


def test_a_suspended_subject_or_inactive_encounter_never_matches(api):
    ok(api.enrol("ada", record=minutiae_of(1)))
    assert api.who(record=minutiae_of(1, 1)) == "ada"
    encounter = ok(api.put(subject_path("ada"), json={"suspended": True}))["templates"][0]["encounter"]
    assert ok(api.verify("ada", record=minutiae_of(1, 1)))["reason"] == "suspended"
    assert api.who(record=minutiae_of(1, 1)) is None
    ok(api.put(subject_path("ada"), json={"suspended": False}))
    for active, expected in ((False, None), (True, "ada")):
        ok(api.put(f"{subject_path('ada')}/encounters/{encounter}", json={"active": active}))
        assert api.who(record=minutiae_of(1, 1)) == expected


@pytest.mark.parametrize(
    "spell",
    [
        lambda data: base64.b64encode(data).decode(),
        lambda data: base64.encodebytes(data).decode().replace("\n", "\r\n"),
        lambda data: "data:image/png;base64," + base64.b64encode(data).decode(),
        lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
        lambda data: [{"data": base64.b64encode(data).decode(), "dpi": 500, "position": 2}],
    ],
    ids=["bare", "wrapped", "data-uri", "url-safe", "with-options"],
)
def test_base64_in_json_is_the_same_as_a_file(sqlite_api, spell):
    ok(sqlite_api.enrol("ada", finger=print_of(1)))
    as_file = ok(sqlite_api.verify("ada", finger=print_of(1, 1)))
    sent = {"subject": "ada", "finger": spell(print_of(1, 1))}
    assert ok(sqlite_api.post("/v1/galleries/g/verify", json=sent)) == as_file


def test_bad_samples_are_refused_by_cause(sqlite_api, tmp_path):
    blank = io.BytesIO()
    Image.new("L", (300, 400), 255).save(blank, "PNG")
    (tmp_path / "finger.png").write_bytes(print_of(1))
    for field, value, code in [
        ("face", blank.getvalue(), "blank_picture"),
        ("finger", blank.getvalue(), "blank_picture"),
        ("finger", photo("collins"), "not_a_fingerprint"),
        ("face", print_of(1), "no_face"),
        ("face", photo("hopper")[:20_000], "damaged_picture"),
        ("face", b"%PDF-1.7 and so on", "unknown_format"),
        ("face", b"", "empty_file"),
        ("face", minutiae_of(1), "no_usable_sample"),
        ("record", print_of(1), "not_a_record"),
        ("record", minutiae_of(1)[:60], "bad_record"),
        ("finger", str(tmp_path / "finger.png"), "invalid_request"),
    ]:
        assert problem(sqlite_api.enrol("ada", **{field: value})) == (422, code)
    assert problem(sqlite_api.enrol("ada")) == (422, "no_sample")
    assert sqlite_api.names() == []


def test_two_faces_of_like_size_need_a_choice(sqlite_api):
    pair, file = Image.new("RGB", (1100, 600)), io.BytesIO()
    pair.paste(Image.open(io.BytesIO(photo("collins"))).crop((100, 0, 350, 272)).resize((550, 600)))
    pair.paste(Image.open(io.BytesIO(photo("hopper"))), (570, 0))
    pair.save(file, "JPEG")
    refused = sqlite_api.enrol("ada", face=file.getvalue())
    assert problem(refused) == (422, "several_faces")
    assert len(refused.json()["boxes"]) == 2
    ok(sqlite_api.enrol("ada", face=file.getvalue(), face_choice="largest"))
    detected = ok(sqlite_api.form("/v1/detect", face=file.getvalue(), gallery="g"))
    assert [face["chosen"] for face in detected["faces"]] == [False, False]


def test_detect_gives_landmarks_pose_and_quality(sqlite_api):
    (face,) = ok(sqlite_api.form("/v1/detect", face=photo("hopper")))["faces"]
    box, nose = face["box"], face["landmarks"]["nose"]
    assert box["x"] < nose["x"] < box["x"] + box["width"]
    assert abs(face["pose"]["roll"]) < 10
    assert face["quality"]["usable"]


def test_a_comparison_is_drawn(sqlite_api):
    template = ok(sqlite_api.enrol("ada", finger=print_of(1)))["templates"][0]["id"]
    drawn = sqlite_api.form(f"{subject_path('ada')}/templates/{template}/comparison", finger=print_of(1, 1))
    assert Image.open(io.BytesIO(drawn.content)).width > 640
