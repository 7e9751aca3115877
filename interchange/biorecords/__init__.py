"""Read, write, validate and convert biometric interchange records."""

import importlib
from typing import TYPE_CHECKING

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
from biorecords.model.cards import CardOptions, CardOrder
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
from biorecords.model.wrappers import CbeffDocument, DataGroup, PivObject, Transaction

if TYPE_CHECKING:
    from biorecords.builders import face_record, finger_image_record, minutiae_record
    from biorecords.conversion import combine, convert
    from biorecords.description import describe
    from biorecords.rendering import render
else:
    # These load every codec, which a program that only reads one format should not wait for.
    _ON_DEMAND = {
        "builders": ("face_record", "finger_image_record", "minutiae_record"),
        "conversion": ("combine", "convert"),
        "description": ("describe",),
        "rendering": ("render",),
    }

    def __getattr__(name: str) -> object:
        for module, names in _ON_DEMAND.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "FORMATS",
    "NO_QUALITY",
    "AnyRecord",
    "CaptureTime",
    "CardOptions",
    "CardOrder",
    "CbeffDocument",
    "Certification",
    "Compression",
    "ConversionError",
    "DataGroup",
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
    "PivObject",
    "PlainRecord",
    "Position",
    "Quality",
    "Record",
    "RecordError",
    "Representation",
    "Severity",
    "Transaction",
    "UnknownFormatError",
    "Unreadable",
    "UnsupportedFormatError",
    "Wrapper",
    "combine",
    "convert",
    "describe",
    "detect",
    "dumps",
    "examine",
    "face_record",
    "finger_image_record",
    "loads",
    "minutiae_record",
    "render",
    "split",
    "validate",
]
