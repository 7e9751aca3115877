"""The finger engine, which joins the stages."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import biorecords
from biokeep.engine.base import Engine, Quality
from biokeep.engine.calibration import Calibration
from biokeep.engine.finger import exchange, matching, quality, synthetic
from biokeep.engine.finger.extraction import Extractor, from_pixels, pixels_at_500_dpi
from biokeep.engine.finger.index import FingerIndex
from biokeep.engine.finger.mosaic import mosaic
from biokeep.engine.finger.template import FORMAT_VERSION, Template, records_from
from biokeep.engine.samples import Modality, Sample

CALIBRATION = Path(__file__).with_name("calibration.json")


class FingerEngine(Engine[Template]):
    """Engines differ only in how they find minutiae, so each can compare the other's templates."""

    modality = Modality.FINGER

    def __init__(self, name: str, extractor: Extractor) -> None:
        self.name = name
        self.version = f"{extractor.version}.{FORMAT_VERSION}"
        self._extractor = extractor
        self._calibration = Calibration.from_json(json.loads(CALIBRATION.read_bytes()))

    def extract_sample(self, sample: Sample) -> Template:
        if sample.minutiae is not None:
            return exchange.from_minutiae(sample.minutiae, sample.dpi, sample.position)
        return from_pixels(self._extractor, pixels_at_500_dpi(sample), sample.position)

    def quality(self, template: Template) -> Quality:
        return quality.verdict(template)

    def compare(self, a: Template, b: Template) -> float:
        return self._calibration.score(float(matching.similarities(a, b.record)[0]))

    def compare_matrix(
        self, probes: Sequence[Template], references: Sequence[Template]
    ) -> NDArray[np.float64]:
        records = records_from(b"".join(map(self.dumps, references)), len(references))
        raw = [matching.similarities(probe, records) for probe in probes]
        return self._calibration.score_all(raw).reshape(len(probes), len(references))

    def at_position(self, template: Template, position: int) -> Template:
        moved = self.loads(self.dumps(template))
        moved.record["position"] = position
        return moved

    def merge(self, templates: Sequence[Template]) -> Template:
        merged = mosaic(templates[0], templates[1:])
        quality.assess(merged)
        return merged

    def index(self) -> FingerIndex:
        return FingerIndex(self._calibration)

    def dumps(self, template: Template) -> bytes:
        return template.record.tobytes()

    def loads(self, dumped: bytes) -> Template:
        return Template(records_from(dumped, 1))

    def warm(self) -> None:
        template = from_pixels(self._extractor, synthetic.impression(0))
        self.extract(biorecords.dumps(exchange.to_record(template)))
        index = self.index()
        index.add(0, template)
        index.search(template, 1)
