import json
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import pytest

from biokeep import engine
from biokeep.video import source
from support.client import ok
from support.samples import photo
from video.scenes import Scene, head


@pytest.fixture
def watch(sqlite_site, sqlite_api):
    engine.load("builtin").warm()
    ok(sqlite_api.enrol("ada", face=photo("collins")))
    ok(sqlite_api.post("/v1/doors", json={"name": "front", "gallery": "g", "rules": [{"group": "*"}]}))
    sqlite_site.environment |= {
        "BIOKEEP_KEY": sqlite_api.with_role("device", door="front").key,
        "BIOKEEP_URL": str(sqlite_api.base_url),
    }
    return lambda *arguments, **options: sqlite_site.run("watch", "--door", "front", *arguments, **options)


def test_a_recording_opens_the_door_for_the_right_person_once(watch, sqlite_api, tmp_path):
    scene = Scene(rate=25).show(1).show(3, (head("collins", 220), 0.4)).show(3)
    video = scene.show(2, (head("hopper", 220), 0.6)).save(tmp_path / "döör 1.mp4")
    decisions = [json.loads(line) for line in watch(video, "--json").stdout.splitlines()]
    assert [(each["reason"], each["subject"]) for each in decisions] == [
        ("granted", "ada"),
        ("no_match", None),
    ]
    assert 1 < decisions[0]["seconds"] < 2
    assert len(ok(sqlite_api.get("/v1/events"))["events"]) == 2


def test_mistakes_are_named_before_anyone_comes(watch, tmp_path):
    (tmp_path / "notes.mp4").write_text("no video")
    assert "not a video" in watch(tmp_path / "notes.mp4", fails=True).stderr
    assert "no file" in watch(tmp_path / "absent.mp4", fails=True).stderr
    assert "forbidden" in watch(tmp_path / "notes.mp4", "--door", "back", fails=True).stderr
    assert "unauthorized" in watch(tmp_path / "notes.mp4", "--key", "wrong", fails=True).stderr


@pytest.fixture
def dropping_camera():
    """Each stream is brighter than the last, and is soon cut. The second connection is refused."""
    connections = []

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            connections.append(self.path)
            if len(connections) == 2:
                return self.send_error(503)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
            self.end_headers()
            jpeg = cv2.imencode(".jpg", head("hopper", 64) * 0 + 40 * min(len(connections), 6))[1].tobytes()
            for _ in range(10):
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n")
                time.sleep(0.01)
            return None

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://admin:secret@127.0.0.1:{server.server_port}/video?password=secret"
        server.shutdown()


def test_a_dropped_stream_is_opened_again(dropping_camera, monkeypatch, caplog, capfd):
    monkeypatch.setattr(source, "FIRST_RETRY_S", 0.01)
    with closing(source.frames(dropping_camera)) as frames:
        assert next(frame for frame in frames if frame.pixels().mean() > 100).seconds > 0
    assert "No picture from http://127.0.0.1" in caplog.text
    assert "secret" not in caplog.text + capfd.readouterr().err
