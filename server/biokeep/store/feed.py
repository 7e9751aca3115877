"""What a search index reads: a gallery's active templates, and what changed since a revision."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from biokeep.store.errors import DamagedDataError
from biokeep.store.samples import template_kind
from biokeep.store.sealing import Sealer, place
from biokeep.store.session import Row, Session, report_damage
from biokeep.store.subjects import key_place
from biokeep.store.tables import changes, ciphertexts, encounters, samples, subjects, templates

Batch = tuple[list[int], list[bytes]]

_PAGE = 5000
_wrapped = ciphertexts.alias("wrapped")
_ACTIVE = (
    sa.select(
        templates.c.id,
        samples.c.id,
        samples.c.position,
        subjects.c.id,
        subjects.c.master_version,
        _wrapped.c.sealed,
        ciphertexts.c.sealed,
    )
    .select_from(
        templates.join(samples).join(encounters).join(subjects, subjects.c.id == samples.c.subject_id)
    )
    .join(_wrapped, _wrapped.c.id == subjects.c.id)
    .join(ciphertexts, ciphertexts.c.id == templates.c.id)
    .where(encounters.c.active)
    .where(templates.c.gallery_id == sa.bindparam("gallery"), templates.c.engine == sa.bindparam("engine"))
)
_PAGE_AFTER = _ACTIVE.where(templates.c.id > sa.bindparam("after")).order_by(templates.c.id).limit(_PAGE)
_BY_KEYS = _ACTIVE.where(templates.c.id.in_(sa.bindparam("keys", expanding=True)))
_CHANGED = sa.select(changes.c.template_id).where(
    changes.c.gallery_id == sa.bindparam("gallery"),
    changes.c.revision > sa.bindparam("after"),
    changes.c.revision <= sa.bindparam("through"),
)


@dataclass(frozen=True)
class Part:
    """Some of a gallery's `count` shards."""

    shards: tuple[int, ...]
    count: int

    def narrow(self, query: sa.Select[*tuple[Any, ...]]) -> sa.Select[*tuple[Any, ...]]:
        # Keys rise in even steps, so they are shuffled first.
        return query.where((templates.c.id % 1009 * 389 % 1009 % self.count).in_(self.shards))


def changed(session: Session, gallery_id: int, after: int, through: int) -> set[int]:
    return set(
        session.execute(_CHANGED, {"gallery": gallery_id, "after": after, "through": through}).scalars()
    )


def everything(session: Session, gallery_id: int, engine: str, part: Part | None = None) -> Iterator[Batch]:
    """Pages are separate reads, so follow the feed from a revision that was read before the first."""
    chosen = {"gallery": gallery_id, "engine": engine, "after": 0}
    while rows := session.execute(part.narrow(_PAGE_AFTER) if part else _PAGE_AFTER, chosen).all():
        yield _open(session, gallery_id, engine, rows)
        chosen["after"] = rows[-1][0]


def among(
    session: Session, gallery_id: int, engine: str, keys: Collection[int], part: Part | None = None
) -> Iterator[Batch]:
    """Those of `keys` that are active templates of this engine."""
    ordered = sorted(keys)
    for start in range(0, len(ordered), _PAGE):
        chosen = {"gallery": gallery_id, "engine": engine, "keys": ordered[start : start + _PAGE]}
        yield _open(
            session,
            gallery_id,
            engine,
            session.execute(part.narrow(_BY_KEYS) if part else _BY_KEYS, chosen).all(),
        )


def _open(session: Session, gallery_id: int, engine: str, rows: Sequence[Row]) -> Batch:
    keys, dumped = [], []
    for key, sample_id, position, subject_id, version, wrapped, sealed in rows:
        try:
            sealer = Sealer(session.master(version).open(wrapped, key_place(gallery_id, subject_id)))
            kind = template_kind(engine, sample_id, position)
            dumped.append(sealer.open(sealed, place(kind, gallery_id, subject_id, key)))
            keys.append(key)
        except DamagedDataError as error:
            report_damage(error)
    return keys, dumped
