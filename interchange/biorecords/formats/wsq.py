"""A bare WSQ file, as a record of one finger image."""

from biorecords import pictures
from biorecords.binary.reader import Reader
from biorecords.binary.writer import Parts, Writer
from biorecords.errors import RecordError
from biorecords.model.codes import Compression
from biorecords.model.images import FingerImage, FingerImageRecord
from biorecords.pictures import wsq_segments


def read(reader: Reader, format: str) -> FingerImageRecord:
    image = reader.data[reader.start : reader.end]
    image = image[: wsq_segments.end_of(image)]
    reader.offset += len(image)
    info = pictures.probe(image)
    sample = FingerImage(image=image, compression=Compression.WSQ, width=info.width, height=info.height)
    sample.set_resolution(info.dpi or 0)
    return FingerImageRecord(format=format, representations=[sample], trailing=reader.rest())


def write(record: FingerImageRecord, writer: Writer) -> Parts:
    image = record.only().image
    if pictures.sniff(image) is not pictures.PictureCodec.WSQ:
        raise RecordError("image: it is not WSQ; use convert", path="image")
    return [image]
