"""Doors, cards and the outbox."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_doors()
    _create_outbox()


def downgrade() -> None:
    for table in ("deliveries", "events", "outputs", "seen_samples", "holdings", "schedules", "doors"):
        op.drop_table(table)


def _create_doors() -> None:
    op.create_table(
        "doors",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("gallery_id", Int64, nullable=False),
        sa.Column("document", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(["gallery_id"], ["galleries.id"], name="fk_doors_gallery_id"),
        sa.PrimaryKeyConstraint("id", name="pk_doors"),
        sa.UniqueConstraint("name", name="uq_doors_name"),
    )
    op.create_table(
        "schedules",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("gallery_id", Int64, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("document", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["gallery_id"], ["galleries.id"], name="fk_schedules_gallery_id"),
        sa.PrimaryKeyConstraint("id", name="pk_schedules"),
        sa.UniqueConstraint("gallery_id", "name", name="uq_schedules_gallery_id_name"),
    )
    op.create_table(
        "holdings",
        sa.Column("lookup", sa.LargeBinary(), nullable=False),
        sa.Column("subject_id", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name="fk_holdings_subject_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lookup", "subject_id", name="pk_holdings"),
    )
    op.create_index("ix_holdings_subject_id", "holdings", ["subject_id"])
    op.create_table(
        "seen_samples",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("seen_at", Int64, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_seen_samples"),
        sqlite_with_rowid=False,
    )


def _create_outbox() -> None:
    op.create_table(
        "outputs",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("document", sa.LargeBinary(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("owned_until", Int64, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_outputs"),
        sa.UniqueConstraint("name", name="uq_outputs_name"),
    )
    op.create_table(
        "events",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("gallery_id", Int64, nullable=False),
        sa.Column("door_id", Int64, nullable=False),
        sa.Column("subject_id", Int64, nullable=True),
        sa.Column("at", Int64, nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name="fk_events_subject_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
    )
    op.create_index("ix_events_subject_id", "events", ["subject_id"])
    op.create_index("ix_events_at", "events", ["at"])
    op.create_table(
        "deliveries",
        sa.Column("output_id", Int64, nullable=False),
        sa.Column("event_id", Int64, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("opens_until", Int64, nullable=False),
        sa.Column("due_at", Int64, nullable=True),
        sa.Column("expires_at", Int64, nullable=False),
        sa.Column("updated_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["output_id"], ["outputs.id"], name="fk_deliveries_output_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["event_id"], ["events.id"], name="fk_deliveries_event_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("output_id", "event_id", name="pk_deliveries"),
    )
    op.create_index("ix_deliveries_event_id", "deliveries", ["event_id"])
    op.create_index("ix_deliveries_opens_until", "deliveries", ["opens_until"])
    op.create_index("ix_deliveries_output_id_due_at", "deliveries", ["output_id", "due_at"])
