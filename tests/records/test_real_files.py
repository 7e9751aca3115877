"""Records written by other people's software."""

import json
from pathlib import Path

import pytest

import biorecords
from biorecords import FORMATS, Severity

from . import manifest

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "records"
ENTRIES = json.loads((FOLDER / "manifest.json").read_text()) if FOLDER.is_dir() else []
PRIVATE = "iso19794-2-2005/nbis-py-writer.fmr"
READABLE = [entry for entry in ENTRIES if entry["file"] != PRIVATE]
# For each file with a departure, the end of a finding's path or a part of its message for each one.
FINDINGS = {
    "biomeval-type9-13.an2": ["field 2.034 once"],
    "nist-ref-rec01_rec02_rec16.nst.an2": ["field 1.002"],
    "biomdi-iso-to-ansi.fmr": ["product_owner"],
    "biomeval-ansi2004.fmr": ["1236, found 1238", "trailing", "type 2 area"],
    "fingerprintio-ansi378v2004-sample.fmr": ["version", ".angle", "342, found 340"],
    "biomeval-ansi2007.fmr": ["2007 draft"],
    "fingerprintio-ansi378v2009-sample.fmr": ["364, found 363"],
    "gsa-card01-face.fac": ["200x162, found 256x256"],
    "gsa-card01-face.bin": ["200x162, found 256x256"],
    "mosip-createCbeffLatest.xml": ["text decoder", "not an ISO or ANSI record"],
    "mosip-mocksdk-sample.xml": ["base64", "truncated"],
    "bsi2008-dg2.bin": ["413x531, found 337x449"],
    "bsi2008-face.fac": ["413x531, found 337x449"],
    "icao-silver-all-fields-dg2.bin": ["413x531, found 572x731"],
    "icao-silver-all-fields.der": ["413x531, found 572x731"],
    "biomdi-iso-annex-example.fmr": ["341, found 340"],
    "biomeval-iso2005.fmr": ["extended_length", "41, found 42"],
    "nbis-py-writer.fmr": ["private layout"],
    "mosip-converters-finger.fir": ["irreversible"],
    "biomdi-draft013-two-eyes.iir": ["version"],
    "biomeval-iris01.iir": ["eye_count", "7471, found 7466", "colour"],
}

pytestmark = pytest.mark.usefixtures("shared")


def each(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: entry["file"])


def source(entry):
    """The bytes, and the format where they cannot tell it."""
    named = entry["format"] if entry["format"] == "ansi385:2004" else entry.get("variant")
    return (FOLDER / entry["file"]).read_bytes(), named


@each(READABLE)
def test_the_values_are_the_manifests_and_the_file_is_written_back_unchanged(entry):
    data, named = source(entry)
    record = biorecords.loads(data, named)
    assert record.format.startswith(entry["format"])
    assert named or biorecords.detect(data) == entry["format"]
    assert list(manifest.differences(manifest.values(record), entry["expect"])) == []
    assert biorecords.dumps(record) == data
    assert len(json.loads(json.dumps(biorecords.describe(record)))["representations"]) == len(
        biorecords.split(record)
    )


def test_a_private_template_is_told_apart(shared):
    for file in [FOLDER / PRIVATE, *(shared / "fingers/templates/extra_malformed_nbis_py").iterdir()]:
        with pytest.raises(biorecords.UnknownFormatError, match=r"not an ISO or ANSI record.*export"):
            biorecords.loads(file.read_bytes())


@each([entry for entry in ENTRIES if entry["conformant"] is not False])
def test_a_conformant_file_has_no_error(entry):
    assert [str(f) for f in biorecords.validate(*source(entry)) if f.severity is Severity.ERROR] == []


@each([entry for entry in ENTRIES if entry["conformant"] is False])
def test_each_departure_has_a_finding(entry):
    findings = [f for f in biorecords.validate(*source(entry)) if f.severity is not Severity.INFO]
    for expected in FINDINGS[Path(entry["file"]).name]:
        assert any(f.path.endswith(expected) or expected in f.message for f in findings), expected


@each(READABLE)
def test_every_conversion_is_free_of_errors_and_warnings(entry):
    for part in biorecords.split(biorecords.loads(*source(entry)))[:2]:
        assert biorecords.loads(biorecords.dumps(part), part.format).only().position == part.only().position
        for format in FORMATS.values():
            if part.kind in format.kinds and format.id != "wsq":
                findings = biorecords.validate(
                    biorecords.dumps(biorecords.convert(part, format.id)), format.id
                )
                assert [str(f) for f in findings if f.severity is not Severity.INFO] == []


def load(name, format=None):
    return biorecords.loads((FOLDER / name).read_bytes(), format)


def test_iso_angles_become_those_that_the_same_sdk_wrote_as_ansi():
    converted = biorecords.convert(load("iso19794-2-2005/mosip-regclient-leftindex-iso.fmr"), "ansi378:2004")
    assert (
        converted.only().minutiae == load("ansi378-2004/mosip-regclient-leftindex-ansi.fmr").only().minutiae
    )


@pytest.mark.parametrize("form", ["compact-card", "normal-card"])
def test_card_minutiae_are_those_that_nist_biomdi_made(form):
    theirs = load(f"iso19794-2-2005-card/biomdi-{form}.bin", form).only().minutiae
    ours = biorecords.convert(load("iso19794-2-2005/mosip-regclient-leftindex-iso.fmr"), form).only().minutiae
    assert (ours.x.tolist(), ours.y.tolist()) == (theirs.x.tolist(), theirs.y.tolist())
    assert (
        abs((ours.angle_degrees - theirs.angle_degrees + 180) % 360 - 180).max()
        <= 360 / ours.scale.angle_steps
    )


def test_a_transactions_samples_have_the_values_of_its_fields():
    minutiae, finger = load("ansi-nist-itl/nist-ref-type-9-14-m1.an2").representations
    assert (len(minutiae.minutiae), minutiae.minutiae[0]) == (48, (432, 368, 280, 0, 100))
    assert (minutiae.position, minutiae.dpi, minutiae.cores[0][:2]) == (8, 500, (328, 319))
    assert (finger.position, finger.dpi, finger.width, finger.height) == (8, 500, 800, 768)
    slaps = load("ansi-nist-itl/nist-ref-type-4-14-slaps.an2").representations
    assert [(slap.position, slap.dpi) for slap in slaps] == [(14, 500), (13, 500), (15, 500)]


def test_the_39794_face_has_the_values_of_its_fields():
    face = biorecords.describe(load("iso39794-5/icao-silver-all-fields.der"))["representations"][0]
    assert (face["gender"], face["eye_colour"], face["hair_colour"]) == ("female", "blue", "brown")
    assert (face["yaw_degrees"], face["roll_uncertainty_degrees"]) == (2, 2)
    assert (face["capture_time"], face["quality"]) == ("2024-01-20T13:23:09.908", 99)
    assert face["landmarks"] == [{"code": 2 * 16 + 11, "x": 90, "y": 22, "z": 0, "kind": "mpeg4"}]
