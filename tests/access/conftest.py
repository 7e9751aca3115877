import shutil
from contextlib import ExitStack, closing

import pytest

from access.doorway import Doorway
from access.peers import Broker, Receiver
from biokeep import engine
from biokeep.access import background


@pytest.fixture(scope="session", autouse=True)
def _warm():
    """As a server does before it is ready. A decision that waits for a compiler is too slow."""
    for name in ("finger", "builtin"):
        engine.load(name).warm()


@pytest.fixture
def door(api):
    return Doorway(api).build()


@pytest.fixture
def sqlite_door(sqlite_api):
    return Doorway(sqlite_api).build()


@pytest.fixture
def wired(sqlite_door):
    """A door whose outputs are served."""
    with background.running(sqlite_door.api.service):
        yield sqlite_door


@pytest.fixture
def keep():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def receiver(keep):
    return keep(Receiver())


@pytest.fixture
def broker(keep, tmp_path):
    if not shutil.which("mosquitto"):
        pytest.skip("needs mosquitto on PATH; .ci/run installs it")
    return keep(Broker(tmp_path))
