"""Files to templates for an import, in a form that can come back from another process."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from biokeep.engine import Engine, Modality, Sample, SampleError
from biokeep.engine.samples import read_file
from biokeep.gallery import enrolment, sources
from biokeep.gallery.bulk.planning import PlannedFile
from biokeep.gallery.enrolment import Prepared
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, make_probe
from biokeep.gallery.uploads import MAX_SAMPLES
from biorecords import RecordError, pictures

_OTHER_MODALITY = ("no_face", "not_a_fingerprint", "finger_too_large", "finger_too_small", "too_few_minutiae")


@dataclass(frozen=True)
class Extracted:
    modality: Modality
    position: int
    origin: str
    dumped: bytes = field(repr=False)
    source: bytes | None = field(repr=False)

    def prepared(self, gallery: Gallery, label: str) -> Prepared:
        engine: Engine[Any] = gallery.engine(self.modality)
        sample = Sample(self.modality, position=self.position)
        return Prepared(
            Probe(label, sample, engine, engine.loads(self.dumped), self.dumped), self.source, self.origin
        )


Outcome = list[Extracted] | SampleError


def extract_files(
    gallery: Gallery, files: list[tuple[PlannedFile, bytes]], likely: Modality | None, *, vetted: bool
) -> list[Outcome]:
    """A picture is first tried as the `likely` modality. `vetted` samples are not refused for quality."""
    outcomes: list[Outcome] = []
    for file, data in files:
        try:
            outcomes.append(extracted := _extract_any(gallery, file, data, likely, vetted))
            likely = extracted[0].modality
        except SampleError as error:
            # A fresh error, because the raised one's traceback holds the pixels.
            outcomes.append(SampleError(error.code, str(error)))
    return outcomes


def _extract_any(
    gallery: Gallery, file: PlannedFile, data: bytes, likely: Modality | None, vetted: bool
) -> list[Extracted]:
    if file.is_template and file.modality:
        gallery.engine(file.modality).loads(data)
        return [Extracted(file.modality, file.options.position or 0, "enrolled", data, None)]
    if file.options.format or pictures.sniff(data) in (None, pictures.PictureCodec.WSQ):
        return _extract(gallery, file, data, None, vetted)
    tried = []
    likely = likely or _guess(data)
    for modality in [file.modality] if file.modality else sorted(Modality, key=lambda each: each != likely):
        try:
            return _extract(gallery, file, data, modality, vetted)
        except SampleError as error:
            if file.modality or error.code not in _OTHER_MODALITY:
                raise
            tried.append(f"as a {modality}: {str(error).removeprefix(f'{file.name}: ')}")
    raise SampleError("no_face_or_finger", "; ".join(sorted(tried)))


def _guess(picture: bytes) -> Modality:
    with suppress(RecordError):
        if pictures.probe(picture).grey:
            return Modality.FINGER
    return Modality.FACE


def give_way() -> None:
    """Workers must not starve the process that stores their results, or a server on the same machine."""
    if sys.platform != "win32":
        os.nice(10)


def _extract(
    gallery: Gallery, file: PlannedFile, data: bytes, modality: Modality | None, vetted: bool
) -> list[Extracted]:
    extracted = []
    for sample in read_file(data, modality, file.options, MAX_SAMPLES)[0]:
        probe = make_probe(gallery.engine(sample.modality), sample, file.name)
        prepared = Prepared(probe, sources.dumps(sample)) if vetted else enrolment.prepare(probe)
        extracted.append(
            Extracted(sample.modality, sample.position, prepared.origin, probe.dumped, prepared.source)
        )
    return extracted
