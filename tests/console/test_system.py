import json

from playwright.sync_api import expect

from biokeep.store import audit
from support.client import ok
from support.samples import minutiae_of


def test_the_audit_log_is_filtered_exported_and_found_tampered_with(sqlite_api, new_tab):
    ok(sqlite_api.enrol("ada", record=minutiae_of(1)))
    tab = (
        new_tab(sqlite_api)
        .sign_in(sqlite_api.key)
        .open("audit")
        .sees("The chain is intact", "console.sign_in")
    )
    tab.choose("Action", "enroll").press("Filter")
    expect(tab.main.locator("tbody code")).to_have_text(["enroll"])
    assert json.loads(tab.download("Export"))["action"] == "enroll"
    for action in (
        tab.field("Action").locator("option").evaluate_all("(all) => all.map((each) => each.value)")[1:]
    ):
        ok(sqlite_api.get("/v1/audit", params={"action": action}))
    with sqlite_api.service.store.write() as transaction:
        transaction.audit_mac = bytes(32)
        for _ in range(10_000):
            audit.append(transaction, audit.Action.BACKUP, "filler")
    tab.open("audit").sees("Not verified yet").press("Verify the chain").sees("tampered with")


def test_health_charts_the_times_and_scores_of_decisions(sqlite_api, new_tab):
    ok(sqlite_api.enrol("ada", record=minutiae_of(1)))
    for seed in (1, 2, 3):
        ok(sqlite_api.verify("ada", record=minutiae_of(seed, 1)))
    ok(sqlite_api.get("/v1/audit/verify"))
    tab = (
        new_tab(sqlite_api).sign_in(sqlite_api.key).open("health").sees("Ready", "1 accepted", "3 decisions")
    )
    expect(tab.main.get_by_role("row", name="Verify").get_by_role("cell").nth(1)).to_have_text("3")
    expect(tab.main.locator(".bar.good")).to_have_count(1)
