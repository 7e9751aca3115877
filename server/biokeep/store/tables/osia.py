"""OSIA encounters and tasks. What concerns a subject is sealed with their key, and deleted with its owner."""

from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, Table, Text

from biokeep.store.tables.columns import Int64, metadata, owner, required

# An OSIA encounter is one encounter in each of its galleries. Those share their `lookup`.
encounters = Table(
    "osia_encounters",
    metadata,
    owner("id", "encounters.id", primary_key=True),
    required("lookup", LargeBinary, index=True),
    required("sealed", LargeBinary),
)

samples = Table(
    "osia_samples", metadata, owner("id", "samples.id", primary_key=True), required("sealed", LargeBinary)
)

# `due_at` is NULL once nothing is left to send.
tasks = Table(
    "osia_tasks",
    metadata,
    Column("id", Text, primary_key=True),
    required("actor", Text),
    required("status", Text),
    required("attempts", Integer),
    Column("due_at", Int64, index=True),
    required("expires_at", Int64, index=True),
    required("envelope", LargeBinary),
    required("result", LargeBinary),
)

# A result's key is made of one share for everything that it tells of. Erasing any of those loses the result.
shares = Table(
    "osia_shares",
    metadata,
    Column("task_id", Text, ForeignKey("osia_tasks.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    owner("subject_id", "subjects.id"),
    owner("encounter_id", "encounters.id", nullable=True),
    owner("sample_id", "samples.id", nullable=True),
    required("sealed", LargeBinary),
)
