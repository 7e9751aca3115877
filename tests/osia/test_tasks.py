import json
import time

import pytest

from biokeep.osia import background, tasks
from support.abis import encounter, finger, path_of, refusal
from support.client import ok, subject_path


def defer(abis, peer, *request):
    response = abis.send(*request, callback=f"{peer.url}/abis/done?site=1")
    assert response.status_code == 202, response.text
    return response.json()["taskId"]


def received(peer, task):
    path, query, media_type, body = peer.seen.get(timeout=30)
    assert (path, query) == ("/abis/done", {"site": "1", "transactionId": "t 1", "taskId": task})
    return media_type, json.loads(body)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for(abis, task, status):
    wait_until(lambda: ok(abis.send("GET", f"/tasks/{task}/status")) == status)


def test_results_and_failures_go_to_the_callback(peer, site, start):
    abis, create = start(site), ("POST", path_of("ada", "1"), encounter(finger(1)))
    task = defer(abis, peer, *create)
    assert received(peer, task) == ("application/json", {"personId": "ada", "encounterId": "1"})
    wait_for(abis, task, "COMPLETED")
    media_type, error = received(peer, defer(abis, peer, *create))
    assert (media_type, error["code"], set(error)) == ("application/error+json", 409, {"code", "message"})
    assert received(peer, defer(abis, peer, "GET", path_of("ada")))[1] == abis.read("ada")
    assert received(peer, defer(abis, peer, "DELETE", "/persons/ada")) == ("application/json", "OK")
    other = abis.with_role("admin")
    assert refusal(other.send("GET", f"/tasks/{task}/status")) == (404, "task_not_found")
    assert refusal(other.send("POST", f"/tasks/{task}/redeliver")) == (404, "task_not_found")


def test_a_failing_callback_is_retried_given_up_and_redelivered(peer, site, start, monkeypatch):
    monkeypatch.setattr(tasks, "RETRY_WAITS_S", (0, 0))
    abis, peer.status = start(site), 307
    task = defer(abis, peer, "GET", "/galleries")
    wait_for(abis, task, "RESPONSE_ERROR")
    assert [received(peer, task)[1] for _ in range(peer.seen.qsize())] == [["g", "h"]] * 3
    peer.status = 200
    assert abis.send("POST", f"/tasks/{task}/redeliver").status_code == 204
    assert received(peer, task)[1] == ["g", "h"]
    wait_for(abis, task, "COMPLETED")


def test_waiting_results_are_sent_once_by_other_servers_and_then_expire(peer, site, start):
    abis = start(site, sending=False)
    waiting = [defer(abis, peer, "GET", "/galleries") for _ in range(20)]
    wait_for(abis, waiting[0], "RESPONSE_SCHEDULED")
    with site.service() as one, site.service() as two, background.running(one), background.running(two):
        for task in waiting:
            wait_for(abis, task, "COMPLETED")
        site.sql("UPDATE osia_tasks SET expires_at = 1")
        wait_until(lambda: not site.sql("SELECT id FROM osia_tasks"))
    assert sorted(query["taskId"] for _, query, *_ in peer.seen.queue) == sorted(waiting)


@pytest.mark.parametrize("erased", ["subject", "sample"])
def test_a_native_erasure_takes_the_results_that_tell_of_it(peer, site, start, erased):
    abis = start(site, sending=False)
    ok(abis.create("ada", "1", finger(1), finger(2)))
    ok(abis.create("lovelace", "1", finger(1)))
    requests = [("GET", path_of("ada", "1")), ("GET", path_of("ada", "1") + "/templates")]
    if erased == "subject":
        search = {"filter": {}, "biometricData": [finger(1, 1)]}
        requests += [("GET", "/galleries/g"), ("POST", "/identify/g", search)]
    lost = [defer(abis, peer, *request) for request in requests]
    kept = defer(abis, peer, "GET", path_of("lovelace", "1"))
    assert not site.is_sqlite or b"lovelace" not in site.stored_bytes()
    sample = ok(abis.api.get(subject_path("ada")))["templates"][0]["id"]
    ok(abis.api.delete(subject_path("ada") + (f"/templates/{sample}" if erased == "sample" else "")))
    with background.running(abis.api.service):
        wait_until(lambda: peer.seen.qsize() > len(lost))
    codes = {query["taskId"]: json.loads(body).get("code") for _, query, _, body in peer.seen.queue}
    assert codes == dict.fromkeys(lost, 410) | {kept: None}
