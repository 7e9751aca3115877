"""Creating, changing, moving and deleting encounters. Each operation is one commit over all its galleries."""

import json
import uuid
from collections.abc import Sequence

from biokeep.errors import ConflictError, InvalidError, NotFoundError, TooLargeError, UnavailableError
from biokeep.gallery import enrolment, erasing
from biokeep.gallery.enrolment import Prepared
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import gallery_in
from biokeep.osia import persons
from biokeep.osia.calls import Call, Result
from biokeep.osia.changes import ID_CLASH, NewSample, changing, id_clash
from biokeep.osia.items import Intake, Reader
from biokeep.osia.messages import Deferrable, Encounter, Galleries, StatusQuery
from biokeep.osia.persons import Copy
from biokeep.store import osia_encounters, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.osia_tasks import Mention
from biokeep.store.session import Session

MAX_DESCRIPTION_BYTES = 64 << 10
_KEPT_ELSEWHERE = ("encounter_id", "status", "galleries", "biometric_data", "created_date", "updated_date")


def create_person(call: Call, query: Deferrable, body: Encounter) -> Result:
    return create_unnamed(call, str(uuid.uuid4()), query, body)


def create_unnamed(call: Call, person: str, query: Deferrable, body: Encounter) -> Result:
    return create(call, person, str(uuid.uuid4()), query, body)


def create(call: Call, person: str, encounter: str, query: Deferrable, body: Encounter) -> Result:
    return _put(call, person, encounter, body, replacing=False)


def update(call: Call, person: str, encounter: str, query: Deferrable, body: Encounter) -> Result:
    return _put(call, person, encounter, body, replacing=True)


def set_status(call: Call, person: str, encounter: str, query: StatusQuery) -> Result:
    active = query.status == "ACTIVE"
    with changing(call) as change:
        for copy in change.person(person).copies(encounter):
            samples.set_active(change.transaction, copy.subject, copy.stored.id, active)
            change.touch(copy)
            change.log(Action.ENCOUNTER_UPDATE, copy.subject, encounter=copy.stored.id, active=active)
    return Result()


def set_galleries(call: Call, person: str, encounter: str, query: Deferrable, body: Galleries) -> Result:
    with call.service.store.read() as session:
        wanted = _galleries_named(call, session, body.root)
        before = persons.find(session, call.galleries(session), person).copies(encounter)
        model = persons.fullest(before)
        joined = [gallery for gallery in wanted if all(gallery.id != copy.gallery.id for copy in before)]
        ids = [template.sample_id for template in model.templates]
        kept = [samples.source_of(session, model.subject, sample_id) for sample_id in ids]
        descriptions = osia_encounters.sample_descriptions(session, model.subject, ids)

    def copied(gallery: Gallery) -> list[NewSample]:
        return [
            NewSample(
                Prepared(persons.probe_for(gallery, template, source), source, template.origin),
                descriptions.get(template.sample_id, {}),
            )
            for template, source in zip(model.templates, kept, strict=True)
        ]

    fresh = call.service.cores.map(copied, joined)
    with changing(call) as change:
        known = change.person(person)
        copies = known.copies(encounter)
        if _contents(copies) != _contents(before):
            raise UnavailableError("encounter_changed", "the encounter was changed meanwhile; send it again")
        model = persons.fullest(copies)
        description = change.touched(model)
        for gallery, new in zip(joined, fresh, strict=True):
            subject = change.subject_for(gallery, known, description, model.subject)
            change.add(gallery, subject, encounter, description, new, active=model.stored.active)
        for copy in copies:
            if copy.gallery.name in body.root:
                change.touch(copy)
            else:
                change.remove(copy)
    return Result()


def delete(call: Call, person: str, encounter: str, query: Deferrable) -> Result:
    with changing(call) as change:
        for copy in change.person(person).copies(encounter):
            change.remove(copy)
    return Result()


def delete_person(call: Call, person: str, query: Deferrable) -> Result:
    with changing(call) as change:
        for gallery in call.galleries(change.transaction):
            if row := subjects.find_unopened(change.transaction, gallery.id, person):
                erasing.refuse_if_held(row.legal_hold)
                change.erase_subject(gallery, row.id)
        if not change.shrunk:
            raise persons.no_such_person()
    return Result()


def move(call: Call, target: str, source: str, encounter: str, query: Deferrable) -> Result:
    with changing(call) as change:
        giver, taker = change.person(source).required(), change.person(target).required()
        change.move(giver.copies(encounter), taker)
        for copy in giver.copies(encounter):
            change.erase_if_bare(copy.gallery, copy.subject)
    return Result()


def merge(call: Call, target: str, source: str, query: Deferrable) -> Result:
    with changing(call) as change:
        giver, taker = change.person(source).required(), change.person(target).required()
        if source == target:
            raise ConflictError(ID_CLASH, "a person cannot be merged into themselves")
        if giver.encounters.keys() & taker.encounters.keys():
            raise id_clash()
        for gallery in call.galleries(change.transaction):
            if gone := giver.subjects.get(gallery.id):
                change.merge(gallery, taker, gone)
    return Result()


def _put(call: Call, person: str, encounter: str, body: Encounter, *, replacing: bool) -> Result:
    with call.service.store.read() as session:
        galleries = _galleries_named(call, session, body.galleries)
    intake = Reader(call).read(body.biometric_data)
    if intake.received.ignored:
        intake.require_sample()
    description = body.without(*_KEPT_ELSEWHERE) | {"biometricData": intake.absent}
    if len(json.dumps([description, intake.descriptions])) > MAX_DESCRIPTION_BYTES:
        raise TooLargeError(
            "encounter_too_large", f"besides its samples, an encounter may hold {MAX_DESCRIPTION_BYTES} bytes"
        )
    fresh = [_new_samples(intake, gallery) for gallery in galleries]
    with changing(call) as change:
        known = change.person(person)
        if not replacing and encounter in known.encounters:
            raise id_clash()
        old = known.copies(encounter) if replacing else []
        now = persons.timestamp(change.transaction.now)
        description |= {"createdDate": persons.fullest(old).created_date if old else now, "updatedDate": now}
        for copy in old:
            change.erase(copy)
        for gallery, new in zip(galleries, fresh, strict=True):
            subject = change.subject_for(gallery, known, description, old[0].subject if old else None)
            change.add(gallery, subject, encounter, description, new, active=body.status == "ACTIVE")
        for copy in old:
            change.erase_if_bare(copy.gallery, copy.subject)
    others = {"others": {"ignored": intake.received.ignored}} if intake.received.ignored else {}
    mentions = [Mention(known.subjects[gallery.id]) for gallery in galleries]
    return Result({"personId": person, "encounterId": encounter} | others, mentions)


def _new_samples(intake: Intake, gallery: Gallery) -> list[NewSample]:
    return [
        NewSample(enrolment.prepare(probe), intake.descriptions[probe.label])
        for probe in intake.probes(gallery)
    ]


def _galleries_named(call: Call, session: Session, names: Sequence[str]) -> list[Gallery]:
    try:
        return [gallery_in(session, call.caller, name) for name in names]
    except NotFoundError as error:
        raise InvalidError(error.code, f"{error}; an administrator creates it at /v1/galleries") from None


def _contents(copies: list[Copy]) -> list[tuple[int, list[int]]]:
    return [(copy.stored.id, [template.sample_id for template in copy.templates]) for copy in copies]
