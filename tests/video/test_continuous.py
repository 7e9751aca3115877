import itertools

import cv2
import numpy as np
import pytest

from biokeep import clock
from biokeep.gallery import trust
from support.client import ok, problem, subject_path
from support.samples import photo
from video.scenes import head

EMPTY_CHAIR = cv2.imencode(".png", np.zeros((90, 90), np.uint8))[1].tobytes()


class Desk:
    def __init__(self, admin, monkeypatch):
        self.admin, self.device, self._widths = admin, admin.with_role("device"), itertools.count(200)
        self._now = clock.now_ms()
        monkeypatch.setattr(clock, "now_ms", lambda: self._now)
        ok(admin.enrol("ada", face=photo("collins")))
        self.path = f"/v1/continuous/{self.open('collins')['session']}"

    def picture(self, name):
        return cv2.imencode(".jpg", head(name, next(self._widths)))[1].tobytes()

    def open(self, name, subject="ada"):
        return ok(self.device.form("/v1/galleries/g/continuous", subject=subject, face=self.picture(name)))

    def after(self, seconds, face=None):
        self._now += 1000 * seconds
        face = self.picture(face) if isinstance(face, str) else face
        view = ok(self.device.form(self.path + "/frames", face=face) if face else self.device.get(self.path))
        assert view["trusted"] == (view["state"] == "trusted")
        return view.get("reason", view["state"]), view["trust"]


@pytest.fixture
def desk(sqlite_api, monkeypatch):
    return Desk(sqlite_api, monkeypatch)


def test_only_a_verification_opens_a_session(desk):
    refused = desk.open("hopper")
    assert (refused["session"], refused["trusted"]) == (None, False)
    assert desk.open("collins", subject="nobody") == refused


def test_trust_lasts_while_frames_match_and_decays_without_them(desk):
    assert [desk.after(8, "collins") for _ in range(10)] == [("trusted", 1)] * 10
    assert desk.after(5, EMPTY_CHAIR) == ("trusted", 0.707)
    assert desk.after(15) == ("decayed", 0.25)
    assert desk.after(1, "collins") == ("trusted", 1)
    assert desk.after(61, "collins") == ("absent", 0)


def test_another_person_ends_it_for_good(desk):
    assert desk.after(1, "hopper") == ("decayed", 0)
    assert desk.after(1, "collins") == ("trusted", 1)
    assert [desk.after(1, "hopper")[0] for _ in range(2)] == ["decayed", "replaced"]
    assert desk.after(1, "collins") == ("replaced", 0)
    assert desk.admin.get("/v1/audit").text.count("replaced") == 1


def test_a_frozen_camera_keeps_nothing_alive(desk):
    frozen = desk.picture("collins")
    assert [desk.after(8, frozen)[0] for _ in range(3)] == ["trusted", "trusted", "decayed"]


def test_a_look_alike_gets_few_guesses():
    session = trust.Trust(half_life_s=10, matched_at=0)
    for guess in range(trust.MISSES_TO_END):
        session.observe(1, b"%d" % guess, score=3, threshold=4)
    session.observe(2, b"lucky", score=5, threshold=4)
    assert (session.state(2), session.ending) == ("ended", "unmatched")


@pytest.mark.parametrize("erase", [False, True])
def test_suspension_and_erasure_end_it(desk, erase):
    path = subject_path("ada")
    ok(desk.admin.delete(path) if erase else desk.admin.put(path, json={"suspended": True}))
    assert desk.after(0) == ("revoked", 0)


def test_a_session_belongs_to_its_key(desk):
    assert problem(desk.admin.with_role("device").get(desk.path)) == (404, "session_not_found")
    assert problem(desk.device.form(desk.path + "/frames", face=b"\xff no picture"))[1] == "unknown_format"
    ok(desk.device.delete(desk.path))
    assert problem(desk.device.get(desk.path)) == (404, "session_not_found")
