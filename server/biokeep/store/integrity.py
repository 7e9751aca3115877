"""Opens every ciphertext, to find damage before a door does."""

from collections import defaultdict

import sqlalchemy as sa

from biokeep.store import galleries, osia_encounters, samples, subjects, tables
from biokeep.store.errors import DamagedDataError
from biokeep.store.session import Session

_PAGE = 500


def damage(session: Session) -> list[str]:
    """One line for each row that fails its check."""
    found = []
    for gallery_id, name in galleries.names(session).items():
        try:
            galleries.find(session, name)
        except DamagedDataError:
            found.append(f"gallery {name}: its settings are damaged")
        ids = [0]
        while ids := subjects.ids_after(session, gallery_id, ids[-1], _PAGE):
            found += [f"gallery {name}: {problem}" for problem in _damage_among(session, ids)]
    orphans = sa.select(tables.samples.c.id).where(
        ~sa.exists().where(tables.templates.c.sample_id == tables.samples.c.id)
    )
    return found + [f"template {sample_id} has no data" for sample_id in session.execute(orphans).scalars()]


def _damage_among(session: Session, ids: list[int]) -> list[str]:
    owners = subjects.by_ids(session, ids)
    found = [f"the key or profile of subject row {row} is damaged" for row in ids if row not in owners]
    sample_ids = defaultdict(list)
    for template in samples.templates_of(session, owners):
        owner = owners[template.subject_id]
        sample_ids[owner.id].append(template.sample_id)
        if template.dumped is None:
            found.append(f"template {template.sample_id} of subject {owner.name!r} is damaged")
        try:
            samples.source_of(session, owner, template.sample_id)
        except DamagedDataError:
            found.append(f"the sample of template {template.sample_id} of subject {owner.name!r} is damaged")
    for owner in owners.values():
        try:
            osia_encounters.of_subjects(session, {owner.id: owner})
            osia_encounters.sample_descriptions(session, owner, sample_ids[owner.id])
        except DamagedDataError:
            found.append(f"the OSIA data of subject {owner.name!r} is damaged")
    return found
