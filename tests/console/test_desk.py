import io

from PIL import Image
from playwright.sync_api import expect

from support.client import ok, subject_path
from support.samples import minutiae_of, photo, print_of


def saved(picture, format):
    file = io.BytesIO()
    picture.save(file, format)
    return file.getvalue()


def opened(content):
    return Image.open(io.BytesIO(content))


def test_the_webcam_enrols_verifies_and_identifies(tab, server, gallery):
    tab.open("enrol", gallery).press("Use the camera").sees("Good picture.")
    expect(tab.main.locator(".live .boxes rect")).to_have_count(1)
    tab.press("Take picture").fill("Subject id", "collins ").press("Enrol").sees("Enrolled", "1 sample")
    assert server.who(gallery, face=photo("collins")) == "collins"
    expect(tab.field("Subject id")).to_have_value("")

    tab.follow("Try verifying them").press("Use the camera").press("Verify").sees("This is collins.")
    # Were the picture left in the tray, the next person would be verified on it.
    expect(tab.main.locator("form .tile")).to_have_count(0)
    camera = tab.main.locator("video").evaluate_handle("(video) => video.srcObject")
    tab.open("identify", gallery).press("Use the camera").press("Identify").sees("Identified", "collins")
    assert camera.evaluate("(stream) => stream.active") is False


def test_a_refused_camera_is_explained(new_tab, server, gallery):
    tab = new_tab(server, permissions=[]).sign_in(server.key)
    tab.open("enrol", gallery).press("Use the camera").sees("not allowed to use the camera")


def test_files_are_told_apart_and_fingers_are_paired(tab, server, gallery):
    tab.open("enrol", gallery).fill("Subject id", "ada")
    tab.give(a_jpg=photo("hopper"), b_tif=saved(opened(print_of(1)), "TIFF"), c_fmr=minutiae_of(2))
    tab.choose("Finger", "Left thumb").press("Enrol").sees("3 samples")
    templates = ok(server.get(subject_path("ada", gallery)))["templates"]
    assert [(each["modality"], each["position"]) for each in templates] == [
        ("face", 0),
        ("finger", 6),
        ("finger", 0),
    ]
    assert tab.width_of("Left thumb, as kept") == 320

    tab.open("identify", gallery).give(probe_png=print_of(1, 1)).press("Identify").sees("This is ada.")
    assert tab.width_of("Paired minutiae") > 0
    tab.press("Clear").give(stranger_png=print_of(9)).sees("Who is this?")
    tab.press("Identify").sees("No match", "Nobody reaches the threshold of 4.0")


def test_a_dropped_file_is_verified_and_the_answer_goes_with_the_id(tab, server, gallery):
    ok(server.enrol("ada", gallery, record=minutiae_of(1)))
    tab.open("verify", gallery).fill("Subject id", "ada")
    dropped = tab.page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "probe.fmr"));
            return transfer;
        }""",
        list(minutiae_of(1, 1)),
    )
    tab.main.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    tab.press("Verify").sees("This is ada.", "threshold 4.0")
    tab.fill("Subject id", "bob")
    expect(tab.main.locator(".verdict")).to_have_count(0)
    tab.press("Verify").sees("has no such subject")


def test_a_taken_id_and_a_duplicate_are_stopped(tab, server, gallery):
    ok(server.enrol("ada", gallery, record=minutiae_of(1)))
    tab.open("enrol", gallery).fill("Subject id", "bob").give(a_fmr=minutiae_of(1, 1))
    tab.press("Enrol").sees("Already enrolled", "ada, with a score of")
    tab.press("Clear").fill("Subject id", "ada").give(b_fmr=minutiae_of(2)).press("Enrol").sees(
        "This id is taken"
    )
    assert server.who(gallery, record=minutiae_of(2)) is None
    tab.press("It is the same person").press("Add the samples").sees("Samples added")
    assert server.who(gallery, record=minutiae_of(2)) == "ada"


def test_unusable_files_are_explained(tab, gallery):
    tab.open("identify", gallery).press("Identify").sees("Add a picture or a record first")
    tab.give(notes_txt=b"plain text").press("Identify").sees("Remove notes.txt, which cannot be read.")
    tab.press("Remove notes.txt").give(wall_png=saved(Image.new("RGB", (300, 300), "teal"), "PNG"))
    tab.sees("No face is in view.").press("Identify").sees("In wall.png:")


def test_one_of_several_faces_can_be_chosen(tab, server, gallery):
    pair = Image.new("RGB", (1024, 512))
    for left in (0, 512):
        pair.paste(opened(photo("collins")), (left, 0))
    tab.open("enrol", gallery).give(pair_png=saved(pair, "PNG")).sees("Several faces are in view.")
    expect(tab.main.locator(".boxes rect")).to_have_count(2)
    tab.choose("Which face", "largest").sees("Quality").fill("Subject id", "collins").press("Enrol")
    assert server.who(gallery, face=photo("collins")) == "collins"
