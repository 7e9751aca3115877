"""Image representations against their own pictures."""

from typing import Any

from biorecords import payload, pictures
from biorecords.findings import Report, shown
from biorecords.model.base import PlainRecord
from biorecords.model.codes import UNLISTED, Compression, IrisImageType, LandmarkKind
from biorecords.model.images import FaceImage, FaceRecord, FingerImage, ImageRepresentation, IrisImage
from biorecords.pictures import PictureCodec, PictureInfo, wsq

_END_MARKS = {
    PictureCodec.JPEG: b"\xff\xd9",
    PictureCodec.JPEG2000: b"\xff\xd9",
    PictureCodec.WSQ: b"\xff\xa1",
    PictureCodec.PNG: b"IEND",
}
_END_SEARCH_SIZE = 4096
_COLOUR_CODES = (Compression.JPEG_RGB, Compression.JPEG2000_RGB)


def check_image(sample: ImageRepresentation, record: PlainRecord[Any], report: Report) -> None:
    info = _check_picture(sample, report)
    if isinstance(sample, FingerImage):
        _check_finger(sample, info, report)
    elif isinstance(sample, FaceImage):
        _check_face(sample, info, report)
    elif isinstance(sample, IrisImage):
        _check_iris(sample, info, len(record.representations), report)


def check_face_record(record: FaceRecord, report: Report) -> None:
    if record.temporal_relation is not None and (record.temporal_relation == 0) != (
        len(record.representations) == 1
    ):
        report.warning("temporal_relation", "0 for one face and no other number", record.temporal_relation)


def _check_picture(sample: ImageRepresentation, report: Report) -> PictureInfo | None:
    if payload.is_raw(sample):
        sizes = payload.raw_sizes(sample)
        if len(sample.image) not in sizes or not sample.image:
            report.error("image", f"{sizes[0] or 'some'} bytes of raw pixels", len(sample.image))
        return None
    if sample.compression in payload.JPEG_LS:
        return None
    try:
        info = pictures.probe(sample.image)
    except pictures.PictureError:
        codec = pictures.sniff(sample.image)
        found = f"a {codec.name} picture whose header cannot be read" if codec else "no known signature"
        report.error("image", f"a {shown(sample.compression)} picture", found)
        return None
    if payload.CODECS.get(sample.compression) != info.codec:
        if sample.compression < UNLISTED:  # An unknown code has its finding already.
            report.error("compression", f"the code for the picture's codec, {info.codec}", sample.compression)
    elif sample.compression == Compression.JPEG2000_LOSSLESS and not info.lossless:
        report.error(
            "compression", "the reversible wavelet in lossless JPEG 2000", "the irreversible 9/7 wavelet"
        )
    undefined = isinstance(sample, IrisImage) and not sample.width and not sample.height
    if (sample.width, sample.height) != (info.width, info.height) and not undefined:
        name = "width" if sample.width != info.width else "height"
        report.warning(
            name, f"the picture's size, {info.width}x{info.height}", f"{sample.width}x{sample.height}"
        )
    if sample.image.startswith(b"\xff\x4f"):
        report.info("image", "a JPEG 2000 file", "a bare codestream")
    if info.codec is PictureCodec.WSQ and not wsq.is_whole(sample.image, info):
        report.error("image", f"a whole WSQ picture of {info.width}x{info.height} pixels", "a part of one")
    elif _END_MARKS.get(info.codec, b"") not in sample.image[-_END_SEARCH_SIZE:]:
        report.warning("image", f"the end mark of the {info.codec.name} picture", "none; it may be truncated")
    return info


def _check_finger(sample: FingerImage, info: PictureInfo | None, report: Report) -> None:
    for axis in "xy":
        stored, scanned = getattr(sample, f"{axis}_resolution"), getattr(sample, f"{axis}_scan_resolution")
        if stored > scanned:
            report.error(f"{axis}_resolution", f"at most the scan resolution, {scanned}", stored)
    if info and not info.grey:
        report.warning("image", "a grey picture", "colour")


def _check_face(sample: FaceImage, info: PictureInfo | None, report: Report) -> None:
    for name in ("properties", "expression"):
        flags = getattr(sample, name)
        if flags & 0xFFFF and not flags & 1 and (name == "properties" or flags < 1 << 32):
            report.warning(name, "bit 0 set when any other is", flags)
    width, height = (info.width, info.height) if info else (sample.width, sample.height)
    for index, point in enumerate(sample.landmarks):
        if point.kind != LandmarkKind.ANTHROPOMETRIC_3D and (point.x >= width or point.y >= height):
            report.warning(f"landmarks[{index}]", f"a point within {width}x{height}", f"{point.x}, {point.y}")


def _check_iris(sample: IrisImage, info: PictureInfo | None, count: int, report: Report) -> None:
    if sample.view >= count:
        report.error("view", f"a picture number up to {count}", sample.view + 1)
    if info and info.grey == (sample.compression in _COLOUR_CODES):
        declared, actual = ("colour", "grey") if info.grey else ("grey", "colour")
        report.warning("compression", f"the code for a {actual} picture", f"the code for a {declared} one")
    if sample.image_type == IrisImageType.VGA and (sample.width, sample.height) != (640, 480):
        report.warning("image_type", "640x480 pixels for VGA", f"{sample.width}x{sample.height}")
