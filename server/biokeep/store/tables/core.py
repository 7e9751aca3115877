"""Keys, galleries, subjects and the audit log."""

from sqlalchemy import Boolean, Column, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from biokeep.store.tables.columns import Int64, key, metadata, reference, required

# One row. Every write locks it, so writes commit in the order of their ids and audit entries.
state = Table(
    "state",
    metadata,
    Column("installation", Text, primary_key=True),
    required("next_id", Int64),
    required("master_version", Int64),
    required("audit_seq", Int64),
    required("audit_mac", LargeBinary),
)

master_keys = Table(
    "master_keys",
    metadata,
    key("version"),
    required("fingerprint", Text, unique=True),
    required("created_at", Int64),
    Column("exported_at", Int64),
)

service_keys = Table(
    "service_keys",
    metadata,
    Column("name", Text, primary_key=True),
    reference("master_version", "master_keys.version", index=False),
    required("wrapped", LargeBinary),
)

# SQLite leaves stale copies of rows when it rebalances pages, even with secure_delete. It does that after
# a delete, or when a row grows or lands mid-table. So these two tables are only appended to, and erasure
# sets `sealed` to NULL. The emptied rows also tell a restore what has been erased.
ciphertexts = Table("ciphertexts", metadata, key(), Column("sealed", LargeBinary))
# Samples are apart from the rest so that loading an index does not read past them.
sources = Table("sources", metadata, key(), Column("sealed", LargeBinary))

# An erased gallery keeps its row, without name or document.
galleries = Table(
    "galleries",
    metadata,
    key(),
    Column("name", Text, unique=True),
    Column("document", LargeBinary),
    required("revision", Int64),
    required("subjects", Int64),
    required("created_at", Int64),
)

# The wrapped data key is the ciphertext with the subject's own id.
subjects = Table(
    "subjects",
    metadata,
    key(),
    reference("gallery_id", "galleries.id", index=False),
    required("lookup", LargeBinary, unique=True),
    reference("master_version", "master_keys.version"),
    required("profile_id", Int64),
    required("suspended", Boolean),
    required("legal_hold", Boolean),
    required("created_at", Int64),
    required("last_used_at", Int64),
    Index(None, "gallery_id", "id"),
    Index(None, "gallery_id", "last_used_at"),
)

encounters = Table(
    "encounters",
    metadata,
    key(),
    reference("subject_id", "subjects.id"),
    required("active", Boolean),
    required("created_at", Int64),
)

# One face or finger as captured. Its source has the same id, and is empty if the gallery keeps none.
samples = Table(
    "samples",
    metadata,
    key(),
    reference("subject_id", "subjects.id"),
    reference("encounter_id", "encounters.id"),
    required("modality", Text),
    required("position", Integer),
    required("origin", Text),
    required("created_at", Int64),
)

# What one engine made of a sample; there are two while a gallery changes engines. The ciphertext and the
# key in the search index have the same id.
templates = Table(
    "templates",
    metadata,
    key(),
    reference("gallery_id", "galleries.id", index=False),
    reference("sample_id", "samples.id", index=False),
    required("engine", Text),
    UniqueConstraint("sample_id", "engine"),
    Index(None, "gallery_id", "engine", "id"),
)

# The change feed: which templates an index must look at again to reach a revision.
changes = Table(
    "changes", metadata, key("gallery_id"), key("revision"), key("template_id"), sqlite_with_rowid=False
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    required("label", Text),
    required("rights", Text),
    required("digest", LargeBinary),
    required("created_at", Int64),
    Column("revoked_at", Int64),
)

audit = Table(
    "audit",
    metadata,
    key("seq"),
    required("at", Int64),
    required("action", Text),
    required("actor", Text),
    Column("gallery_id", Int64),
    Column("subject_id", Int64, index=True),
    required("details", Text),
    required("mac", LargeBinary),
)

# Answers to requests that had an Idempotency-Key. Erasing the subject empties `sealed`.
replies = Table(
    "replies",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    reference("subject_id", "subjects.id", nullable=True),
    Column("sealed", LargeBinary),
    required("created_at", Int64, index=True),
)
