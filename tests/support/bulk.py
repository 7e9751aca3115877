"""Many subjects at once, written straight to the store."""

from biokeep.engine import Modality
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.store import samples, subjects


def fill(service, gallery_name, named_templates, modality=Modality.FINGER, source=None):
    """One subject for each (name, dumped template). `source` is kept as each one's sample."""
    gallery, remaining = service.gallery(COMMAND_LINE, gallery_name), iter(named_templates)
    more = True
    while more:
        with service.store.write() as transaction:
            more = False
            for _, (name, dumped) in zip(range(2000), remaining, strict=False):
                subject, more = subjects.create(transaction, gallery.id, name, {}), True
                encounter = samples.add_encounter(transaction, subject)
                facts = {"modality": modality.value, "position": 0, "origin": "imported", "source": source}
                sample = samples.add_sample(transaction, subject, encounter, **facts)
                samples.add_template(transaction, subject, sample, 0, gallery.tag(modality), dumped)
