import re

from playwright.sync_api import expect

from support.client import Client, ok, subject_path
from support.samples import minutiae_of


def test_a_door_is_set_up_and_its_decisions_arrive_live(tab, server, gallery):
    ok(server.enrol("ada", gallery, record=minutiae_of(1)))
    tab.open("schedules", gallery).press("New schedule").fill("Name", "always")
    tab.fill("From", "00:00").fill("Until", "00:00")
    for day in ("Sat", "Sun"):
        tab.field(day).check()
    tab.press("Save").sees("Open now", "00:00–24:00")  # noqa: RUF001
    tab.open("doors", gallery).press("New door").fill("Name", "gate").fill("Group", "crew")
    tab.choose("When", "always").press("Save").sees("crew, during always").press("New reader key")
    reader = Client(server.base_url, tab.dialog.locator(".secret").inner_text(), transport=server._transport)
    tab.open("groups", gallery).press("Add member").fill("Subject id", "adda").press("Add").sees(
        "no such subject"
    )
    tab.fill("Subject id", "ada").press("Add").sees("1 member. Opens gate.")

    def decide(*sample):
        return ok(reader.form("/v1/doors/gate/decide", record=minutiae_of(*sample)))["granted"]

    newest = tab.open("events").main.locator("tbody tr").first
    expect(tab.main.get_by_role("status")).to_have_text("Live")
    assert decide(1, 1)
    expect(newest).to_contain_text("gateGrantedada")
    assert not decide(2, 1)
    expect(newest).to_contain_text("DeniedUnknownNot recognised")

    tab.open("doors", gallery).press("Lock down").sees("Locked down")
    assert not decide(1, 2)
    tab.open("groups", gallery).press("Remove ada from crew").sees("0 members")
    assert ok(server.get(subject_path("ada", gallery)))["groups"] == []
    tab.open("doors", gallery).press("Delete").press("Delete").sees("No door uses")
    tab.open("schedules", gallery).press("Delete").press("Delete").sees("No schedules yet")


def test_outputs_are_created_changed_and_deleted(sqlite_api, new_tab):
    # This server runs no couriers, so nothing is sent; the addresses are its own all the same.
    own = sqlite_api.base_url.netloc.decode()
    ok(sqlite_api.post("/v1/doors", json={"name": "gate", "gallery": "g"}))
    tab = new_tab(sqlite_api).sign_in(sqlite_api.key).open("outputs").sees("No outputs yet")
    tab.press("New output").fill("Name", "hook").fill("URL", f"http://{own}/hook").press("Create").sees(
        "whsec_"
    )
    tab.press("Done").press("Disable").sees("Disabled").press("Deliveries").sees("Nothing has been sent")
    tab.press("Done").press("Delete").press("Delete").sees("No outputs yet")
    tab.press("New output").fill("Name", "home").choose("Kind", "mqtt").fill("Broker", own).press("Create")
    tab.press("New output").fill("Name", "panel").choose("Kind", "osdp").choose("Reached by", "connect")
    tab.fill("At", own).press("Create").sees("Secret of panel")
    made = {each["name"]: each for each in ok(sqlite_api.get("/v1/outputs"))["outputs"]}
    assert (made["home"]["mqtt"]["broker"], made["panel"]["osdp"]["connect"]) == (own, own)


def test_a_key_is_made_shown_once_and_revoked(tab, server, gallery):
    tab.open("keys").press("New key").fill("Label", "Reception").choose("Reaches", gallery)
    key = tab.fill("Expires after, days", "7").press("Create").dialog.locator(".secret").inner_text()
    client = Client(server.base_url, key, transport=server._transport)
    assert [each["name"] for each in ok(client.get("/v1/galleries"))["galleries"]] == [gallery]
    tab.press("Done").press("Revoke").sees("Revoke Reception?").press("Revoke")
    expect(tab.page.locator("body")).not_to_contain_text(re.compile("bk_"))
    assert client.get("/v1/galleries").status_code == 401
