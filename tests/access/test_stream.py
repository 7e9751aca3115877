import json
from contextlib import ExitStack

from access.doorway import until
from biokeep.access import event
from biokeep.api.event_stream import MAX_STREAMS
from support.client import ok, problem

STREAM = "/v1/events/stream"


def messages(response):
    for line in response.iter_lines():
        if line.startswith("data: "):
            data = json.loads(line.removeprefix("data: "))
            yield data["type"], data["id"]


def test_a_stream_is_live_and_resumes_without_opening_a_door(door, monkeypatch):
    door.deny()
    with door.api.stream("GET", STREAM) as response:
        seen = door.grant()
        assert next(messages(response)) == ("access.granted", seen)
    missed = [("access.logged", door.grant()), ("access.denied", door.deny())]
    monkeypatch.setattr(event, "OPENS_FOR_MS", 0)
    with door.api.stream("GET", STREAM, headers={"Last-Event-ID": str(seen)}) as response:
        resumed = messages(response)
        assert [next(resumed), next(resumed)] == missed
    page = ok(door.api.get("/v1/events", params={"order": "newest", "limit": 2, "door": "front"}))
    assert [(each["type"], each["id"]) for each in page["events"]] == missed[::-1]
    assert problem(door.api.get(STREAM, headers={"Last-Event-ID": "x"})) == (422, "invalid_request")


def test_streams_are_capped_and_leave_room_for_decisions(sqlite_door):
    api = sqlite_door.api
    with ExitStack() as streams:
        responses = [streams.enter_context(api.stream("GET", STREAM)) for _ in range(MAX_STREAMS)]
        assert problem(api.get(STREAM)) == (503, "too_many_streams")
        granted = sqlite_door.grant()
        assert {next(messages(response))[1] for response in responses} == {granted}

    def has_room():
        with api.stream("GET", STREAM) as response:
            return response.is_success

    until(has_room)


def test_a_stream_ends_with_its_key_and_is_not_for_devices(sqlite_door):
    api = sqlite_door.api
    assert problem(api.with_role("device", door="front").get(STREAM)) == (403, "forbidden")
    watcher = api.with_role("operator")
    with watcher.stream("GET", STREAM) as response:
        ok(api.delete(f"/v1/apikeys/{watcher.key.split('_')[1]}"))
        sqlite_door.grant()
        assert list(messages(response)) == []


def test_an_open_stream_does_not_keep_the_server_from_stopping(sqlite_site):
    with sqlite_site.served() as api, api.stream("GET", STREAM) as response:
        api.process.terminate()
        assert list(messages(response)) == []
        assert api.process.wait(15) == 0
