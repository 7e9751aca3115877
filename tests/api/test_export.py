import io
import json

import pytest
from PIL import Image

import biorecords
from biorecords import FaceImageType, Kind
from support.client import ok, problem, subject_path
from support.samples import minutiae_of, photo, print_of

MATCHABLE = [each for each in biorecords.FORMATS.values() if each.kinds != {Kind.IRIS}]


def export(api, format, subject="ada", **options):
    return api.get(f"{subject_path(subject)}/export", params={"format": format, **options})


def test_every_format_is_exported_conformant_and_matches_in_another_gallery(sqlite_api):
    api = sqlite_api
    ok(api.enrol("ada", face=photo("collins"), finger=print_of(1), position=2))
    for number, format in enumerate(MATCHABLE):
        # A PIV object holds one kind of sample.
        inner = {"inner": "ansi378:2004"} if format.id == "piv-cbeff" else {}
        exported = export(api, format.id, **inner)
        assert exported.status_code == 200, (format.id, exported.text)
        errors = [
            each for each in biorecords.validate(exported.content, format.id) if each.severity == "error"
        ]
        assert errors == [], format.id
        gallery = api.gallery(f"g{number}", face_engine="builtin")["name"]
        named = {"format": format.id} if "card" in format.id else {}
        templates = ok(api.enrol("ada", gallery, record=exported.content, **named))["templates"]
        for modality in {each["modality"] for each in templates}:
            probe = {"face": photo("collins"), "finger": print_of(1, 1)}[modality]
            assert api.who(gallery, **{modality: probe}) == "ada", format.id
        assert len(templates) == (2 if format.id in ("cbeff-xml", "ansi-nist-itl") else 1), format.id


def test_positions_and_the_callers_resolution_are_exported(api):
    enlarged = io.BytesIO()
    Image.open(io.BytesIO(print_of(1))).resize((640, 800)).save(enlarged, "PNG")
    ok(api.enrol("ada", finger=[enlarged.getvalue(), print_of(2)], dpi=[1000, 500], position=[2, 7]))
    views = biorecords.loads(export(api, "iso19794-4:2011").content).representations
    assert [(view.position, view.dpi) for view in views] == [(2, 1000), (7, 500)]
    assert api.who(finger=print_of(1, 1)) == "ada"


def test_bytes_after_a_record_are_dropped(sqlite_api):
    template = ok(sqlite_api.enrol("ada", record=minutiae_of(1) + b"someone else's sample"))["templates"][0]
    assert template["origin"] == "imported"
    assert export(sqlite_api, "iso19794-2:2011").content == minutiae_of(1)
    assert sqlite_api.get(f"{subject_path('ada')}/templates/{template['id']}/sample").content == minutiae_of(
        1
    )


def test_without_kept_samples_only_minutiae_can_be_exported(sqlite_api):
    ok(sqlite_api.patch("/v1/galleries/g", json={"keep_samples": False}))
    ok(sqlite_api.enrol("ada", finger=print_of(1)))
    assert problem(export(sqlite_api, "iso19794-4:2005")) == (409, "nothing_to_export")
    assert problem(export(sqlite_api, "iso19794-5:2005")) == (409, "nothing_to_export")
    assert sqlite_api.who(record=export(sqlite_api, "iso19794-2:2005").content) == "ada"


def test_a_format_for_one_sample_asks_which(sqlite_api):
    ok(sqlite_api.enrol("ada", finger=[print_of(1), print_of(2)]))
    refused = export(sqlite_api, "wsq")
    assert problem(refused) == (422, "template_needed")
    assert export(sqlite_api, "wsq", template=refused.json()["templates"][1]).status_code == 200
    assert problem(export(sqlite_api, "jpeg")) == (422, "unknown_format")


@pytest.mark.parametrize(
    ("name", "made"), [("hopper", FaceImageType.TOKEN), ("collins", FaceImageType.BASIC)]
)
def test_a_token_portrait_is_made_where_the_picture_allows(sqlite_api, name, made):
    ok(sqlite_api.enrol("ada", face=photo(name)))
    exported = export(sqlite_api, "iso19794-5:2005", portrait="token").content
    assert biorecords.loads(exported).representations[0].image_type == made
    assert sqlite_api.who(record=exported) == "ada"


def test_the_record_tools_answer_as_the_library_does(sqlite_api):
    record = minutiae_of(1)

    def tool(name, **fields):
        return sqlite_api.form(f"/v1/records/{name}", **{"record": record} | fields)

    assert ok(tool("inspect")) == json.loads(json.dumps(biorecords.describe(biorecords.loads(record))))
    assert ok(tool("validate"))["valid"] is True
    assert ok(tool("validate", record=record[:-3]))["valid"] is False
    converted = tool("convert", to="ansi378:2004")
    expected = biorecords.convert(biorecords.loads(record), "ansi378:2004")
    assert converted.content == biorecords.dumps(expected)
    assert json.loads(converted.headers["Biokeep-Losses"]) == list(map(str, expected.losses))
    assert Image.open(io.BytesIO(tool("render").content)).format == "PNG"
    assert problem(tool("render", index=5))[0] == 422
    assert problem(tool("inspect", record=b"vendor template")) == (422, "unknown_format")
    assert len(ok(sqlite_api.get("/v1/records/formats"))["formats"]) == len(biorecords.FORMATS)
