"""The schema as the queries see it. Only migrations create it, and `biokeep db check` compares the two.

Ids come from one counter in `state`, so no id is reused and no two kinds of row share one by chance.
"""

from biokeep.store.tables import adaptation, doors, osia, sessions
from biokeep.store.tables.columns import metadata
from biokeep.store.tables.core import (
    api_keys,
    audit,
    changes,
    ciphertexts,
    encounters,
    galleries,
    master_keys,
    replies,
    samples,
    service_keys,
    sources,
    state,
    subjects,
    templates,
)

__all__ = [
    "adaptation",
    "api_keys",
    "audit",
    "changes",
    "ciphertexts",
    "doors",
    "encounters",
    "galleries",
    "master_keys",
    "metadata",
    "osia",
    "replies",
    "samples",
    "service_keys",
    "sessions",
    "sources",
    "state",
    "subjects",
    "templates",
]
