import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from console.showroom import furnish, walk

TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True}


@pytest.fixture(scope="module")
def furnished(server):
    furnish(server)
    return server


def faults_of(tab):
    """Every violation that axe finds, of any impact, and whether the page scrolls sideways."""
    if not tab.page.evaluate("'axe' in window"):
        tab.page.evaluate(Axe().axe_script)
    found = tab.page.evaluate("axe.run({ resultTypes: ['violations'] }).then((result) => result.violations)")
    faults = [(each["id"], each["impact"], each["nodes"][0]["html"]) for each in found]
    too_wide = tab.page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return [*faults, "too wide"] if too_wide else faults


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", **TABLET}], ids=["light", "dark-tablet"])
def test_axe_finds_nothing_on_any_page(new_tab, furnished, options):
    tab = new_tab(furnished, **options)
    tab.page.goto(tab.url)
    faults = {"sign-in": faults_of(tab.sees("Sign in"))}
    faults |= {name: faults_of(tab) for name in walk(tab.sign_in(furnished.key))}
    assert {name: found for name, found in faults.items() if found} == {}


def test_a_tablet_has_a_menu_and_the_theme_is_remembered(new_tab, server):
    tab = new_tab(server, **TABLET).sign_in(server.key)
    health = tab.page.get_by_role("link", name="Health")
    expect(health).to_be_hidden()
    tab.page.get_by_role("button", name="Menu").tap()
    tab.page.get_by_role("button", name="Switch between light and dark").tap()
    health.tap()
    expect(health).to_be_hidden()
    tab.page.reload()
    expect(tab.page.locator("body")).to_have_css("background-color", "rgb(15, 21, 22)")
