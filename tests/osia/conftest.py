import os
import queue
import threading
from contextlib import ExitStack
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import schemathesis

from biokeep.osia import background
from support.abis import Abis


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("BIOKEEP_OSIA_")]:
        monkeypatch.delenv(name)


@cache
def _published(path):
    return schemathesis.openapi.from_path(path) if path.exists() else None


@pytest.fixture
def start(pytestconfig):
    """Serves a site with the galleries `g` and `h`, under the settings that the environment has by then."""
    schema = _published(pytestconfig.rootpath.parent / "shared/protocols/osia-abis.yaml")

    def start(site, sending=True):
        api = stack.enter_context(site.api())
        for name in ("g", "h"):
            api.post("/v1/galleries", json={"name": name, "face_engine": "builtin"})
        if sending:
            stack.enter_context(background.running(api.service))
        return Abis(api, schema)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def abis(site, start):
    return start(site)


@pytest.fixture
def sqlite_abis(sqlite_site, start):
    return start(sqlite_site)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        peer, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content = peer.status, peer.files.get(url.path, b"")
        peer.seen.put((url.path, dict(parse_qsl(url.query)), self.headers.get("Content-Type"), body))
        self.send_response(status)
        self.send_header("Location", "/abis/elsewhere")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def peer(monkeypatch):
    """The caller's own server, whose paths under /abis are on the allow-list."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.seen, server.status, server.files = queue.Queue(), 200, {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("BIOKEEP_OSIA_ALLOWED_URLS", f"{server.url}/abis")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
