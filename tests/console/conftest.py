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


def check(tab):
    """Every test also shows that no script failed, and that nothing was asked of another host."""
    faults, requested, tab.faults, tab.requested = tab.faults, tab.requested, [], []
    assert faults == []
    assert [url for url in requested if not url.removeprefix("blob:").startswith(tab.url)] == []


@pytest.fixture
def new_tab(browser):
    """List it after a test's own server, which would otherwise wait for its connections when it stops."""
    tabs = []

    def make(api, **options):
        tabs.append(Tab(browser, api.base_url, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
        check(tab)


@pytest.fixture(scope="package")
def admin_tab(browser, server):
    tab = Tab(browser, server.base_url).sign_in(server.key)
    yield tab
    tab.context.close()


@pytest.fixture
def tab(admin_tab):
    admin_tab.page.evaluate("document.getElementById('toasts').replaceChildren()")
    yield admin_tab.open("home")
    check(admin_tab)
