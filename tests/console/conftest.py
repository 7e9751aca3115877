import itertools

import pytest

from console.browsing import CHROMIUM, Tab, chromium
from support.site import Site

_names = (f"g{number}" for number in itertools.count())


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("needs `chromium` on PATH; .ci/run installs it")
    with chromium(tmp_path_factory.mktemp("camera")) as launched:
        yield launched


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    """An admin's client of the server that most tests share."""
    with Site(tmp_path_factory.mktemp("console")).api(queue=32) as api:
        yield api


@pytest.fixture
def gallery(server):
    return server.gallery(next(_names), face_engine="builtin")["name"]


@pytest.fixture
def new_tab(browser):
    """Every test also shows that no script failed, and that nothing was asked of another host.

    List it after a test's own server, which would otherwise wait for the tabs' connections when it stops.
    """
    tabs = []

    def make(api, **options):
        tabs.append(Tab(browser, api.base_url, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
        assert tab.faults == []
        assert [url for url in tab.requested if not url.removeprefix("blob:").startswith(tab.url)] == []


@pytest.fixture
def tab(new_tab, server):
    return new_tab(server).sign_in(server.key)
