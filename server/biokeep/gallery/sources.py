"""A sample in the form in which it is kept, for exports and for other engines."""

import msgpack

import biorecords
from biokeep.engine import Modality, Sample
from biokeep.engine.samples import FaceChoice, Options, read_file


def dumps(sample: Sample) -> bytes:
    """A record is written again from its fields, which leaves out whatever followed it in the file."""
    record = sample.record
    source = {
        "data": biorecords.dumps(record) if record else sample.picture,
        "format": record.format if record else None,
        "dpi": sample.dpi if sample.picture else None,
        "face_choice": sample.face_choice,
    }
    return bytes(msgpack.packb(source))


def file_of(dumped: bytes) -> tuple[bytes, str | None]:
    """The file, and its format id if it is a record."""
    source = msgpack.unpackb(dumped)
    return source["data"], source["format"]


def face_choice_of(dumped: bytes) -> FaceChoice | None:
    choice: FaceChoice | None = msgpack.unpackb(dumped)["face_choice"]
    return choice


def loads(dumped: bytes, modality: str, position: int) -> Sample:
    source = msgpack.unpackb(dumped)
    options = Options(source["dpi"], position, source["face_choice"], source["format"])
    return read_file(source["data"], Modality(modality), options)[0][0]
