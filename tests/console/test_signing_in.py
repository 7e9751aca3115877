from playwright.sync_api import expect

from support.client import ok


def test_a_newcomer_reaches_a_first_match_by_keyboard(new_tab, sqlite_site):
    with sqlite_site.api() as api:
        tab = new_tab(api).sign_in(f" {api.key} ").sees("Welcome to biokeep")
        tab.page.keyboard.press("Tab")
        tab.page.keyboard.press("Tab")
        for step in ("Create “practice”", "Enrol them", "Identify the print"):
            expect(tab.main.get_by_role("button", name=step)).to_be_focused()
            tab.page.keyboard.press("Enter")
        tab.sees("Your first match", "belongs to practice-2").settle()
        assert tab.width_of("Paired minutiae") > 0
        assert sorted(api.names("practice")) == ["practice-1", "practice-2", "practice-3"]
        tab.follow("Now enrol your own face").sees("Enrol someone in practice")
        tab.context.close()


def test_a_wrong_key_is_explained(new_tab, server):
    tab = new_tab(server)
    tab.page.goto(tab.url)
    tab.fill("API key", "pässword").press("Sign in").sees("An API key starts with bk_")
    tab.fill("API key", server.key[:-1]).press("Sign in").sees("The API key is unknown or revoked.")


def test_a_session_survives_a_reload_and_ends_in_every_tab(new_tab, server):
    tab = new_tab(server).sign_in(server.key)
    other = tab.context.new_page()
    other.goto(tab.url)
    other.get_by_role("button", name="Sign out").click()
    expect(tab.main.get_by_role("heading", level=1)).to_have_text("Sign in")
    assert tab.context.cookies() == []


def test_an_operator_is_offered_no_more_than_the_role_allows_until_revoked(new_tab, server, gallery):
    issued = ok(server.post("/v1/apikeys", json={"role": "operator"}))
    tab = new_tab(server).sign_in(issued["key"])
    expect(tab.page.get_by_role("link", name="API keys")).to_have_count(0)
    tab.open("keys").sees("Your key cannot open this page")
    expect(tab.open("settings", gallery).field("Verify strictness")).to_be_disabled()
    tab.open("health").sees("needs an admin key")
    ok(server.delete(f"/v1/apikeys/{issued['id']}"))
    tab.page.get_by_role("link", name="Subjects").click()
    tab.sees("Your session has ended")


def test_a_page_recovers_from_a_lost_connection(new_tab, server, gallery):
    tab = new_tab(server).sign_in(server.key)
    tab.context.set_offline(True)
    tab.open("subjects", gallery).sees("The server cannot be reached.")
    tab.context.set_offline(False)
    tab.press("Try again").sees(f"Nobody is in {gallery} yet")


def test_a_link_to_a_missing_gallery_does_not_open_another(tab, gallery):
    tab.open("enrol", "gone").sees("There is no gallery gone")
