"""From OSIA's biometric items to samples and probes."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from biokeep import outbound
from biokeep.engine import Modality, Sample, SampleError
from biokeep.engine.samples import Options, read_file
from biokeep.errors import InvalidError, TooLargeError
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, extract
from biokeep.gallery.uploads import MAX_SAMPLES, Received, naming
from biokeep.osia.calls import Call
from biokeep.osia.messages import Item
from biokeep.store.osia_encounters import Description
from biorecords import Position, pictures
from biorecords.formats import CARDS

MAX_FETCHED_BYTES = 16 << 20
FETCH_TIMEOUT_S = 10
TEMPLATE_FORMATS = {
    "ISO_19794_2": "iso19794-2:2005",
    "ISO_19794_2_NS": "iso19794-2:2005:normal-card",
    "ISO_19794_2_CS": "iso19794-2:2005:compact-card",
    "ISO_19794_2_2011": "iso19794-2:2011",
    "ANSI_378": "ansi378:2004",
    "ANSI_378_2009": "ansi378:2009",
}
_MODALITIES = {"FACE": Modality.FACE, "FINGER": Modality.FINGER, "UNKNOWN": None}
_POSITIONS = {each.name: int(each) for each in Position if 0 < each <= Position.LEFT_LITTLE}
_MATCHABLE = {None, "UNKNOWN", "PORTRAIT", *_POSITIONS}
_BUFFERS = ("image", "image_ref", "template", "template_ref")


def kind_of(modality: str, position: int) -> Description:
    sub_type = "PORTRAIT" if modality == Modality.FACE else Position(position).name
    return {"biometricType": modality.upper(), "biometricSubType": sub_type}


@dataclass
class Intake:
    """The samples of one list of items. `absent` has the items that only say what is `missing`."""

    call: Call
    received: Received = field(default_factory=lambda: Received([], [], []))
    descriptions: dict[str, Description] = field(default_factory=dict, repr=False)
    absent: list[Description] = field(default_factory=list, repr=False)
    _probes: dict[tuple[str, ...], list[Probe]] = field(default_factory=dict)

    def probes(self, gallery: Gallery) -> list[Probe]:
        """Galleries with the same engines share them."""
        engines = tuple(gallery.tag(sample.modality) for sample in self.received.samples)
        if engines not in self._probes:
            self._probes[engines] = extract(self.call.service, gallery, self.received)
        return self._probes[engines]

    def require_sample(self) -> "Intake":
        if not self.received.samples:
            causes = "".join(f"; {reason}" for reason in self.received.ignored[:3])
            raise InvalidError("no_sample", f"send at least one face or single finger{causes}")
        return self


class Reader:
    """Reads the items of one request, whose references share a time and a size limit."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._bytes_left = MAX_FETCHED_BYTES
        self._deadline = time.monotonic() + FETCH_TIMEOUT_S

    def read(
        self, items: Sequence[Item], name: str = "biometricData", using: Callable[[str], bool] = bool
    ) -> Intake:
        """`using` tells which biometric types are wanted."""
        intake = Intake(self._call)
        for number, item in enumerate(items):
            if not using(item.biometric_type):
                continue
            label = f"{name}[{number}]"
            description = item.without("encounter_id", *_BUFFERS)
            if item.missing and item.model_fields_set.isdisjoint(_BUFFERS):
                intake.absent.append(description)
                continue
            with naming(label):
                samples, ignored = self._samples(item, label)
            intake.descriptions[label] = description
            intake.received.samples.extend(samples)
            intake.received.labels.extend([label] * len(samples))
            intake.received.ignored.extend(f"{label}: {reason}" for reason in ignored)
            if len(intake.received.samples) > MAX_SAMPLES:
                raise TooLargeError("too_many_samples", f"{name} may hold {MAX_SAMPLES} samples")
        return intake

    def _samples(self, item: Item, label: str) -> tuple[list[Sample], list[str]]:
        if item.biometric_type not in _MODALITIES:
            return [], [f"there is no engine for {item.biometric_type}"]
        if item.biometric_sub_type not in _MATCHABLE:
            return [], [f"there is no engine for {item.biometric_sub_type}"]
        modality, format_id, ignored = _MODALITIES[item.biometric_type], None, []
        if item.image or item.image_ref:
            data = _as_picture(item, item.image or self._fetch(item.image_ref, f"{label}.imageRef"))
            if item.template or item.template_ref:
                ignored.append("the image is used, and not the template")
        elif item.template or item.template_ref:
            format_id = _card_format(item.template_format)
            data = item.template or self._fetch(item.template_ref, f"{label}.templateRef")
        else:
            raise SampleError("empty_file", "needs an image, imageRef, template or templateRef")
        options = Options(_dpi(item), _POSITIONS.get(item.biometric_sub_type or ""), format=format_id)
        samples, unmatched = read_file(data, modality, options, MAX_SAMPLES)
        return samples, ignored + unmatched

    def _fetch(self, url: str | None, name: str) -> bytes:
        assert url is not None
        self._call.allowed.require(url, name)
        timeout_s = max(self._deadline - time.monotonic(), 0.001)
        try:
            reply = outbound.exchange("GET", url, timeout_s=timeout_s, max_bytes=self._bytes_left + 1)
        except outbound.UnreachableError as error:
            raise InvalidError("reference_unreadable", f"{name}: {error}") from None
        if reply.status != 200:
            raise InvalidError("reference_unreadable", f"{name}: its server answered {reply.status}, not 200")
        self._bytes_left -= len(reply.body)
        if self._bytes_left < 0:
            raise TooLargeError(
                "reference_too_large", f"a request's references may hold {MAX_FETCHED_BYTES} bytes in all"
            )
        return reply.body


def _card_format(template_format: str | None) -> str | None:
    """The other formats are told by their bytes."""
    if template_format and template_format not in TEMPLATE_FORMATS:
        raise unknown_template_format()
    format_id = TEMPLATE_FORMATS.get(template_format or "")
    return format_id if format_id in CARDS else None


def unknown_template_format() -> SampleError:
    return SampleError("unknown_format", f"templateFormat must be one of {', '.join(TEMPLATE_FORMATS)}")


def _dpi(item: Item) -> int | None:
    if item.biometric_type != "FINGER" or not item.resolution:
        return None
    if not 250 <= item.resolution <= 1000:
        raise SampleError("invalid_request", "a finger's resolution must be 250 to 1000 dpi")
    return item.resolution


def _as_picture(item: Item, data: bytes) -> bytes:
    """Bare pixels become a PNG."""
    width, height = item.width or 0, item.height or 0
    channels = 3 if item.bitdepth == 24 else 1
    if item.compression != "NONE" or min(width, height) < 1 or len(data) != width * height * channels:
        return data
    if width * height > pictures.MAX_PIXELS:
        raise SampleError("picture_too_large", f"a picture may have {pictures.MAX_PIXELS:,} pixels")
    pixels = np.frombuffer(data, np.uint8).reshape((height, width, 3) if channels == 3 else (height, width))
    return pictures.encode(pixels, pictures.PictureCodec.PNG)
