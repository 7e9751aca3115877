"""Samples turned into templates by a gallery's engines, and stored templates made ready to compare."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from biokeep.engine import Engine, Modality, Sample
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import Service
from biokeep.gallery.uploads import Received, naming
from biokeep.store.samples import StoredTemplate


@dataclass(frozen=True)
class Probe:
    label: str
    sample: Sample
    engine: Engine[Any]
    template: Any = field(repr=False)
    dumped: bytes = field(repr=False)

    @property
    def at_any_position(self) -> Any:
        return self.engine.at_position(self.template, 0)

    def may_match(self, reference: "Reference") -> bool:
        return self.sample.may_be(reference.stored.modality, reference.stored.position)


@dataclass(frozen=True)
class Reference:
    stored: StoredTemplate
    template: Any = field(repr=False)


def make_probe(engine: Engine[Any], sample: Sample, label: str) -> Probe:
    with naming(label):
        template = engine.extract_sample(sample)
    return Probe(label, sample, engine, template, engine.dumps(template))


def extract(service: Service, gallery: Gallery, received: Received) -> list[Probe]:
    """Pictures are worked on side by side. Samples that come to the same template count once."""
    engines = [gallery.engine(sample.modality) for sample in received.samples]
    # Minutiae take less time than handing them to another thread.
    each = service.cores.map if any(sample.picture for sample in received.samples) else map
    distinct: dict[bytes, Probe] = {}
    for probe in each(make_probe, engines, received.samples, received.labels):
        distinct.setdefault(probe.dumped, probe)
    return list(distinct.values())


def modalities_of(probes: Iterable[Probe]) -> set[Modality]:
    return {probe.sample.modality for probe in probes}


def references(
    gallery: Gallery, stored: Iterable[StoredTemplate], modalities: set[Modality]
) -> defaultdict[int, list[Reference]]:
    """By subject, the templates that can be matched now."""
    engines = {gallery.tag(modality): gallery.engine(modality) for modality in modalities}
    found = defaultdict(list)
    for template in stored:
        if template.active and template.dumped is not None and template.engine in engines:
            found[template.subject_id].append(
                Reference(template, engines[template.engine].loads(template.dumped))
            )
    return found
