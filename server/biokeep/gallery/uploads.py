"""Files as callers send them, and the samples that they hold."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

import pybase64
from pydantic import (
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema

from biokeep.engine import Modality, Sample, SampleError
from biokeep.engine.samples import FaceChoice, Options, read_file
from biokeep.errors import InvalidError, TooLargeError
from biokeep.gallery.values import Model
from biorecords import Position

T = TypeVar("T")

MAX_SAMPLES = 20
_DATA_URI = re.compile(r"\s*data:[^,]{0,200};base64,", re.IGNORECASE)
_BASE64 = {"type": "string", "contentEncoding": "base64"}
_TO_STANDARD = {"-": "+", "_": "/", " ": "", "\t": "", "\r": "", "\n": ""}
FILE_FIELDS = {"face": Modality.FACE, "finger": Modality.FINGER, "record": None}
_APPLIES_TO = {
    "dpi": ("finger", "record"),
    "position": ("finger", "record"),
    "face_choice": ("face", "record"),
    "format": ("record",),
}


def from_base64(value: object) -> object:
    if not isinstance(value, str):
        return value
    prefix = _DATA_URI.match(value)
    digits = value[prefix.end() if prefix else 0 :]
    for found, standard in _TO_STANDARD.items():
        digits = digits.replace(found, standard)
    try:
        return pybase64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise ValueError("must be a file's content in base64; paths and URLs are never read") from None


def _named_position(value: object) -> object:
    return (
        Position.__members__.get(re.sub("[- ]", "_", value.upper()), value)
        if isinstance(value, str)
        else value
    )


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [] if value is None else [value]


def _item_or_list(schema: CoreSchema, describe: GetJsonSchemaHandler) -> dict[str, Any]:
    listed = describe(schema)
    return {"anyOf": [listed["items"], listed]}


def _base64_or_object(schema: CoreSchema, describe: GetJsonSchemaHandler) -> dict[str, Any]:
    return {"anyOf": [_BASE64, describe(schema)]}


FileBytes = Annotated[
    bytes,
    BeforeValidator(from_base64),
    WithJsonSchema(_BASE64),
]
Dpi = Annotated[int, Field(ge=250, le=1000)]
FingerPosition = Annotated[int, Field(ge=0, le=10), BeforeValidator(_named_position)]
FormatId = Annotated[str, Field(pattern=r"^[a-z0-9:.-]{1,64}$", examples=["iso19794-2:2011"])]
OneOrMore = Annotated[
    list[T],
    Field(max_length=MAX_SAMPLES),
    BeforeValidator(_listed),
    GetPydanticSchema(get_pydantic_json_schema=_item_or_list),
]


class Upload(Model):
    """A file, with options that apply to it alone. A bare string stands for `data`."""

    data: FileBytes
    dpi: Dpi | None = None
    position: FingerPosition | None = None
    face_choice: FaceChoice | None = None
    format: FormatId | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: object) -> object:
        return {"data": value} if isinstance(value, str | bytes) else value


_Files = OneOrMore[Annotated[Upload, GetPydanticSchema(get_pydantic_json_schema=_base64_or_object)]]


@dataclass(frozen=True)
class Received:
    """`labels` name each sample's file, such as `finger[1]`. `ignored` has what cannot be matched."""

    samples: list[Sample]
    labels: list[str]
    ignored: list[str]


class Uploads(Model):
    face: _Files = Field(default_factory=list)
    """Pictures of a face."""
    depth: OneOrMore[FileBytes] = Field(default_factory=list, repr=False, examples=[[]])
    """For each `face`, its depth in millimetres as an aligned 16-bit PNG. A flat or bent sheet is refused."""
    finger: _Files = Field(default_factory=list)
    """Pictures of one finger each."""
    record: _Files = Field(default_factory=list)
    """Standard face or finger records."""
    dpi: OneOrMore[Dpi] = Field(default_factory=list)
    """One value for all fingers, or one for each `finger` and then each `record`."""
    position: OneOrMore[FingerPosition] = Field(default_factory=list)
    """0 unknown, 1-5 right thumb to little finger, 6-10 left. Repeats as `dpi` does."""
    face_choice: OneOrMore[FaceChoice] = Field(default_factory=list)
    """Which face to take when a picture has several of like size."""
    format: OneOrMore[FormatId] = Field(default_factory=list, examples=[[]])
    """Needed only for records that cannot be told by their bytes, such as card minutiae."""

    def receive(self) -> Received:
        files = [
            (name, number, upload)
            for name in FILE_FIELDS
            for number, upload in enumerate(getattr(self, name))
        ]
        if not files:
            raise InvalidError("no_sample", "send at least one `face`, `finger` or `record`")
        if self.depth and len(self.depth) != len(self.face):
            raise InvalidError(
                "invalid_request", f"`depth` has {len(self.depth)} maps for {len(self.face)} files in `face`"
            )
        shared = {option: self._spread(option) for option in _APPLIES_TO if getattr(self, option)}
        received = Received([], [], [])
        for name, number, upload in files:
            own = {option: value for option in _APPLIES_TO if (value := getattr(upload, option)) is not None}
            options = Options(**{option: shared[option].get((name, number)) for option in shared} | own)
            label = f"{name}[{number}]"
            with naming(label):
                samples, ignored = read_file(upload.data, FILE_FIELDS[name], options, MAX_SAMPLES)
            if name == "face" and self.depth:
                samples = [replace(sample, depth=self.depth[number]) for sample in samples]
            received.samples.extend(samples)
            received.labels.extend([label] * len(samples))
            received.ignored.extend(f"{label}: {reason}" for reason in ignored)
            if len(received.samples) > MAX_SAMPLES:
                raise TooLargeError("too_many_samples", f"a request may hold {MAX_SAMPLES} samples")
        if self.depth and any(s.modality is Modality.FACE and s.depth is None for s in received.samples):
            raise InvalidError("invalid_request", "with `depth`, faces go in `face`, so that each has a map")
        return received

    def _spread(self, option: str) -> dict[tuple[str, int], Any]:
        """The option's value for each file."""
        values, names = getattr(self, option), _APPLIES_TO[option]
        files = [(name, number) for name in names for number in range(len(getattr(self, name)))]
        if len(values) == 1:
            return dict.fromkeys(files, values[0])
        if len(values) == len(getattr(self, names[0])) or len(values) == len(files):
            return dict(zip(files, values, strict=False))
        raise InvalidError("invalid_request", f"`{option}` has {len(values)} values for {len(files)} files")


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Say which of a request's files a SampleError is about."""
    try:
        yield
    except SampleError as error:
        raise SampleError(error.code, f"{label}: {error}", **error.details, sample=label) from None
