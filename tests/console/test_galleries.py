import io
import zipfile

from playwright.sync_api import expect

from console.browsing import upload
from console.showroom import archive
from support.client import ok
from support.samples import minutiae_of


def test_a_gallery_is_created_and_erased(tab, server):
    tab.press("New gallery").fill("Name", "annex").press("Create").sees("Enrol someone in annex")
    tab.open("settings", "annex").press("Erase gallery").fill("Type the gallery's name", "anex")
    tab.press("Erase").sees("Type annex to go on.").fill("Type the gallery's name", "annex").press("Erase")
    assert server.get("/v1/galleries/annex").status_code == 404


def test_settings_speak_in_words_and_change_only_what_was_touched(tab, server, gallery):
    path = f"/v1/galleries/{gallery}"
    ok(server.patch(path, json={"identify_fpir": 0.002}))
    tab.open("settings", gallery).sees("About 1 in 10,000 strangers would pass.", "1 in 500 searches")
    tab.fill("Verify strictness", "6").sees("About 1 in 1 million strangers would pass.")
    tab.fill("Erase subjects after this many idle days", "30").press("Save settings")
    assert ok(server.get(path))["retention_days"] is None
    tab.press("Save and erase").sees("The settings are saved.")
    saved = ok(server.get(path))
    assert [saved[name] for name in ("verify_fmr", "identify_fpir", "retention_days")] == [1e-6, 0.002, 30]


def test_an_import_shows_its_progress_and_failures_and_the_gallery_is_exported(tab, server, gallery):
    files = archive({"ada/1.fmr": minutiae_of(1), "bob/1.fmr": minutiae_of(2), "eve/1.png": b"broken"})
    tab.open("transfer", gallery).sees("No jobs").field("ZIP archive").set_input_files(
        upload("all.zip", files)
    )
    tab.press("Start the import").sees("Done", "3 of 3", "Subjects: 2").press("See failures").sees(
        "eve/1.png"
    )
    assert sorted(server.names(gallery)) == ["ada", "bob"]
    tab.press("Done").fill("Passphrase", "one").press("Export the gallery").sees("passphrases differ")
    exported = tab.fill("Passphrase", "").download("Export the gallery")
    assert len(zipfile.ZipFile(io.BytesIO(exported)).namelist()) > 2


def test_duplicates_are_found_merged_and_dismissed(tab, server, gallery):
    ok(server.patch(f"/v1/galleries/{gallery}", json={"duplicates": "allow"}))
    for name, sample in {"ada": (1, 0), "ada2": (1, 1), "bob": (2, 0), "twin": (2, 1)}.items():
        ok(server.enrol(name, gallery, record=minutiae_of(*sample)))
    tab.open("duplicates", gallery).sees("No pairs").press("Check the whole gallery").follow("Review pairs")
    expect(tab.main.locator(".candidate img")).to_have_count(4)
    tab.main.locator(".candidate", has=tab.page.get_by_text("ada", exact=True)).get_by_role("button").click()
    tab.sees("ada2 is then erased").press("Merge").press("Different people").sees("No pairs")
    assert server.names(gallery) == ["ada", "bob", "twin"]
