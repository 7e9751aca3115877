"""Doors, cards and the outbox."""

from sqlalchemy import Boolean, Column, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from biokeep.store.tables.columns import Int64, key, metadata, owner, reference, required

doors = Table(
    "doors",
    metadata,
    key(),
    required("name", Text, unique=True),
    reference("gallery_id", "galleries.id", index=False),
    required("document", LargeBinary),
    required("created_at", Int64),
)

schedules = Table(
    "schedules",
    metadata,
    key(),
    reference("gallery_id", "galleries.id", index=False),
    required("name", Text),
    required("document", LargeBinary),
    UniqueConstraint("gallery_id", "name"),
)

# Finds who holds a card or is in a group, by a keyed hash. The sealed profile has the last word.
holdings = Table(
    "holdings",
    metadata,
    Column("lookup", LargeBinary, primary_key=True),
    owner("subject_id", "subjects.id", primary_key=True),
    Index(None, "subject_id"),
)

# Keyed hashes of the files that doors have been shown.
seen_samples = Table(
    "seen_samples",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    required("seen_at", Int64),
    sqlite_with_rowid=False,
)

# `owner` is the one process that may use the output, until `owned_until`.
outputs = Table(
    "outputs",
    metadata,
    key(),
    required("name", Text, unique=True),
    required("document", LargeBinary),
    required("enabled", Boolean),
    required("created_at", Int64),
    Column("owner", Text),
    required("owned_until", Int64),
    required("status", Text),
)

# One for each decision. If it names a subject, it is sealed with that subject's key.
events = Table(
    "events",
    metadata,
    key(),
    required("gallery_id", Int64),
    required("door_id", Int64),
    owner("subject_id", "subjects.id", nullable=True),
    required("at", Int64, index=True),
    required("sealed", LargeBinary),
)

# The outbox, and then the log. `due_at` is NULL once nothing is left to do; `opens_until` is 0 for what
# opens no door.
deliveries = Table(
    "deliveries",
    metadata,
    owner("output_id", "outputs.id", primary_key=True),
    owner("event_id", "events.id", primary_key=True),
    required("type", Text),
    required("state", Text),
    required("attempts", Integer),
    required("detail", Text),
    required("opens_until", Int64, index=True),
    Column("due_at", Int64),
    required("expires_at", Int64),
    required("updated_at", Int64),
    Index(None, "event_id"),
    Index(None, "output_id", "due_at"),
)
