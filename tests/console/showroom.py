"""An installation with something on every page, and a walk through them. No sample is private."""

import io
import zipfile

import biorecords
from console.browsing import upload
from support.client import ok, subject_path
from support.samples import minutiae_of, photo, print_of

WEEKDAYS = ["mon", "tue", "wed", "thu", "fri"]
HOURS = {"time_zone": "Europe/London", "periods": [{"days": WEEKDAYS, "start": "07:30", "end": "19:00"}]}


def archive(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return packed.getvalue()


def faulty_record():
    """Its length field is wrong, and its last minutia, at byte `len - 6`, lies outside the picture."""
    record = bytearray(minutiae_of(1))
    record[10] ^= 1
    record[-6:-4] = b"\x01\xff"
    return bytes(record)


def finger_record(seed):
    return biorecords.dumps(biorecords.convert(biorecords.loads(minutiae_of(seed)), "ansi378:2004"))


def furnish(api, gallery="staff", face_engine="builtin"):
    path = f"/v1/galleries/{gallery}"
    api.gallery(gallery, face_engine=face_engine, duplicates="flag")
    ok(api.enrol("e-1001", gallery, face=photo("collins"), finger=print_of(1), position=2))
    ok(api.enrol("e-1002", gallery, face=photo("hopper"), record=finger_record(2)))
    ok(api.enrol("e-1003", gallery, finger=print_of(3)))
    ok(api.enrol("visitor-17", gallery, finger=print_of(3, 1)))
    consent = {"purpose": "Entry to the building", "legal_basis": "Written consent", "date": "2024-05-06"}
    profile = {"attributes": {"department": "Operations"}, "cards": ["118:1603"], "consent": consent}
    ok(api.put(subject_path("e-1001", gallery), json=profile | {"groups": ["day-shift", "security"]}))
    ok(api.put(subject_path("e-1003", gallery), json={"groups": ["day-shift"], "suspended": True}))
    ok(api.put(f"{path}/schedules/office-hours", json=HOURS))
    rules = [{"group": "day-shift", "schedule": "office-hours"}, {"group": "security"}]
    ok(api.post("/v1/doors", json={"name": "lobby", "gallery": gallery, "rules": rules}))
    ok(api.post("/v1/doors", json={"name": "server-room", "gallery": gallery, "policy": "both"}))
    for seed in (1, 2, 4):
        ok(api.form("/v1/doors/lobby/decide", record=minutiae_of(seed, 1)))
        ok(api.verify("e-1001", gallery, record=minutiae_of(seed, 1)))
    webhook = {"url": str(api.base_url.join("/healthz"))}
    ok(api.post("/v1/outputs", json={"name": "guard-desk", "webhook": webhook, "enabled": False}))
    ok(api.post("/v1/apikeys", json={"role": "operator", "label": "Front desk", "galleries": [gallery]}))


def walk(tab, gallery="staff"):
    """Yields a name whenever the tab shows something new."""
    for name in ("home", "subjects", "duplicates", "settings", "events", "groups", "audit", "health"):
        tab.open(name, gallery)
        yield name
    for name, opener in (
        ("doors", "Edit"),
        ("schedules", "Edit"),
        ("outputs", "New output"),
        ("keys", "New key"),
    ):
        tab.open(name, gallery)
        yield name
        tab.press(opener)
        yield f"{name}-dialog"
    tab.open_subject(gallery, "e-1001")
    yield "subject"
    tab.press("Edit access")
    yield "subject-dialog"
    tab.open("enrol", gallery).press("Use the camera").sees("Quality")
    yield "enrol"
    tab.open("verify", gallery).fill("Subject id", "e-1002").give(visitor_png=photo("collins")).press(
        "Verify"
    )
    yield "verify"
    tab.open("identify", gallery).give(face_png=photo("collins"), finger_png=print_of(1, 1)).press("Identify")
    yield "identify"
    tab.open("records").give(reader_fmr=faulty_record())
    yield "records"
    files = archive({"e-2001/1.fmr": minutiae_of(5), "e-2002/1.png": b"not a picture"})
    tab.open("transfer", gallery).field("ZIP archive").set_input_files(upload("people.zip", files))
    tab.press("Start the import").sees("Done")
    yield "transfer"
