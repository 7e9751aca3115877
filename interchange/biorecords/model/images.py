"""Finger, face and iris images."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from biorecords.model import codes
from biorecords.model.base import OpaqueArea, PlainRecord, Representation, dpi_from_ppcm
from biorecords.model.codes import Compression, Kind, Position, ResolutionUnit
from biorecords.model.node import Node

LEFT_EYE_CENTRE = 0xC1
RIGHT_EYE_CENTRE = 0xC2


@dataclass(slots=True, kw_only=True)
class ImageRepresentation(Representation):
    """`image` is the picture as stored. `width`, `height` and `compression` are what the record claims."""

    image: bytes = field(repr=False)
    compression: Compression
    bit_depth: int = 8
    # The ISO/IEC 39794 fields that have no attribute here, such as presentation attack data.
    other_fields: Node | None = field(default=None, repr=False)

    def picture(self) -> bytes:
        """The picture as the bytes of a file: `image` itself, or a PNG where that is raw pixels."""
        from biorecords.payload import as_file

        return as_file(self)


class Segment(NamedTuple):
    position: Position
    quality: int
    points: tuple[tuple[int, int], ...]
    orientation: int = 0


@dataclass(slots=True)
class Segmentation:
    """Where the single fingers lie in a picture of several."""

    segments: list[Segment] = field(default_factory=list)
    vendor: int = 0
    algorithm: int = 0
    score: int = 254
    quality_vendor: int = 0
    quality_algorithm: int = 0


class Annotation(NamedTuple):
    position: Position
    reason: codes.AnnotationReason


@dataclass(slots=True)
class Annotations:
    """Why fingers are missing from a picture."""

    entries: list[Annotation] = field(default_factory=list)


@dataclass(slots=True)
class Comment:
    text: str = field(repr=False)
    type: int = 3


FingerImageArea = Segmentation | Annotations | Comment | OpaqueArea


@dataclass(slots=True, kw_only=True)
class FingerImage(ImageRepresentation):
    kind: ClassVar[Kind] = Kind.FINGER_IMAGE

    impression: codes.Impression = codes.Impression.LIVE_PLAIN
    technology: codes.FingerTechnology = codes.FingerTechnology.UNKNOWN
    device_compliance: int = 0
    acquisition_level: int = 0
    resolution_unit: ResolutionUnit = ResolutionUnit.PER_INCH
    x_resolution: int = 500
    y_resolution: int = 500
    x_scan_resolution: int = 500
    y_scan_resolution: int = 500
    areas: list[FingerImageArea] = field(default_factory=list)

    @property
    def dpi(self) -> int | None:
        """The horizontal resolution, if the record gives one."""
        if self.resolution_unit == ResolutionUnit.PER_CM:
            return dpi_from_ppcm(self.x_resolution) or None
        return self.x_resolution or None

    def set_resolution(self, resolution: int, unit: ResolutionUnit = ResolutionUnit.PER_INCH) -> None:
        """Give both axes, as scanned and as stored, one resolution. 0 is unknown."""
        self.x_resolution = self.y_resolution = self.x_scan_resolution = self.y_scan_resolution = resolution
        self.resolution_unit = unit


class Landmark(NamedTuple):
    """MPEG-4 point A.B has the code A * 16 + B. Left and right are the subject's own."""

    code: int
    x: int
    y: int
    z: int = 0
    kind: codes.LandmarkKind = codes.LandmarkKind.MPEG4


@dataclass(slots=True, kw_only=True)
class FaceImage(ImageRepresentation):
    kind: ClassVar[Kind] = Kind.FACE

    image_type: codes.FaceImageType = codes.FaceImageType.BASIC
    colour_space: codes.ColourSpace = codes.ColourSpace.UNSPECIFIED
    technology: codes.FaceTechnology = codes.FaceTechnology.UNSPECIFIED
    gender: codes.Gender = codes.Gender.UNSPECIFIED
    eye_colour: codes.EyeColour = codes.EyeColour.UNSPECIFIED
    hair_colour: codes.HairColour = codes.HairColour.UNSPECIFIED
    subject_height_cm: float = 0
    properties: codes.FaceProperty = codes.NO_PROPERTIES
    expression: codes.Expression = codes.NO_EXPRESSION
    yaw_degrees: int | None = None
    pitch_degrees: int | None = None
    roll_degrees: int | None = None
    yaw_uncertainty_degrees: int | None = None
    pitch_uncertainty_degrees: int | None = None
    roll_uncertainty_degrees: int | None = None
    landmarks: list[Landmark] = field(default_factory=list, repr=False)
    sampling_level: int = 0
    processing: codes.Processing = codes.NO_PROCESSING
    derived_from: int = 0
    data_3d: bytes = field(default=b"", repr=False)


@dataclass(slots=True, kw_only=True)
class IrisImage(ImageRepresentation):
    kind: ClassVar[Kind] = Kind.IRIS

    eye: codes.Eye = codes.Eye.UNKNOWN
    image_type: codes.IrisImageType = codes.IrisImageType.UNCROPPED
    technology: codes.IrisTechnology = codes.IrisTechnology.UNKNOWN
    horizontal_orientation: codes.Orientation = codes.Orientation.UNDEFINED
    vertical_orientation: codes.Orientation = codes.Orientation.UNDEFINED
    roll_degrees: float | None = None
    roll_uncertainty_degrees: float | None = None
    least_diameter: int = 0
    greatest_diameter: int = 0
    # The 2011 edition only.
    earlier_compression: codes.EarlierCompression = codes.EarlierCompression.UNDEFINED
    range: int = 0
    least_centre_x: int = 0
    greatest_centre_x: int = 0
    least_centre_y: int = 0
    greatest_centre_y: int = 0
    # The 2005 edition only.
    scan_type: codes.ScanType = codes.ScanType.UNDEFINED
    occlusions_processed: bool = False
    occlusions_filled_with_ones: bool = False
    boundaries_extracted: bool = False
    polar: bool = False
    device_unique_id: bytes = bytes(16)


@dataclass(slots=True, kw_only=True)
class FingerImageRecord(PlainRecord[FingerImage]):
    kind: ClassVar[Kind] = Kind.FINGER_IMAGE


@dataclass(slots=True, kw_only=True)
class FaceRecord(PlainRecord[FaceImage]):
    kind: ClassVar[Kind] = Kind.FACE

    # 0 one face, 1 unspecified, 2 and 3 irregular, then milliseconds between frames. None derives 0 or 1.
    temporal_relation: int | None = None


@dataclass(slots=True, kw_only=True)
class IrisRecord(PlainRecord[IrisImage]):
    kind: ClassVar[Kind] = Kind.IRIS
