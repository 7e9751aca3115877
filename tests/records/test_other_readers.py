"""What is written here, read by other people's software."""

import io

import asn1tools
import nistitl
import pytest
import xmlschema

import biorecords
from biorecords import Kind

from . import examples


@pytest.fixture(scope="module")
def icao_profile(shared):
    return asn1tools.compile_files([str(file) for file in (shared / "formats/asn1").iterdir()], "der")


def test_a_face_follows_icaos_asn1_modules(icao_profile):
    data = examples.file(Kind.FACE, "iso39794-5")
    decoded = icao_profile.decode("FaceImageDataBlock", data, check_constraints=True)
    assert icao_profile.encode("FaceImageDataBlock", decoded) == data
    (face,) = decoded["representationBlocks"]
    identity = face["identityMetadataBlock"]
    colours = [identity[name][1]["fallback"] for name in ("gender", "eyeColour", "hairColour")]
    assert colours == ["female", "green", "red"]
    assert [name for name, value in identity["propertiesBlock"].items() if value] == ["darkGlasses"]
    assert [name for name, value in identity["expressionBlock"].items() if value] == ["smile"]
    assert identity["poseAngleBlock"] == {"yawAngleBlock": {"angleValue": -10, "angleUncertainty": 3}}
    assert face["landmarkBlocks"][0]["landmarkKind"][1][1][1] == {"fallback": "mpeg4PointCode-12-01"}
    assert face["imageRepresentation"][1][1]["representationData2D"] == examples.face_record().only().image


def test_cbeff_xml_follows_mosips_schema(shared):
    data = biorecords.dumps(biorecords.combine([make() for make in examples.MAKERS.values()], "cbeff-xml"))
    document = xmlschema.XMLSchema(str(shared / "formats/xsd/mosip-cbeff.xsd")).to_dict(io.BytesIO(data))
    described = [(bir["BDBInfo"]["Type"], bir["BDBInfo"]["Subtype"] or []) for bir in document["BIR"]]
    assert described == [
        (["Finger"], ["Left", "IndexFinger"]),
        (["Finger"], ["Right", "IndexFinger"]),
        (["Face"], []),
        (["Iris"], ["Left"]),
    ]


def test_nistitl_reads_a_transaction():
    sources = [examples.minutiae_record(), examples.finger_record(), examples.face_record()]
    message = nistitl.Message()
    message.parse(biorecords.dumps(biorecords.combine(sources, "ansi-nist-itl")))
    assert [record.type for record in message] == [1, 9, 14, 10]
    assert (message[1]._134, message[1]._136) == ("7", "12")
    assert sources[1].only().image == message[2].DATA
    assert (message[3]._3, message[3]._11) == ("FACE", "JPEGB")
