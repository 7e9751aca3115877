"""One face or one finger, however it arrived."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

import biorecords
from biokeep.engine.errors import SampleError
from biorecords import FingerImage, FingerMinutiae, Kind, PlainRecord, Position, pictures
from biorecords.formats import CARDS
from biorecords.model.base import ppcm_from_dpi

FaceChoice = Literal["center", "largest"]

DEFAULT_DPI = 500


class Modality(StrEnum):
    FACE = "face"
    FINGER = "finger"


_MODALITY_OF = {Kind.FACE: Modality.FACE, Kind.FINGER_IMAGE: Modality.FINGER, Kind.MINUTIAE: Modality.FINGER}


@dataclass(frozen=True)
class Sample:
    """Holds either an encoded picture or a finger's minutiae. `record` has this sample and no other.

    `landmarks` are a face's five points as x + iy, for a crop that is too tight for a detector.
    `depth` is a face's depth map, which must show relief. It is never kept.
    """

    modality: Modality
    picture: bytes | None = field(default=None, repr=False)
    minutiae: FingerMinutiae | None = field(default=None, repr=False)
    dpi: int = DEFAULT_DPI
    position: int = 0
    face_choice: FaceChoice | None = None
    record: PlainRecord[Any] | None = field(default=None, repr=False)
    landmarks: tuple[complex, ...] | None = None
    depth: bytes | None = field(default=None, repr=False)

    def may_be(self, modality: str, position: int) -> bool:
        """Whether it could be that trait. Position 0, unknown, may be any finger."""
        return modality == self.modality and len({position, self.position} - {0}) < 2

    def pixels(self, mode: pictures.Mode, at_least: int | None = None) -> pictures.Pixels:
        with _as_sample_errors():
            return pictures.decode(self.picture or b"", mode, at_least=at_least)


@dataclass(frozen=True)
class Options:
    """What the caller says about a file. It overrides what the file says."""

    dpi: int | None = None
    position: int | None = None
    face_choice: FaceChoice | None = None
    format: str | None = None


def read_file(
    data: bytes, modality: Modality | None, options: Options, limit: int | None = None
) -> tuple[list[Sample], list[str]]:
    """The samples of a picture or record, and why any other part of it cannot be matched.

    Without a `modality` the file must be a record, and may hold both faces and fingers.
    """
    if not data:
        raise SampleError("empty_file", "the file is empty")
    codec = None if options.format else pictures.sniff(data)
    with _as_sample_errors():
        if codec is pictures.PictureCodec.WSQ or (codec and modality):
            return [_of_picture(data, codec, modality or Modality.FINGER, options)], []
        if codec:
            raise SampleError(
                "not_a_record", "this is a picture, not a record; send it as `face` or `finger`"
            )
        if modality and not options.format and not biorecords.detect(data):
            pictures.probe(data)  # Raises the error that lists the picture formats.
        parts, ignored = _matchable(biorecords.loads(data, options.format), modality)
        if limit is not None and len(parts) > limit:
            raise SampleError(
                "too_many_samples", f"the record holds {len(parts)} samples; the limit is {limit}"
            )
        return [_of_record(part, options, alone=len(parts) == 1) for part in parts], ignored


def read_samples(
    data: bytes, modality: Modality, dpi: int | None = None, face_choice: FaceChoice | None = None
) -> list[Sample]:
    return read_file(data, modality, Options(dpi, face_choice=face_choice))[0]


def single_sample(data: bytes, modality: Modality, dpi: int | None, face_choice: FaceChoice | None) -> Sample:
    return read_file(data, modality, Options(dpi, face_choice=face_choice), limit=1)[0][0]


@contextmanager
def _as_sample_errors() -> Iterator[None]:
    try:
        yield
    except biorecords.RecordError as error:
        raise SampleError(error.code, str(error)) from None


def _of_picture(data: bytes, codec: pictures.PictureCodec, modality: Modality, options: Options) -> Sample:
    if modality is Modality.FACE:
        return Sample(modality, data, face_choice=options.face_choice)
    stated = pictures.probe(data).dpi if codec is pictures.PictureCodec.WSQ else None
    return Sample(modality, data, dpi=options.dpi or stated or DEFAULT_DPI, position=options.position or 0)


def _matchable(
    record: biorecords.AnyRecord, wanted: Modality | None
) -> tuple[list[PlainRecord[Any]], list[str]]:
    parts, ignored = [], [part.reason for part in record.unreadable]
    for part in biorecords.split(record):
        modality, position = _MODALITY_OF.get(part.kind), part.only().position
        if modality is None:
            ignored.append("there is no engine for irises")
        elif wanted not in (None, modality):
            ignored.append(f"a {modality} is not a {wanted}")
        elif position > Position.LEFT_LITTLE:
            ignored.append(f"position {int(position)} is not a single finger")
        else:
            parts.append(part)
    ignored = list(dict.fromkeys(ignored))
    if not parts:
        causes = "; ".join(ignored) or "it holds no sample"
        raise SampleError("no_usable_sample", f"the record has nothing that can be matched: {causes}")
    return parts, ignored


def _of_record(record: PlainRecord[Any], options: Options, *, alone: bool) -> Sample:
    """Writes the caller's corrections into the record, so that exports carry them."""
    part = record.only()
    if record.kind is Kind.FACE:
        return Sample(Modality.FACE, part.picture(), face_choice=options.face_choice, record=record)
    # One position cannot be right for all of a record's fingers.
    if options.position is not None and (alone or part.position == Position.UNKNOWN):
        part.position = Position(options.position)
    # The card forms are in millimetres, whatever the sensor.
    if options.dpi and isinstance(part, FingerMinutiae) and record.format not in CARDS:
        part.x_resolution_ppcm = part.y_resolution_ppcm = ppcm_from_dpi(options.dpi)
    if options.dpi and isinstance(part, FingerImage):
        part.set_resolution(options.dpi)
    picture, minutiae = (None, part) if isinstance(part, FingerMinutiae) else (part.picture(), None)
    dpi = options.dpi or part.dpi or DEFAULT_DPI
    return Sample(Modality.FINGER, picture, minutiae, dpi, int(part.position), record=record)
