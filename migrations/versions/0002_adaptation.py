"""Learned templates, duplicate reviews and jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("gallery_id", Int64, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("updated_at", Int64, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
    )
    op.create_table(
        "job_failures",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("job_id", Int64, nullable=False),
        sa.Column("subject_id", Int64, nullable=True),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_job_failures_job_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name=op.f("fk_job_failures_subject_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_job_failures")),
    )
    op.create_index(op.f("ix_job_failures_job_id"), "job_failures", ["job_id"], unique=False)
    op.create_index(op.f("ix_job_failures_subject_id"), "job_failures", ["subject_id"], unique=False)
    op.create_table(
        "offered",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("subject_id", Int64, nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name=op.f("fk_offered_subject_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_offered")),
    )
    op.create_index(op.f("ix_offered_created_at"), "offered", ["created_at"], unique=False)
    op.create_index(op.f("ix_offered_subject_id"), "offered", ["subject_id"], unique=False)
    op.create_table(
        "reviews",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("gallery_id", Int64, nullable=False),
        sa.Column("subject_id", Int64, nullable=False),
        sa.Column("other_id", Int64, nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("dismissed", sa.Boolean(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["other_id"], ["subjects.id"], name=op.f("fk_reviews_other_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name=op.f("fk_reviews_subject_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reviews")),
        sa.UniqueConstraint("subject_id", "other_id", name=op.f("uq_reviews_subject_id_other_id")),
    )
    op.create_index(op.f("ix_reviews_gallery_id_id"), "reviews", ["gallery_id", "id"], unique=False)
    op.create_index(op.f("ix_reviews_other_id"), "reviews", ["other_id"], unique=False)
    op.create_table(
        "imported",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("sample_id", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name=op.f("fk_imported_sample_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_imported")),
    )
    op.create_index(op.f("ix_imported_sample_id"), "imported", ["sample_id"], unique=False)
    op.create_table(
        "learned",
        sa.Column("sample_id", Int64, nullable=False),
        sa.Column("subject_id", Int64, nullable=False),
        sa.Column("parent_id", Int64, nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("vouched", sa.Boolean(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("wins", Int64, nullable=False),
        sa.Column("last_win_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["parent_id"], ["samples.id"], name=op.f("fk_learned_parent_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name=op.f("fk_learned_sample_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name=op.f("fk_learned_subject_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("sample_id", name=op.f("pk_learned")),
    )
    op.create_index(op.f("ix_learned_parent_id"), "learned", ["parent_id"], unique=False)
    op.create_index(op.f("ix_learned_subject_id"), "learned", ["subject_id"], unique=False)


def downgrade() -> None:
    for table in ("learned", "imported", "reviews", "offered", "job_failures", "jobs"):
        op.drop_table(table)
