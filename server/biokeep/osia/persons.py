"""An OSIA person is the subjects that have one id. Their encounter is a copy in each of its galleries."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from biokeep import clock
from biokeep.engine import Modality, Sample
from biokeep.errors import ConflictError, NotFoundError
from biokeep.gallery import people, sources
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, make_probe
from biokeep.store import osia_encounters, subjects
from biokeep.store.errors import DamagedDataError
from biokeep.store.osia_encounters import StoredEncounter
from biokeep.store.osia_tasks import Mention
from biokeep.store.samples import LEARNED, StoredTemplate
from biokeep.store.session import Session
from biokeep.store.subjects import Subject


@dataclass(frozen=True)
class Copy:
    """`templates` are those of the captures. `learned` ones count in matching, but are not shown."""

    gallery: Gallery
    stored: StoredEncounter
    templates: list[StoredTemplate]
    learned: list[StoredTemplate]

    @property
    def subject(self) -> Subject:
        return self.stored.subject

    @property
    def created_date(self) -> str:
        return str(self.stored.description.get("createdDate") or timestamp(self.stored.created_at))

    @property
    def mentions(self) -> list[Mention]:
        samples = [None, *(template.sample_id for template in self.templates)]
        return [Mention(self.subject, self.stored.id, sample_id) for sample_id in samples]


@dataclass(frozen=True)
class Person:
    """`subjects` are by gallery id."""

    name: str = field(repr=False)
    subjects: dict[int, Subject]
    encounters: dict[str, list[Copy]] = field(repr=False)

    def required(self) -> "Person":
        if not self.subjects:
            raise no_such_person()
        return self

    def copies(self, encounter: str) -> list[Copy]:
        if encounter not in self.required().encounters:
            raise NotFoundError("encounter_not_found", "the person has no such encounter")
        return self.encounters[encounter]


def timestamp(ms: int) -> str:
    return clock.to_datetime(ms).isoformat(timespec="milliseconds")


def no_such_person() -> NotFoundError:
    return NotFoundError("person_not_found", "there is no such person")


def find(session: Session, galleries: Iterable[Gallery], name: str) -> Person:
    found, encounters = {}, defaultdict(list)
    for gallery in galleries:
        if subject := subjects.find(session, gallery.id, name):
            found[gallery.id] = subject
            for copy in copies_of(session, gallery, subject):
                encounters[copy.stored.name].append(copy)
    oldest_first = sorted(encounters.items(), key=lambda pair: min(copy.stored.id for copy in pair[1]))
    return Person(name, found, dict(oldest_first))


def copies_of(session: Session, gallery: Gallery, subject: Subject) -> list[Copy]:
    held = defaultdict(list)
    for template in people.templates_of(session, gallery, subject):
        held[template.encounter_id, template.origin == LEARNED].append(template)
    return [
        Copy(gallery, stored, held[stored.id, False], held[stored.id, True])
        for stored in osia_encounters.of_subjects(session, {subject.id: subject})
    ]


def fullest(copies: Iterable[Copy]) -> Copy:
    """The copy that speaks for all. They differ only after a change that reached some of the galleries."""
    return max(
        copies,
        key=lambda copy: (
            copy.stored.description.get("updatedDate", ""),
            copy.gallery.settings.keep_samples,
            len(copy.templates),
        ),
    )


def probe_for(gallery: Gallery, stored: StoredTemplate, source: bytes | None) -> Probe:
    """A stored sample as the engine of `gallery` sees it."""
    modality, label = Modality(stored.modality), f"template {stored.sample_id}"
    engine = gallery.engine(modality)
    if stored.engine == gallery.tag(modality):
        if stored.dumped is None:
            raise DamagedDataError(label.encode())
        sample = Sample(modality, position=stored.position)
        return Probe(label, sample, engine, engine.loads(stored.dumped), stored.dumped)
    if source is None:
        raise ConflictError(
            "sample_not_kept", f"gallery {gallery.name} has another {modality} engine, and no sample was kept"
        )
    return make_probe(engine, sources.loads(source, stored.modality, stored.position), label)
