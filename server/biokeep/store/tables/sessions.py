"""Who is signed in to the console."""

from sqlalchemy import Column, LargeBinary, Table

from biokeep.store.tables.columns import Int64, metadata, required

sessions = Table(
    "console_sessions",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    required("sealed", LargeBinary),
    required("expires_at", Int64),
)
