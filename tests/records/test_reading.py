"""What real writers get wrong, what is refused, and editing."""

import base64
import codecs
import re
import subprocess
import sys
import textwrap

import pytest

import biorecords
from biorecords import Kind, Position, RecordError, Severity, dumps, loads, validate
from biorecords.binary import tlv
from biorecords.model import codes
from biorecords.pictures import PictureCodec

from . import examples

ISO_2005 = examples.file(Kind.MINUTIAE, "iso19794-2:2005")
FACE_2005 = examples.file(Kind.FACE, "iso19794-5:2005")
XML = examples.file(Kind.FACE, "cbeff-xml")
BDB = re.search(rb"<BDB>(.*)</BDB>", XML)[1]


def changed(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


def added(data, offset, amount):
    return changed(data, offset, (int.from_bytes(data[offset : offset + 4]) + amount).to_bytes(4))


def element(tag, *parts):
    return b"".join(tlv.enclose(tag, list(parts)))


def data_group(block, tag=0x75, count=b"\1"):
    header = element(0xA1, element(0x87, b"\1\1"), element(0x88, b"\0\x08"))
    return element(tag, element(0x7F61, element(2, count), element(0x7F60, header, element(0x5F2E, block))))


def test_a_finding_gives_severity_path_offset_expected_and_found():
    (finding,) = validate(changed(examples.file(Kind.MINUTIAE, "ansi378:2004"), 30 + 2 * 6 + 4, b"\xc8"))
    assert finding.as_json() == {
        "severity": "error",
        "path": "representations[0].minutiae[2].angle",
        "offset": 46,
        "expected": "0..179",
        "found": "200",
        "message": "expected 0..179, found 200",
    }


def test_an_error_gives_the_field_and_its_offset():
    with pytest.raises(RecordError, match="truncated: expected 72 bytes, found 12") as caught:
        loads(ISO_2005[:40])
    assert (caught.value.path, caught.value.offset) == ("representations[0].minutiae", 28)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (bytes(range(7, 200)), "not an ISO or ANSI record.*export"),
        (b"FSP\0" + bytes(40), "19794-3 spectral.*not decoded"),
        (b"FSK\0" + bytes(40), "19794-8 skeletal.*not decoded"),
        (b"IIR\x00015\0" + bytes(60), "draft 015"),
        (b"FAC\x00020\0" + bytes(60), "unknown version"),
        (examples.picture(PictureCodec.JPEG2000), "bare JPEG2000 picture"),
        (base64.b64encode(ISO_2005), "base64"),
        (FACE_2005.decode(errors="replace").encode(), "text decoder"),
        (changed(ISO_2005, 22, b"\0"), "private layout"),
        (b"<?xml version='1.0'?><!-- --><svg/>", "not CBEFF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(data, cause):
    with pytest.raises(RecordError, match=cause):
        loads(data)
    assert re.search(cause, validate(data)[-1].message)


@pytest.mark.parametrize(
    "pair",
    [
        ("iso19794-2:2005", "ansi378:2004"),
        ("iso19794-2:2011", "ansi378:2009"),
        ("iso19794-4:2005", "ansi381:2004"),
    ],
)
def test_a_look_alike_is_not_read_as_the_format_that_was_named(pair):
    (kind,) = biorecords.FORMATS[pair[0]].kinds
    for actual, named in (pair, pair[::-1]):
        with pytest.raises(RecordError, match=f"expected {named}, found {actual}"):
            loads(examples.file(kind, actual), named)


def test_a_record_with_a_header_is_not_read_as_a_card_form():
    with pytest.raises(RecordError, match="not a card form"):
        loads(ISO_2005, "compact-card")


@pytest.mark.parametrize("short_by", [1, 8])
@pytest.mark.parametrize("offsets", [[8], [8, 14]])
def test_a_face_whose_lengths_are_short_keeps_its_whole_picture(short_by, offsets):
    data = FACE_2005
    for offset in offsets:
        data = added(data, offset, -short_by)
    assert loads(data).only().image == examples.face_record().only().image
    assert [(f.severity, f.offset) for f in validate(data)] == [
        (Severity.WARNING, offset) for offset in offsets
    ]
    assert dumps(loads(data)) == data
    assert dumps(biorecords.convert(loads(data), "iso19794-5:2005")) == FACE_2005


@pytest.mark.parametrize("length", [65535, 65536, 65539, 65540])
def test_a_long_ansi_length_is_kept_where_the_short_one_would_just_do(length):
    short = examples.file(Kind.MINUTIAE, "ansi378:2004")
    data = short[:8] + length.to_bytes(6) + short[10:]
    assert dumps(loads(data, "ansi378:2004")) == data


def test_an_unknown_code_is_data_in_the_model():
    data = changed(ISO_2005, 24, b"\x63")
    record = loads(data)
    assert (record.only().position, dumps(record)) == (99, data)
    assert biorecords.convert(record, record.format).only().position == Position.UNKNOWN


@pytest.mark.parametrize("format", ["iso19794-4:2005", "iso39794-4", "icao-dg3", "piv-cbeff", "cbeff-xml"])
def test_an_edit_is_written_with_new_lengths(format):
    record = loads(examples.file(Kind.FINGER_IMAGE, format))
    sample, picture = record.representations[0], examples.picture(width=200, height=90)
    sample.image, sample.width, sample.height, sample.impression = picture, 200, 90, codes.Impression.SWIPE
    edited = loads(dumps(record)).representations[0]
    assert (edited.image, edited.impression) == (picture, codes.Impression.SWIPE)
    assert {finding.severity for finding in validate(dumps(record))} <= {Severity.INFO}


def test_a_transaction_is_edited_through_its_logical_records():
    record = biorecords.combine([examples.finger_record(), examples.face_record()], "ansi-nist-itl")
    record.records[0][7], record.records[1][13] = b"AGENCY", b"11"
    del record.records[2]
    edited = loads(dumps(record))
    assert edited.records[0][7] == b"AGENCY"
    assert [sample.position for sample in edited.representations] == [Position.RIGHT_THUMB]


def test_a_value_that_does_not_fit_is_refused_not_wrapped():
    with pytest.raises(RecordError, match=r"device_vendor: expected 0\.\.65535, found 70000"):
        dumps(examples.minutiae_record(device_vendor=70_000))


def test_changing_the_format_by_hand_is_refused():
    record = examples.face_record()
    record.format = "iso19794-2:2011"
    with pytest.raises(RecordError, match="use convert"):
        dumps(record)


@pytest.mark.parametrize(("kind", "format"), examples.KINDS_AND_FORMATS)
def test_no_representation_shows_a_sample(kind, format):
    shown = repr(loads(examples.file(kind, format), format))
    assert not re.search(r"PNG\\r|JFIF|NIST_COM|array\(|Minutia\(", shown)


def test_a_passports_long_lengths_are_kept_for_its_hash():
    data = data_group(FACE_2005)
    data = b"\x75\x83\0" + data[2:]
    assert dumps(loads(data)) == data
    assert "shortest form" in validate(data)[0].message


@pytest.mark.parametrize(
    ("data", "path"),
    [
        (data_group(FACE_2005, count=b"\2"), "count"),
        (data_group(FACE_2005, tag=0x63), "templates[0].content"),
        (data_group(examples.file(Kind.FACE, "iso39794-5")), "templates[0].content"),
    ],
    ids=["count", "kind", "tag"],
)
def test_a_data_group_that_disagrees_with_its_content_is_read_with_a_finding(data, path):
    assert len(loads(data).representations) == 1
    assert path in {finding.path for finding in validate(data)}


def test_a_picture_where_the_face_record_should_be_is_named():
    record = loads(data_group(examples.picture(PictureCodec.JPEG2000)))
    assert biorecords.split(record) == []
    assert "bare JPEG2000 picture" in record.unreadable[0].reason


def test_a_wrapper_in_a_wrapper_is_not_followed():
    assert "wrapper inside" in loads(data_group(data_group(FACE_2005))).unreadable[0].reason


@pytest.mark.parametrize("outer", [lambda data: data, lambda data: element(0x53, data)])
def test_a_piv_object_is_read_as_a_card_returns_it(outer):
    data = outer(element(0xBC, examples.file(Kind.FACE, "piv-cbeff")) + b"\xfe\0")
    record = loads(data)
    assert (record.content.format, record.trailing, dumps(record)) == ("ansi385:2004", b"", data)
    assert record.representations[0].hair_colour == codes.HairColour.RED


@pytest.mark.parametrize(
    "data",
    [
        XML.replace(BDB, BDB.translate(bytes.maketrans(b"+/", b"-_")).rstrip(b"=")),
        XML.replace(BDB, b"\n" + "&#13;\n".join(textwrap.wrap(BDB.decode(), 76)).encode() + b"\n  "),
        XML.replace(BDB, b"<![CDATA[" + BDB + b"]]>"),
        XML.replace(b"\n", b"\r\n"),
        codecs.BOM_UTF8 + XML,
        XML.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
        XML.replace(b"UTF-8", b"windows-1252").replace(b"<BIRInfo>", b"<BIRInfo><Creator>\xe9</Creator>"),
        re.sub(rb"<(/?)(?=\w)", rb"<\1c:", XML).replace(b"xmlns", b"xmlns:c"),
        XML + b"<!-- signed -->\n",
    ],
    ids=["url-safe", "lines", "cdata", "crlf", "bom", "utf-16", "windows-1252", "prefix", "comment"],
)
def test_xml_as_people_save_it_gives_the_same_record(data):
    record = loads(data)
    assert record.representations == loads(XML).representations
    assert (dumps(record), validate(data)) == (data, [])


def test_a_long_xml_name_is_not_copied_for_each_element_in_it():
    name, children = b"a" * 100_000, b"".join(b"<b%d/>" % number for number in range(5000))
    record = loads(XML.replace(b"</BDBInfo>", b"<%s>%s</%s></BDBInfo>" % (name, children, name)))
    assert record.blocks[0].info["Format/Type"] == "8"
    assert sum(map(len, record.blocks[0].info)) < 10_000


def test_one_bad_block_fails_alone():
    data = dumps(biorecords.combine([examples.face_record()] * 2, "cbeff-xml")).replace(
        BDB, b"not base64!", 1
    )
    record = loads(data)
    assert (len(record.representations), dumps(record)) == (1, data)
    assert [part.reason for part in record.unreadable] == ["the data block is not valid base64"]


def many_samples():
    data = examples.file(Kind.MINUTIAE, "iso19794-2:2011")
    return added(changed(data, 12, (5000).to_bytes(2)), 8, 4999 * len(data[15:])) + data[15:] * 4999


def many_areas():
    data, areas = examples.file(Kind.FINGER_IMAGE, "iso19794-4:2011"), b"\1\1\0\4" * 200_000
    return added(added(data, 8, len(areas)), 16, len(areas)) + areas


def nested(depth):
    data = b""
    for _ in range(depth):
        data = element(0xA0, data)
    return element(0x65, data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'<!DOCTYPE BIR [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><BIR>&b;</BIR>', "entities is refused"),
        (b'<!DOCTYPE BIR [<!ENTITY a SYSTEM "absent.txt">]><BIR>&a;</BIR>', "entities is refused"),
        (b"<BIR>" * 100_000, "nested more than"),
        (b"<BIR>" + b"<a/>" * 200_000, "100,000 elements"),
        (nested(2000), "nested more than"),
        (element(0x65, element(0xA0, b"\x80\0" * 30_000)), "too many"),
        (many_samples(), "too many"),
        (many_areas(), "too many"),
        (b"1.001:1000013\x1d1.003:" + b"2\x1e" * 499_996 + b"\x1c", "too many"),
        (b"\x75\x84\xff\xff\xff\xff\x7f\x61\0", "truncated"),
        (added(FACE_2005, 14, 4_000_000_000), "truncated"),
        (b"1.001:999999999999\x1d1.002:0400\x1c", "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_entities_deep_nesting_and_huge_lengths_are_refused(data, cause):
    with pytest.raises(RecordError, match=cause):
        loads(data)


def test_reading_a_record_needs_no_picture_library():
    script = (
        "import sys, biorecords; biorecords.loads(sys.stdin.buffer.read()); sys.exit('PIL' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], input=FACE_2005).returncode == 0
