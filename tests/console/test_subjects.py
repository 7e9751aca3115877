import json

import pytest
from playwright.sync_api import expect

import biorecords
from support.bulk import fill
from support.client import ok, subject_path
from support.samples import minutiae_of, print_of, template_of

MARKUP = "<script>alert(1)</script>/Zoë?#%"


@pytest.fixture
def ada(server, gallery):
    """Enrols her, and reads her as the API has her now."""
    ok(server.enrol("ada", gallery, finger=print_of(1)))
    return lambda: ok(server.get(subject_path("ada", gallery)))


def test_subjects_come_in_pages_and_are_found_by_id(tab, server, gallery):
    fill(server.service, gallery, ((f"s{number}", template_of(1)) for number in range(30)))
    names = tab.open("subjects", gallery).sees("30 subjects").main.locator("tbody a")
    expect(names).to_have_count(25)
    tab.press("Next")
    expect(names).to_have_text([f"s{number}" for number in range(25, 30)])
    tab.press("Previous").fill("Subject id", "nobody").press("Find").sees("has no such subject")
    tab.open_subject(gallery, "s29").sees("Imported", "No picture is kept.")


def test_an_id_stays_text_and_out_of_addresses_and_storage(tab, server, gallery):
    pictures = []
    tab.page.on("response", lambda answer: answer.url.endswith("/sample") and pictures.append(answer.headers))
    tab.open("enrol", gallery).fill("Subject id", MARKUP).give(a_png=print_of(1)).press("Enrol")
    ok(server.put(subject_path(MARKUP, gallery), json={"attributes": {"<b>": "<img src=x>"}}))
    tab.open("identify", gallery).give(b_png=print_of(1, 1)).press("Identify").sees(f"This is {MARKUP}.")
    tab.open("subjects", gallery).follow(MARKUP).sees("<b>", "<img src=x>")
    expect(tab.main.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(tab.main.locator("script, b, img[src=x]")).to_have_count(0)
    assert {headers["cache-control"] for headers in pictures} == {"no-store"}
    kept = tab.page.evaluate(
        "JSON.stringify([localStorage, sessionStorage, document.title, document.cookie])"
    )
    assert "alert" not in " ".join([kept, tab.page.url, *tab.requested])
    assert server.key not in kept
    tab.page.reload()
    tab.sees("This link has lapsed")


def test_details_and_access_are_edited_without_loss(tab, server, gallery, ada):
    attributes = {"floor": 3, "badge": 2**64 + 1, "tags": ["a"], "note": "one\ntwo"}
    before = ok(
        server.put(subject_path("ada", gallery), json={"attributes": attributes, "valid_until": "2099-01-01"})
    )
    tab.open_subject(gallery, "ada").press("Edit details").press("Add attribute")
    tab.fill("Name", "desk").fill("Value", "12").press("Save").sees("desk")
    tab.press("Edit access").fill("Groups", "staff, lab").press("Add card")
    tab.fill("Facility", "118").fill("Number", "1603").press("Save").sees("118:1603")
    tab.press("Suspend").sees("Suspended")
    after = ada()
    assert after["attributes"] == attributes | {"desk": "12"}
    assert (set(after["groups"]), after["valid_until"]) == ({"staff", "lab"}, before["valid_until"])
    assert after["suspended"]


def test_samples_are_rolled_back_deactivated_exported_and_erased(tab, server, gallery, ada):
    ok(server.patch(f"/v1/galleries/{gallery}", json={"self_update": "plain"}))
    ok(server.verify("ada", gallery, record=minutiae_of(1, 1)))
    server.service.settle()
    tab.open_subject(gallery, "ada").sees("Learned").press("Roll back learning").press("Roll back")
    assert [each["origin"] for each in ada()["templates"]] == ["enrolled"]
    tab.press("Deactivate").sees("Inactive")
    assert server.who(gallery, finger=print_of(1)) is None
    tab.press("Activate").press("Export a record").choose("Format", "ansi378:2009")
    assert biorecords.loads(tab.download("Download")).format == "ansi378:2009"
    tab.open_subject(gallery, "ada").press("Erase").press("Erase").sees("No samples")
    assert ada()["templates"] == []


def test_consent_a_hold_and_erasure(tab, server, gallery, ada):
    tab.open_subject(gallery, "ada").press("Edit consent").fill("Purpose", "Entry").fill(
        "Legal basis", "Signed"
    )
    tab.fill("Given on", "2024-05-06").press("Save").sees("2024-05-06")
    assert json.loads(tab.download("Download all their data"))["consent"]["purpose"] == "Entry"
    tab.press("Place legal hold").press("Withdraw consent").press("Withdraw").sees("Withdrawn", "Legal hold")
    assert ada()["suspended"]
    tab.press("Lift legal hold").press("Lift the hold").sees("Nobody is in")

    ok(server.enrol("bob", gallery, record=minutiae_of(2)))
    tab.open_subject(gallery, "bob").press("Erase subject").press("Cancel")
    assert server.names(gallery) == ["bob"]
    tab.press("Erase subject").press("Erase").sees("Nobody is in")
