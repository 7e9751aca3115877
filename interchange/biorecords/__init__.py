"""Read, write, validate and convert biometric interchange records."""

from biorecords.errors import ConversionError, RecordError, UnknownFormatError, UnsupportedFormatError
from biorecords.findings import Finding, Severity
from biorecords.formats import FORMATS, Format
from biorecords.interchange import detect, dumps, examine, loads, split, validate
from biorecords.model.base import (
    AnyRecord,
    CaptureTime,
    Certification,
    Loss,
    OpaqueArea,
    PlainRecord,
    Quality,
    Record,
    Representation,
    Unreadable,
    Wrapper,
)
from biorecords.model.codes import Compression, FaceImageType, Impression, Kind, MinutiaKind, Position
from biorecords.model.images import (
    FaceImage,
    FaceRecord,
    FingerImage,
    FingerImageRecord,
    ImageRepresentation,
    IrisImage,
    IrisRecord,
    Landmark,
)
from biorecords.model.minutiae import NO_QUALITY, FingerMinutiae, Minutia, Minutiae, MinutiaeRecord

__all__ = [
    "FORMATS",
    "NO_QUALITY",
    "AnyRecord",
    "CaptureTime",
    "Certification",
    "Compression",
    "ConversionError",
    "FaceImage",
    "FaceImageType",
    "FaceRecord",
    "Finding",
    "FingerImage",
    "FingerImageRecord",
    "FingerMinutiae",
    "Format",
    "ImageRepresentation",
    "Impression",
    "IrisImage",
    "IrisRecord",
    "Kind",
    "Landmark",
    "Loss",
    "Minutia",
    "MinutiaKind",
    "Minutiae",
    "MinutiaeRecord",
    "OpaqueArea",
    "PlainRecord",
    "Position",
    "Quality",
    "Record",
    "RecordError",
    "Representation",
    "Severity",
    "UnknownFormatError",
    "Unreadable",
    "UnsupportedFormatError",
    "Wrapper",
    "detect",
    "dumps",
    "examine",
    "loads",
    "split",
    "validate",
]
