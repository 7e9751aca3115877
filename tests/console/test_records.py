from playwright.sync_api import expect

import biorecords
from console.showroom import faulty_record
from support.client import ok, subject_path
from support.samples import minutiae_of, photo


def test_findings_are_marked_among_the_bytes(tab):
    record = faulty_record()
    last = len(record) - 6
    tab.open("records").give(bad_fmr=record).sees(
        "The record has errors", "46 4d 52 00", "less than the height"
    )
    assert tab.width_of("The record's minutiae") > 0
    expect(tab.main.locator("mark.warn")).to_have_attribute("data-offset", "8")
    tab.press(f"Byte {last}")
    expect(tab.main.locator("mark.bad")).to_be_focused()
    expect(tab.main.locator("mark.bad")).to_have_text(f"{record[last]:02x}")
    tab.give(notes_txt=b"plain text").sees("This file cannot be read", "70 6c 61 69 6e")
    tab.give(empty_fmr=b"").sees("empty")


def test_a_record_is_converted_and_its_losses_are_told(tab):
    card = "iso19794-2:2005:compact-card"
    tab.open("records").give(good_fmr=minutiae_of(1)).sees("Valid record").choose("Format", card)
    converted = tab.download("Convert and download")
    assert len(biorecords.loads(converted, card).representations[0].minutiae) > 20
    tab.sees("could not hold everything").press("Done")
    tab.give(card_bin=converted).choose("Read it as", card).sees("card.bin: ISO/IEC 19794-2 compact card")


def test_a_face_record_shows_its_picture_and_pages_its_bytes(tab, server, gallery):
    ok(server.enrol("hopper", gallery, face=photo("hopper")))
    record = server.get(subject_path("hopper", gallery) + "/export", params={"format": "icao-dg2"}).content
    tab.open("records").give(face_dg2=record).sees("ICAO data group 2").press("Later").sees(
        "Bytes 512 to 1,023"
    )
    assert tab.width_of("The record's face") >= 512
