"""Learned templates, duplicate reviews and jobs. Each row goes with its subject or sample."""

from sqlalchemy import Boolean, Column, Float, Index, LargeBinary, Table, Text, UniqueConstraint

from biokeep.store.tables.columns import Int64, key, metadata, owner, required

# Where a learned sample came from, and how useful it has been. `parent_id` is the enrolled sample it matched.
learned = Table(
    "learned",
    metadata,
    owner("sample_id", "samples.id", primary_key=True),
    owner("subject_id", "subjects.id"),
    owner("parent_id", "samples.id"),
    required("score", Float),
    required("vouched", Boolean),
    required("actor", Text),
    required("wins", Int64),
    required("last_win_at", Int64),
)

# Keyed hashes of the samples that could have been learned, so that a replay never is.
offered = Table(
    "offered",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    owner("subject_id", "subjects.id"),
    required("created_at", Int64, index=True),
)

# Keyed hashes of imported files, so that an import can resume.
imported = Table(
    "imported", metadata, Column("digest", LargeBinary, primary_key=True), owner("sample_id", "samples.id")
)

# Two subjects who may be one person; `subject_id` is the later. A dismissed pair is not raised again.
reviews = Table(
    "reviews",
    metadata,
    key(),
    required("gallery_id", Int64),
    owner("subject_id", "subjects.id", index=False),
    owner("other_id", "subjects.id"),
    required("score", Float),
    required("dismissed", Boolean),
    required("created_at", Int64),
    UniqueConstraint("subject_id", "other_id"),
    Index(None, "gallery_id", "id"),
)

jobs = Table(
    "jobs",
    metadata,
    key(),
    required("gallery_id", Int64),
    required("kind", Text),
    required("document", Text),
    required("created_at", Int64),
    required("updated_at", Int64),
)

# A line of a job's report, sealed with its subject's key if there is a subject.
job_failures = Table(
    "job_failures",
    metadata,
    key(),
    owner("job_id", "jobs.id"),
    owner("subject_id", "subjects.id", nullable=True),
    required("sealed", LargeBinary),
)
