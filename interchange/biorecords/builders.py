"""New records from a picture or a list of minutiae. For other fields, edit the result and `convert` it."""

from biorecords import pictures
from biorecords.conversion import convert
from biorecords.errors import RecordError
from biorecords.model.base import USUAL_DPI, AnyRecord, Quality, ppcm_from_dpi
from biorecords.model.codes import ColourSpace, Compression, FaceImageType, Position
from biorecords.model.images import (
    LEFT_EYE_CENTRE,
    RIGHT_EYE_CENTRE,
    FaceImage,
    FaceRecord,
    FingerImage,
    FingerImageRecord,
    Landmark,
)
from biorecords.model.minutiae import FingerMinutiae, Minutiae, MinutiaeRecord
from biorecords.pictures import PictureCodec

# The conversion finds the true code by looking at the picture.
_ENCODED = Compression.PNG


def minutiae_record(
    minutiae: Minutiae,
    width: int,
    height: int,
    dpi: int = USUAL_DPI,
    position: int = Position.UNKNOWN,
    quality: float | None = None,
    format: str = "iso19794-2:2011",
) -> AnyRecord:
    """`width` and `height` are those of the picture that the minutiae were found in. `quality` is 0..100."""
    sample = FingerMinutiae(
        minutiae=minutiae,
        width=width,
        height=height,
        x_resolution_ppcm=ppcm_from_dpi(_positive(dpi)),
        y_resolution_ppcm=ppcm_from_dpi(dpi),
        position=_position(position),
        qualities=_qualities(quality),
    )
    return convert(MinutiaeRecord(format="iso19794-2:2011", representations=[sample]), format)


def finger_image_record(
    picture: bytes,
    dpi: int | None = None,
    position: int = Position.UNKNOWN,
    quality: float | None = None,
    format: str = "iso19794-4:2011",
) -> AnyRecord:
    """`picture` is a file in any known format. `dpi` defaults to a WSQ file's own, and then to 500."""
    sample = FingerImage(
        image=_upright(picture, PictureCodec.PNG),
        compression=_ENCODED,
        position=_position(position),
        qualities=_qualities(quality),
    )
    sample.set_resolution(pictures.probe(picture).dpi or USUAL_DPI if dpi is None else _positive(dpi))
    return convert(FingerImageRecord(format="iso19794-4:2011", representations=[sample]), format)


def face_record(
    picture: bytes,
    image_type: FaceImageType = FaceImageType.BASIC,
    left_eye: tuple[float, float] | None = None,
    right_eye: tuple[float, float] | None = None,
    format: str = "iso19794-5:2011",
) -> AnyRecord:
    """The eyes are the subject's own left and right, as x and y in the picture once it is turned upright."""
    info = pictures.probe(picture)
    eyes = {LEFT_EYE_CENTRE: left_eye, RIGHT_EYE_CENTRE: right_eye}
    sample = FaceImage(
        image=_upright(picture, PictureCodec.PNG if info.lossless else PictureCodec.JPEG),
        compression=_ENCODED,
        image_type=FaceImageType(image_type),
        colour_space=ColourSpace.GREY8 if info.grey else ColourSpace.RGB24,
        landmarks=[Landmark(code, round(eye[0]), round(eye[1])) for code, eye in eyes.items() if eye],
    )
    return convert(FaceRecord(format="iso19794-5:2011", representations=[sample]), format)


def _upright(picture: bytes, codec: PictureCodec) -> bytes:
    """Readers of records take no account of an EXIF orientation."""
    info = pictures.probe(picture)
    return (
        picture
        if info.upright
        else pictures.encode(pictures.decode(picture, "L" if info.grey else "RGB"), codec)
    )


def _positive(dpi: int) -> int:
    if dpi < 1:
        raise RecordError(f"dpi: expected a positive number, found {dpi}", path="dpi")
    return int(dpi)


def _position(position: int) -> Position:
    if position not in set(Position):
        raise RecordError(f"position: {position} is no finger or palm position", path="position")
    return Position(position)


def _qualities(quality: float | None) -> list[Quality]:
    if quality is None:
        return []
    if not 0 <= quality <= 100:
        raise RecordError(f"quality: expected 0..100, found {quality}", path="quality")
    return [Quality(round(quality))]
