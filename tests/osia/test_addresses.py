import socket
import threading
import time

import pytest

from biokeep import outbound
from biokeep.errors import InvalidError
from biokeep.osia import items
from biokeep.osia.addresses import AllowList
from support.abis import refusal
from support.client import ok
from support.samples import minutiae_of, print_of


def test_an_entry_covers_only_its_origin_and_the_paths_below_it():
    allowed = AllowList(["https://files.test/abis/"])
    for url in ("https://files.test/abis", "https://FILES.test:443/abis/a%20b..png?id=../1"):
        allowed.require(url, "imageRef")
    for url in (
        "http://files.test/abis/1",
        "https://files.test:8443/abis/1",
        "https://files.test.other.test/abis/1",
        "https://files.test@other.test/abis/1",
        "https://files.test/abis2/1",
        "https://files.test/abis/../1",
        "https://files.test/abis/%2e%2e%2f1",
        "https://files.test/abis/%252e%252e/1",
        "https://files.test/abis/..;/1",
        "https://files.test/abis/\r\n1",
        "file:///abis/1",
    ):
        with pytest.raises(InvalidError, match="imageRef"):
            allowed.require(url, "imageRef")


def test_nothing_is_contacted_by_default(peer, monkeypatch, sqlite_site, start):
    monkeypatch.delenv("BIOKEEP_OSIA_ALLOWED_URLS")
    abis, url = start(sqlite_site), f"{peer.url}/abis/1"
    for field in ("imageRef", "templateRef"):
        assert refusal(abis.identify({"biometricType": "FINGER", field: url})) == (400, "address_not_allowed")
    assert refusal(abis.send("GET", "/galleries", callback=url)) == (400, "address_not_allowed")
    assert peer.seen.empty()


def test_allowed_references_are_fetched_within_limits_and_without_redirects(
    peer, monkeypatch, sqlite_site, start
):
    abis = start(sqlite_site)
    peer.files = {"/abis/image": print_of(1), "/abis/template": minutiae_of(1, 1)}
    image = {"biometricType": "FINGER", "imageRef": f"{peer.url}/abis/image"}
    ok(abis.create("ada", "1", image))
    assert abis.who({"biometricType": "FINGER", "templateRef": f"{peer.url}/abis/template"}) == ["ada"]
    assert refusal(abis.identify(image | {"imageRef": f"{peer.url}/other"})) == (400, "address_not_allowed")
    monkeypatch.setattr(items, "MAX_FETCHED_BYTES", len(print_of(1)) + 10)
    assert refusal(abis.identify(image, image)) == (400, "reference_too_large")
    peer.status = 302
    assert refusal(abis.identify(image)) == (400, "reference_unreadable")
    assert {path for path, *_ in peer.seen.queue} == set(peer.files)


@pytest.mark.parametrize(("pause_s", "code"), [(0.05, "timed_out"), (0, "unreachable")])
def test_an_answer_that_trickles_or_stops_short_is_a_failure(pause_s, code):
    def answer():
        with listener.accept()[0] as connection, pytest.raises((OSError, EOFError)):
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n")
            for _ in range(500):
                connection.sendall(b"x")
                time.sleep(pause_s)
            raise EOFError

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=answer)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(outbound.UnreachableError) as failure:
            outbound.exchange("GET", url, timeout_s=0.3 if pause_s else 30, max_bytes=1000)
        thread.join()
    assert failure.value.code == code
