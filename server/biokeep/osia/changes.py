"""The steps of which a change to OSIA encounters is made."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from biokeep.errors import ConflictError
from biokeep.gallery import enrolment, erasing, profiles, reviewing
from biokeep.gallery.enrolment import Prepared
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import gallery_in
from biokeep.osia import persons
from biokeep.osia.calls import Call
from biokeep.osia.persons import Copy, Person
from biokeep.store import audit, osia_encounters, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.osia_encounters import Description
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject

MAX_ENCOUNTERS = 100
ID_CLASH = "encounter_exists"


@dataclass(frozen=True)
class NewSample:
    prepared: Prepared
    description: Description = field(repr=False)


def id_clash() -> ConflictError:
    return ConflictError(ID_CLASH, "the person has an encounter with that id already")


def _consent(description: Description) -> profiles.Consent | None:
    context = description.get("contextualData")
    # OSIA leaves this data free, so a `consent` of another shape is someone else's.
    with suppress(ValidationError):
        return profiles.Consent.model_validate(context.get("consent") if isinstance(context, dict) else None)
    return None


@dataclass
class Change:
    """The steps of one commit. `shrunk` names the galleries that lost templates."""

    call: Call
    transaction: Transaction
    shrunk: set[str] = field(default_factory=set)

    def person(self, name: str) -> Person:
        return persons.find(self.transaction, self.call.galleries(self.transaction), name)

    def log(self, action: Action, subject: Subject, **details: object) -> None:
        actor = self.call.caller.actor
        audit.append(self.transaction, action, actor, subject.gallery_id, subject.id, **details)

    def subject_for(
        self, gallery: Gallery, person: Person, description: Description, origin: Subject | None
    ) -> Subject:
        """The person's subject in a gallery, which is made if need be.

        `origin` is the subject that the data comes from: leaving it must not shed a suspension.
        """
        if origin and profiles.WITHDRAWN in origin.profile:
            raise ConflictError(profiles.WITHDRAWN, "the person has withdrawn consent")
        known = person.subjects.get(gallery.id)
        consent = _consent(description)
        # A consent is for a purpose, so it is carried over only within its gallery.
        if not consent and origin and origin.gallery_id == gallery.id and not known:
            consent = _consent({"contextualData": origin.profile})
        if known and profiles.WITHDRAWN in known.profile:
            consent = None  # The encounter's may be the very consent that was withdrawn.
        change = profiles.ProfileChange(consent=consent)
        subject = profiles.create_or_change(self.transaction, gallery, person.name, known, change)
        leaves = origin and (not known or origin.name != person.name)
        if origin and leaves and origin.suspended and not subject.suspended:
            subject.suspended = True
            subjects.save(self.transaction, subject)
            self.log(Action.SUBJECT_UPDATE, subject, suspended=True)
        person.subjects[gallery.id] = subject
        return subject

    def add(
        self,
        gallery: Gallery,
        subject: Subject,
        name: str,
        description: Description,
        new: Sequence[NewSample],
        *,
        active: bool,
    ) -> None:
        transaction = self.transaction
        gallery = enrolment.unchanged(gallery, gallery_in(transaction, self.call.caller, gallery.name))
        encounter_id = samples.add_encounter(transaction, subject, active=active)
        ids = []
        for each in new:
            ids.append(
                enrolment.add(
                    transaction, gallery, subject, encounter_id, each.prepared, each.prepared.origin
                )
            )
            osia_encounters.describe_sample(transaction, subject, ids[-1], each.description)
        osia_encounters.describe(transaction, subject, encounter_id, name, description)
        self._received(subject)
        self.log(Action.ENROL, subject, templates=ids, add=True, encounter=encounter_id)

    def touched(self, copy: Copy) -> Description:
        dates = {"createdDate": copy.created_date, "updatedDate": persons.timestamp(self.transaction.now)}
        return copy.stored.description | dates

    def touch(self, copy: Copy) -> None:
        stored = copy.stored
        osia_encounters.describe(self.transaction, copy.subject, stored.id, stored.name, self.touched(copy))

    def move(self, copies: Sequence[Copy], taker: Person) -> None:
        if any(copy.stored.name in taker.encounters for copy in copies):
            raise id_clash()
        for copy in copies:
            erasing.refuse_if_held(copy.subject.legal_hold)
            # Another person's consent is not the taker's.
            origin = replace(copy.subject, profile={})
            description = copy.stored.description if copy.gallery.id not in taker.subjects else {}
            subject = self.subject_for(copy.gallery, taker, description, origin)
            osia_encounters.move(
                self.transaction, replace(copy.stored, description=self.touched(copy)), subject
            )
            self._received(subject)
            self.log(Action.ENCOUNTER_MOVE, copy.subject, encounter=copy.stored.id, to=subject.id)
            self.log(Action.ENCOUNTER_MOVE, subject, encounter=copy.stored.id, source=copy.subject.id)

    def merge(self, gallery: Gallery, taker: Person, gone: Subject) -> None:
        erasing.refuse_if_held(gone.legal_hold)
        heir = self.subject_for(gallery, taker, {}, gone)
        reviewing.merge_into(self.transaction, self.call.caller, gallery, heir, gone)
        self._received(heir)
        self.shrunk.add(gallery.name)

    def erase(self, copy: Copy) -> None:
        erasing.refuse_if_held(copy.subject.legal_hold)
        osia_encounters.erase(self.transaction, copy.stored.id)
        self.log(Action.ENCOUNTER_ERASE, copy.subject, encounter=copy.stored.id)
        self.shrunk.add(copy.gallery.name)

    def erase_if_bare(self, gallery: Gallery, subject: Subject) -> None:
        if not osia_encounters.of_subjects(self.transaction, {subject.id: subject}):
            self.erase_subject(gallery, subject.id)

    def remove(self, copy: Copy) -> None:
        self.erase(copy)
        self.erase_if_bare(copy.gallery, copy.subject)

    def erase_subject(self, gallery: Gallery, subject_id: int) -> None:
        erasing.erase_rows(self.transaction, self.call.caller, gallery, [subject_id], "request")
        self.shrunk.add(gallery.name)

    def _received(self, subject: Subject) -> None:
        held = samples.templates_of(self.transaction, {subject.id: subject})
        enrolment.require_room(len({each.sample_id for each in held if each.origin != samples.LEARNED}))
        if len(osia_encounters.of_subjects(self.transaction, {subject.id: subject})) > MAX_ENCOUNTERS:
            raise ConflictError("too_many_encounters", f"a person may have {MAX_ENCOUNTERS} encounters")
        subject.last_used_at = self.transaction.now
        subjects.mark_used(self.transaction, subject.id)


@contextmanager
def changing(call: Call) -> Iterator[Change]:
    with call.service.change(call.caller) as transaction:
        change = Change(call, transaction)
        yield change
    for name in change.shrunk:
        erasing.reach_indexes(call.service, call.caller, name)
