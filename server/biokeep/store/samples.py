"""A subject's encounters, the samples taken in them, and the templates made from those."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from biokeep.store.errors import DamagedDataError
from biokeep.store.lookup import VALUES, Lookup
from biokeep.store.session import Row, Session, Transaction, report_damage
from biokeep.store.subjects import Subject
from biokeep.store.tables import ciphertexts, encounters, samples, sources, templates

LEARNED = "learned"

_OF_SUBJECTS = Lookup(
    sa.select(
        samples, encounters.c.active, templates.c.id.label("key"), templates.c.engine, ciphertexts.c.sealed
    )
    .select_from(samples.join(encounters).join(templates))
    .outerjoin(ciphertexts, ciphertexts.c.id == templates.c.id)
    .where(samples.c.subject_id.in_(VALUES))
    .order_by(samples.c.id)
)
_OWNERS = Lookup(
    sa.select(templates.c.id, samples.c.subject_id)
    .select_from(templates.join(samples))
    .where(templates.c.id.in_(VALUES))
)
_SOURCES = Lookup(sa.select(sources.c.sealed).where(sources.c.id.in_(VALUES)))


@dataclass(frozen=True)
class StoredTemplate:
    """`sample_id` is the id that callers see; `key` is the search index's. `dumped` is None if damaged."""

    key: int
    sample_id: int
    subject_id: int
    encounter_id: int
    active: bool
    modality: str
    position: int
    origin: str
    created_at: int
    engine: str
    dumped: bytes | None = field(repr=False)


def template_kind(engine: str, sample_id: int, position: int) -> str:
    return f"template engine={engine} sample={sample_id} position={position}"


def add_encounter(transaction: Transaction, subject: Subject, *, active: bool = True) -> int:
    row_id = transaction.new_id()
    transaction.insert(
        encounters, id=row_id, subject_id=subject.id, active=active, created_at=transaction.now
    )
    return row_id


def set_active(transaction: Transaction, subject: Subject, encounter_id: int, active: bool) -> bool:
    """False if the subject has no such encounter."""
    its = sa.and_(encounters.c.id == encounter_id, encounters.c.subject_id == subject.id)
    keys = sa.select(templates.c.id).select_from(templates.join(samples).join(encounters)).where(its)
    transaction.revise(subject.gallery_id, transaction.execute(keys).scalars())
    return transaction.execute(encounters.update().where(its).values(active=active)).rowcount > 0


def add_sample(
    transaction: Transaction,
    subject: Subject,
    encounter_id: int,
    *,
    modality: str,
    position: int,
    origin: str,
    source: bytes | None,
) -> int:
    row_id = transaction.new_id()
    transaction.insert(sources, id=row_id, sealed=subject.seal("source", row_id, source) if source else b"")
    transaction.insert(
        samples,
        id=row_id,
        subject_id=subject.id,
        encounter_id=encounter_id,
        modality=modality,
        position=position,
        origin=origin,
        created_at=transaction.now,
    )
    return row_id


def add_template(
    transaction: Transaction, subject: Subject, sample_id: int, position: int, engine: str, dumped: bytes
) -> int:
    key = transaction.new_id()
    transaction.insert(
        ciphertexts, id=key, sealed=subject.seal(template_kind(engine, sample_id, position), key, dumped)
    )
    transaction.insert(templates, id=key, gallery_id=subject.gallery_id, sample_id=sample_id, engine=engine)
    transaction.revise(subject.gallery_id, [key])
    return key


def templates_of(session: Session, owners: Mapping[int, Subject]) -> list[StoredTemplate]:
    """Every template of these subjects, of any engine, oldest sample first. Damage is reported."""
    found = []
    for row in session.look_up(_OF_SUBJECTS, owners):
        sample_id, subject_id, encounter_id, modality, position, origin, at, active, key, engine, sealed = row
        try:
            dumped = owners[subject_id].open(template_kind(engine, sample_id, position), key, sealed)
        except DamagedDataError as error:
            report_damage(error)
            dumped = None
        facts = (modality, position, origin, at, engine)
        found.append(StoredTemplate(key, sample_id, subject_id, encounter_id, bool(active), *facts, dumped))
    return found


def owners_of(session: Session, keys: Collection[int]) -> dict[int, int]:
    """The subject of each template that still exists."""
    return {row.id: row.subject_id for row in session.look_up(_OWNERS, keys)}


def source_of(session: Session, subject: Subject, sample_id: int) -> bytes | None:
    sealed = next((row.sealed for row in session.look_up(_SOURCES, [sample_id])), None)
    return subject.open("source", sample_id, sealed) if sealed else None


def count_templates(session: Session, gallery_id: int, engine: str) -> int:
    query = sa.select(sa.func.count()).select_from(templates).filter_by(gallery_id=gallery_id, engine=engine)
    return int(session.execute(query).scalar_one())


def sample_owners(session: Session, subject_ids: Collection[int]) -> list[int]:
    """Each subject's id, once for each of their samples."""
    query = sa.select(samples.c.subject_id).where(samples.c.subject_id.in_(subject_ids))
    return list(session.execute(query).scalars())


def random_owners(session: Session, gallery_id: int, engine: str, count: int) -> set[int]:
    """Up to `count` subjects, drawn from those who have a template of this engine."""
    drawn = sa.select(templates.c.id).where(
        templates.c.gallery_id == gallery_id, templates.c.engine == engine
    )
    keys = session.execute(drawn.order_by(sa.func.random()).limit(4 * count)).scalars().all()
    owner_of = owners_of(session, keys)
    return set(list(dict.fromkeys(owner_of[key] for key in keys if key in owner_of))[:count])


def to_convert(
    session: Session, gallery_id: int, old: str, new: str, after: int, limit: int
) -> Sequence[Row]:
    """A page of one engine's templates: whether each one's sample is `kept`, and `done` by another engine."""
    sibling = templates.alias("sibling")
    done = sa.exists().where(sibling.c.sample_id == templates.c.sample_id, sibling.c.engine == new)
    kept = sa.exists().where(sources.c.id == templates.c.sample_id, sa.func.length(sources.c.sealed) > 0)
    facts = (templates.c.id, templates.c.sample_id, samples.c.subject_id, samples.c.position)
    query = (
        sa.select(*facts, kept.label("kept"), done.label("done"))
        .select_from(templates.join(samples))
        .where(templates.c.gallery_id == gallery_id, templates.c.engine == old, templates.c.id > after)
    )
    return session.execute(query.order_by(templates.c.id).limit(limit)).all()
