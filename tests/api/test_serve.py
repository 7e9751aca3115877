"""`biokeep serve` and `biokeep demo`, as processes."""

import json
import re
import socket
import ssl
import subprocess
import time

import pytest

from support.client import ok, subject_path
from support.samples import minutiae_of, photo, print_of, template_of


def first_line(site, *options):
    with site.spawn(
        "serve", "--port", 0, *options, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        lines = []
        while (line := process.stdout.readline()) and not line.startswith("Listening"):
            lines.append(line)
        process.terminate()
    return process.returncode, "".join(lines)


def test_the_admin_key_is_shown_once(sqlite_site):
    status, output = first_line(sqlite_site)
    assert status == 0
    with sqlite_site.api(key=re.search(r"bk_\w+", output)[0]) as api:
        assert [key["role"] for key in ok(api.get("/v1/apikeys"))["keys"]] == ["admin"]
    assert first_line(sqlite_site) == (0, "")


def test_a_schema_ahead_stops_the_start(site):
    assert site.key
    site.sql("UPDATE alembic_version SET version_num = '9999'")
    status, output = first_line(site)
    assert status == 1
    assert "biokeep db downgrade" in output


def test_a_schema_behind_stops_the_start(site):
    assert site.key
    site.run("db", "downgrade", "--yes")
    status, output = first_line(site)
    assert status == 1
    assert "biokeep db upgrade" in output


def test_beyond_loopback_needs_tls_or_a_proxy(sqlite_site):
    assert "--behind-tls-proxy" in sqlite_site.run("serve", "--host", "0.0.0.0", fails=True).stderr


def test_tls_is_served_while_another_client_stays_silent(sqlite_site, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    trusted = ssl.create_default_context(cafile=certificate)
    with sqlite_site.served("--tls-cert", certificate, "--tls-key", key, verify=trusted) as api:
        assert api.base_url.scheme == "https"
        with socket.create_connection((api.base_url.host, api.base_url.port)) as silent:
            assert api.get("/healthz", headers={"Connection": "close"}).is_success
            api.gallery(face_engine="builtin")
            ok(api.enrol("ada", finger=print_of(1)))
            # Still open, so the answers did not wait for its time-out.
            with pytest.raises(BlockingIOError):
                silent.recv(1, socket.MSG_DONTWAIT)


def test_a_request_in_hand_is_answered_on_shutdown(sqlite_site):
    with sqlite_site.served() as api:

        def slowly():
            yield b'{"name": "g",'
            while "biokeep_requests_in_hand 1.0" not in api.get("/metrics").text:
                time.sleep(0.01)
            api.process.terminate()
            while "stopping" not in sqlite_site.log.read_text():
                time.sleep(0.01)
            yield b'"face_engine": "builtin"}'

        answer = api.post("/v1/galleries", content=slowly(), headers={"Content-Type": "application/json"})
        assert (answer.status_code, api.process.wait()) == (201, 0)


def test_nothing_plain_reaches_the_disk_or_the_log(sqlite_site, tmp_path):
    site, name, spool = sqlite_site, "ada-lovelace-1815", tmp_path / "spool"
    spool.mkdir()
    site.environment["TMPDIR"] = str(spool)
    with site.served() as api:
        api.gallery(face_engine="builtin")
        sent = {"face": photo("collins"), "finger": print_of(1), "record": minutiae_of(2)}
        ok(api.enrol(name, **sent, attributes='{"ward": "oncology"}', headers={"Idempotency-Key": name}))
        found = api.get(subject_path(name), headers={"X-Request-ID": name})
        api.get(f"{subject_path(name)}/nowhere?subject={name}")
        api.request(name.upper(), subject_path(name))
        api.verify(name, finger=print_of(1)[:900])
        stored = site.stored_bytes() + site.log.read_bytes() + api.get("/metrics").content
    middles = [data[len(data) // 2 :][:24] for data in sent.values()]
    for secret in (
        name.encode(),
        name.upper().encode(),
        b"oncology",
        api.key.encode(),
        template_of(1)[40:64],
        *middles,
    ):
        assert secret not in stored
    assert not list(spool.iterdir())
    lines = {line.get("request_id"): line for line in map(json.loads, site.log.read_text().splitlines())}
    assert lines[found.headers["X-Request-ID"]]["route"] == "/v1/galleries/{gallery}/subjects/{subject}"


def test_the_demo_runs_without_a_model_hub(sqlite_site):
    sqlite_site.environment["BIOKEEP_MODELS"] = str(sqlite_site.home / "none")
    output = sqlite_site.run("demo").stdout
    assert "turned away" in output
    assert "biokeep models install" in output
    assert not list(sqlite_site.home.iterdir())
