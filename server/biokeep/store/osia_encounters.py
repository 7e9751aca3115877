"""What OSIA says about an encounter and its samples, and the moving of an encounter to another subject."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from biokeep.store import erasure, subjects
from biokeep.store.lookup import VALUES, Lookup
from biokeep.store.samples import LEARNED, template_kind
from biokeep.store.session import Row, Session, Transaction
from biokeep.store.subjects import Subject
from biokeep.store.tables import ciphertexts, encounters, osia, samples, sources, templates
from biokeep.store.tables import subjects as subject_rows

Description = dict[str, Any]

_ENCOUNTER, _SAMPLE = "osia encounter", "osia sample"
_DESCRIBED = sa.select(encounters, osia.encounters.c.sealed).outerjoin(osia.encounters)
_OF_SUBJECTS = Lookup(_DESCRIBED.where(encounters.c.subject_id.in_(VALUES)).order_by(encounters.c.id))


@dataclass(frozen=True)
class StoredEncounter:
    """`name` is its OSIA id. `description` is empty for one that was enrolled natively."""

    id: int
    subject: Subject
    active: bool
    created_at: int
    name: str = field(repr=False)
    description: Description = field(repr=False)


def of_subjects(session: Session, owners: Mapping[int, Subject]) -> list[StoredEncounter]:
    return [_open(session, owners[row.subject_id], row) for row in session.look_up(_OF_SUBJECTS, owners)]


def page(session: Session, gallery_ids: Collection[int], offset: int, limit: int) -> list[StoredEncounter]:
    """Oldest first. An encounter that is in several of the galleries counts once."""

    def listed(table: sa.FromClause) -> sa.Exists:
        owner = subject_rows.alias()
        return sa.exists().where(owner.c.id == table.c.subject_id, owner.c.gallery_id.in_(gallery_ids))

    twin, its_row = osia.encounters.alias(), encounters.alias()
    repeated = sa.exists().where(
        twin.c.lookup == osia.encounters.c.lookup,
        twin.c.id < encounters.c.id,
        its_row.c.id == twin.c.id,
        listed(its_row),
    )
    query = _DESCRIBED.where(listed(encounters), ~repeated).order_by(encounters.c.id)
    rows = session.execute(query.offset(offset).limit(limit)).all()
    owners = subjects.by_ids(session, {row.subject_id for row in rows})
    return [_open(session, owners[row.subject_id], row) for row in rows if row.subject_id in owners]


def describe(
    transaction: Transaction, subject: Subject, encounter_id: int, name: str, description: Description
) -> None:
    transaction.execute(osia.encounters.delete().where(osia.encounters.c.id == encounter_id))
    transaction.insert(
        osia.encounters,
        id=encounter_id,
        lookup=_lookup(transaction, subject, name),
        sealed=subject.seal(_ENCOUNTER, encounter_id, json.dumps([name, description]).encode()),
    )


def describe_sample(
    transaction: Transaction, subject: Subject, sample_id: int, description: Description
) -> None:
    sealed = subject.seal(_SAMPLE, sample_id, json.dumps(description).encode())
    transaction.insert(osia.samples, id=sample_id, sealed=sealed)


def sample_descriptions(
    session: Session, subject: Subject, sample_ids: Collection[int]
) -> dict[int, Description]:
    rows = session.execute(osia.samples.select().where(osia.samples.c.id.in_(sample_ids)))
    return {row.id: json.loads(subject.open(_SAMPLE, row.id, row.sealed)) for row in rows}


def erase(transaction: Transaction, encounter_id: int) -> None:
    erasure.erase_samples(transaction, transaction.execute(_samples_in(encounter_id)).scalars().all())
    transaction.execute(encounters.delete().where(encounters.c.id == encounter_id))
    transaction.erased = True


def move(transaction: Transaction, encounter: StoredEncounter, target: Subject) -> None:
    """Give the encounter to another subject of its gallery, sealed with that subject's key.

    Each ciphertext is overwritten with one of the same length, which leaves no stale copy. What was learned
    while the encounter was someone else's is erased.
    """

    def reseal(table: sa.Table, kind: str, row_id: int) -> None:
        its = table.c.id == row_id
        if sealed := transaction.execute(sa.select(table.c.sealed).where(its)).scalar():
            resealed = target.seal(kind, row_id, encounter.subject.open(kind, row_id, sealed))
            transaction.execute(table.update().where(its).values(sealed=resealed))

    learned = _samples_in(encounter.id).where(samples.c.origin == LEARNED)
    erasure.erase_samples(transaction, transaction.execute(learned).scalars().all())
    in_it = samples.c.encounter_id == encounter.id
    for row in transaction.execute(sa.select(templates, samples.c.position).join(samples).where(in_it)).all():
        reseal(ciphertexts, template_kind(row.engine, row.sample_id, row.position), row.id)
        transaction.revise(target.gallery_id, [row.id])
    for sample_id in transaction.execute(_samples_in(encounter.id)).scalars().all():
        reseal(sources, "source", sample_id)
        reseal(osia.samples, _SAMPLE, sample_id)
    name = _name_after_move(transaction, encounter, target)
    describe(transaction, target, encounter.id, name, encounter.description)
    transaction.execute(samples.update().where(in_it).values(subject_id=target.id))
    transaction.execute(encounters.update().filter_by(id=encounter.id).values(subject_id=target.id))
    transaction.erased = True


def _name_after_move(session: Session, encounter: StoredEncounter, target: Subject) -> str:
    """Its own, unless another encounter of the target's person would then be taken for a copy of it."""
    same_name = osia.encounters.c.lookup == _lookup(session, target, encounter.name)
    rows = session.execute(_DESCRIBED.where(same_name)).all()
    owners = subjects.by_ids(session, {row.subject_id for row in rows})
    namesakes = [_open(session, owners[row.subject_id], row) for row in rows if row.subject_id in owners]
    created = {each.description.get("createdDate") for each in (encounter, *namesakes)}
    return encounter.name if len(created) == 1 else _native_name(session, encounter.id)


def _samples_in(encounter_id: int) -> sa.Select[int]:
    return sa.select(samples.c.id).where(samples.c.encounter_id == encounter_id)


def _lookup(session: Session, subject: Subject, name: str) -> bytes:
    return session.keys.lookup(_ENCOUNTER, subject.name, name)


def _native_name(session: Session, encounter_id: int) -> str:
    """The number alone could clash with an id that an OSIA caller chose."""
    return f"{encounter_id}-{session.keys.lookup('native encounter', encounter_id).hex()[:12]}"


def _open(session: Session, subject: Subject, row: Row) -> StoredEncounter:
    if row.sealed is None:
        name, description = _native_name(session, row.id), {}
    else:
        name, description = json.loads(subject.open(_ENCOUNTER, row.id, row.sealed))
    return StoredEncounter(row.id, subject, bool(row.active), row.created_at, name, description)
