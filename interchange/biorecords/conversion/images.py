"""Making finger, face and iris images fit a format."""

from collections.abc import Container, Sequence
from typing import TypeVar

from biorecords import pictures
from biorecords.conversion import common
from biorecords.conversion.recoding import fit_pictures
from biorecords.errors import ConversionError
from biorecords.formats import face_codes, finger_image, iris_image
from biorecords.formats.iso39794 import face as face_39794
from biorecords.formats.iso39794 import finger as finger_39794
from biorecords.model.base import USUAL_DPI, OpaqueArea, dpi_from_ppcm
from biorecords.model.codes import (
    NO_EXPRESSION,
    UNLISTED,
    Compression,
    Expression,
    FaceProperty,
    IrisImageType,
    LandmarkKind,
    ResolutionUnit,
)
from biorecords.model.images import FaceImage, FingerImage, ImageRepresentation, IrisImage, Landmark
from biorecords.pictures import wsq_segments

Sample = TypeVar("Sample", bound=ImageRepresentation)

COMPRESSIONS: dict[str, Container[int]] = {
    "iso19794-4:2005": finger_image.OLD_COMPRESSIONS.codes,
    "ansi381:2004": finger_image.OLD_COMPRESSIONS.codes,
    "iso19794-4:2011": finger_image.COMPRESSIONS_2011.codes,
    "iso39794-4": finger_39794.COMPRESSIONS.codes,
    "wsq": {Compression.WSQ},
    "iso19794-5:2005": face_codes.OLD_COMPRESSIONS.codes,
    "ansi385:2004": face_codes.OLD_COMPRESSIONS.codes,
    "iso19794-5:2011": face_codes.COMPRESSIONS_2011.codes,
    "iso39794-5": face_39794.COMPRESSIONS.codes,
    "iso19794-6:2005": iris_image.COMPRESSIONS_2005.codes,
    "iso19794-6:2011": iris_image.COMPRESSIONS_2011.codes,
}
_SCAN_RESOLUTION = ("x_scan_resolution", "y_scan_resolution")
_RESOLUTION = ("x_resolution", "y_resolution")
_FIRST_VENDOR_AREA = 256
_LEVELS_BY_DPI = ((1000, 40), (500, 30), (250, 20), (0, 10))


def _fitted(sources: Sequence[Sample], format: str) -> list[Sample]:
    samples = [common.fresh_copy(source, format) for source in sources]
    fit_pictures(samples, COMPRESSIONS[format])
    for sample in samples:
        if format.startswith("iso39794") and not sample.device_type:
            sample.device_vendor = 0
    return samples


def adapt_fingers(sources: Sequence[FingerImage], format: str) -> list[FingerImage]:
    samples = _fitted(sources, format)
    for sample in samples:
        _state_resolution(sample)
        sample.position = finger_image.POSITIONS.get(format, finger_39794.POSITIONS).nearest(sample.position)
        sample.areas = [
            a for a in sample.areas if not isinstance(a, OpaqueArea) or a.type >= _FIRST_VENDOR_AREA
        ]
        if format == "ansi381:2004":
            sample.qualities = []  # The byte is reserved there.
        if format in ("wsq", "iso39794-4") and sample.x_resolution != sample.y_resolution:
            raise ConversionError(f"{format} has one resolution for both axes")
    if format == "wsq":
        _put_resolution_in_wsq(samples[0])
    elif format in ("iso19794-4:2005", "ansi381:2004"):
        _share_header(samples, format)
    common.number_views(samples)
    return samples


def _state_resolution(sample: FingerImage) -> None:
    if sample.resolution_unit != ResolutionUnit.PER_CM:
        sample.resolution_unit = ResolutionUnit.PER_INCH
    if not sample.x_resolution:
        sample.set_resolution(USUAL_DPI)
    sample.y_resolution = sample.y_resolution or sample.x_resolution
    sample.x_scan_resolution = max(sample.x_scan_resolution, sample.x_resolution)
    sample.y_scan_resolution = max(sample.y_scan_resolution, sample.y_resolution)


def _put_resolution_in_wsq(sample: FingerImage) -> None:
    sample.image = sample.image[: wsq_segments.end_of(sample.image)]
    if sample.dpi and sample.dpi != (pictures.probe(sample.image).dpi or USUAL_DPI):
        sample.image = wsq_segments.with_resolution(sample.image, sample.width, sample.height, sample.dpi)


def _share_header(samples: list[FingerImage], format: str) -> None:
    if common.differ(samples, "resolution_unit"):
        for sample in samples:
            if sample.resolution_unit == ResolutionUnit.PER_CM:
                for name in (*_RESOLUTION, *_SCAN_RESOLUTION):
                    setattr(sample, name, dpi_from_ppcm(getattr(sample, name)))
                sample.resolution_unit = ResolutionUnit.PER_INCH
    if common.differ(samples, *_RESOLUTION):
        raise ConversionError(f"{format} has one resolution for all its images; use iso19794-4:2011")
    if common.differ(samples, *_SCAN_RESOLUTION):
        for sample in samples:
            sample.x_scan_resolution, sample.y_scan_resolution = sample.x_resolution, sample.y_resolution
    if common.differ(samples, "compression", "bit_depth"):
        fit_pictures(samples, {Compression.PNG})
    common.blank_differing(samples, (*common.DEVICE_AND_PRODUCT, "acquisition_level"))
    for sample in samples:
        if not finger_image.ACQUISITION_LEVELS[format].allows(sample.acquisition_level):
            sample.acquisition_level = next(
                level for dpi, level in _LEVELS_BY_DPI if (sample.dpi or 0) >= dpi
            )


def adapt_faces(sources: Sequence[FaceImage], format: str, *, keep_references: bool) -> list[FaceImage]:
    samples = _fitted(sources, format)
    for index, sample in enumerate(samples):
        sample.landmarks = [point for point in sample.landmarks if _has_place(point, sample, format)]
        if sample.properties % UNLISTED:
            sample.properties |= FaceProperty.SPECIFIED
        if sample.expression & UNLISTED:
            # A number of the older editions' own, which is no mask.
            is_old = format in ("iso19794-5:2005", "ansi385:2004")
            sample.expression = sample.expression if is_old else NO_EXPRESSION
        elif sample.expression % UNLISTED:
            sample.expression |= Expression.SPECIFIED
        for axis in ("yaw", "pitch", "roll"):
            _bring_into_range(sample, f"{axis}_degrees", f"{axis}_uncertainty_degrees")
        if not keep_references:
            sample.derived_from = 0
        if not keep_references or len({source.view for source in sources}) < len(sources):
            sample.view = index
    return samples


def _bring_into_range(sample: FaceImage, angle: str, uncertainty: str) -> None:
    if abs(degrees := getattr(sample, angle) or 0) > 180:
        setattr(sample, angle, 0 if degrees == 360 else None)
    if (getattr(sample, uncertainty) or 0) > 180:
        setattr(sample, uncertainty, None)


def _has_place(point: Landmark, sample: FaceImage, format: str) -> bool:
    if point.kind != LandmarkKind.ANTHROPOMETRIC_3D and (point.x >= sample.width or point.y >= sample.height):
        return False
    if format == "iso39794-5":
        return face_39794.has_code(point)
    return point.kind in (range(1, 4) if format == "iso19794-5:2011" else [LandmarkKind.MPEG4])


def adapt_irises(sources: Sequence[IrisImage], format: str) -> list[IrisImage]:
    samples = _fitted(sources, format)
    if format == "iso19794-6:2005":
        if common.differ(samples, "compression", "bit_depth") or _raw_sizes_differ(samples):
            fit_pictures(samples, {Compression.JPEG2000})
        if common.differ(samples, "polar"):
            raise ConversionError(f"{format} cannot hold polar and rectilinear images together")
        if common.differ(samples, "width", "height"):
            for sample in samples:
                sample.width = sample.height = 0
        common.blank_differing(samples, iris_image.SHARED_IN_2005)
        common.number_views(samples, within="eye")
        return samples
    for index, sample in enumerate(samples):
        if sample.polar:
            raise ConversionError(f"{format} cannot hold a polar image")
        if sample.image_type == IrisImageType.VGA and (sample.width, sample.height) != (640, 480):
            sample.image_type = IrisImageType.UNCROPPED
        sample.view = index
    return samples


def _raw_sizes_differ(samples: Sequence[IrisImage]) -> bool:
    is_raw = samples[0].compression in (Compression.RAW, Compression.RAW_RGB)
    return is_raw and common.differ(samples, "width", "height")
