"""One installation, used through the command line, a server in this process, or a server of its own."""

import json
import os
import re
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing, contextmanager

import psycopg
import sqlalchemy as sa
from click.testing import CliRunner

from biokeep import cli
from biokeep.api.app import Api
from biokeep.api.server import Server
from biokeep.gallery.service import Service
from biokeep.store.database import SERVER_NAME, Database
from biokeep.store.keyring import Keyring
from biokeep.store.store import Store
from support.client import Client

POSTGRESQL = os.environ.get("BIOKEEP_TEST_POSTGRESQL")
PASSPHRASE = "correct horse battery"


def administer(statement):
    with psycopg.connect(POSTGRESQL, autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def new_site(home, backend="sqlite"):
    if backend == "sqlite":
        yield Site(home)
        return
    name = f"biokeep_{uuid.uuid4().hex}"
    administer(f"CREATE DATABASE {name}")
    try:
        yield Site(home, sa.make_url(POSTGRESQL).set(database=name).render_as_string(hide_password=False))
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")


class Site:
    def __init__(self, home, url=None):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.log, self.is_sqlite = home, home / "server.log", url is None
        self.url = url or f"sqlite:///{home}/data/biokeep.db"
        self.environment = {"BIOKEEP_HOME": str(home), "BIOKEEP_RECOVERY_PASSPHRASE": PASSPHRASE}
        if url:
            self.environment["BIOKEEP_DATABASE_URL"] = url
        self._key = None

    @property
    def key(self):
        self._key = self._key or self.run("apikey", "create", "--role", "admin").stdout.strip()
        return self._key

    def run(self, *arguments, fails=False, input=None):
        result = CliRunner().invoke(
            cli.main, list(map(str, arguments)), env=self.environment, input=input, catch_exceptions=False
        )
        assert (result.exit_code != 0) == fails, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "biokeep", *map(str, arguments)]
        return subprocess.Popen(command, env=os.environ | self.environment, text=True, **options)

    def sql(self, statement, **parameters):
        with closing(Database(self.url)) as database, database.reading() as connection:
            result = connection.execute(sa.text(statement), parameters)
            return result.all() if result.returns_rows else None

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in sorted((self.home / "data").iterdir()))

    @contextmanager
    def service(self, client_name="biokeep"):
        store = Store(Database(self.url, client_name), Keyring(self.home / "keys"), create=True)
        with closing(Service(store)) as service:
            yield service

    @contextmanager
    def api(self, queue=8, key=None):
        """An admin's client of a server in this process. `client.service` is what it serves."""
        key = key or self.key
        with self.service(SERVER_NAME) as service:
            server = Server(Api(service, lambda: True, queue), "127.0.0.1", 0, queue)
            server.expiration_interval = 0.02
            server.prepare()
            threading.Thread(target=server.serve).start()
            try:
                with Client(server.url, key) as client:
                    client.service = service
                    yield client
            finally:
                server.stop()

    @contextmanager
    def served(self, *options, key=None, **client_options):
        """An admin's client of `biokeep serve`, once it is ready. `client.process` is the server."""
        key = key or self.key
        with (
            self.log.open("a") as log,
            self.spawn("serve", "--port", 0, *options, stdout=subprocess.PIPE, stderr=log) as process,
        ):
            try:
                url = re.search(r"https?://\S+", process.stdout.readline())
                assert url, self.log.read_text()[-2000:]
                with Client(url[0], key, **client_options) as client:
                    client.process = process
                    deadline = time.monotonic() + 120
                    while client.get("/readyz").status_code != 200:
                        assert time.monotonic() < deadline, self.log.read_text()[-2000:]
                        time.sleep(0.02)
                    yield client
            finally:
                process.terminate()
