"""OSIA encounters and tasks."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _goes_with(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE")


def _index(table: str, *columns: str) -> None:
    for column in columns:
        op.create_index(f"ix_{table}_{column}", table, [column])


def upgrade() -> None:
    op.create_table(
        "osia_encounters",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("lookup", sa.LargeBinary(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        _goes_with("osia_encounters", "id", "encounters"),
        sa.PrimaryKeyConstraint("id", name="pk_osia_encounters"),
    )
    _index("osia_encounters", "lookup")
    op.create_table(
        "osia_samples",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        _goes_with("osia_samples", "id", "samples"),
        sa.PrimaryKeyConstraint("id", name="pk_osia_samples"),
    )
    op.create_table(
        "osia_tasks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", Int64, nullable=True),
        sa.Column("expires_at", Int64, nullable=False),
        sa.Column("envelope", sa.LargeBinary(), nullable=False),
        sa.Column("result", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_osia_tasks"),
    )
    _index("osia_tasks", "due_at", "expires_at")
    op.create_table(
        "osia_shares",
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("subject_id", Int64, nullable=False),
        sa.Column("encounter_id", Int64, nullable=True),
        sa.Column("sample_id", Int64, nullable=True),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        _goes_with("osia_shares", "task_id", "osia_tasks"),
        _goes_with("osia_shares", "subject_id", "subjects"),
        _goes_with("osia_shares", "encounter_id", "encounters"),
        _goes_with("osia_shares", "sample_id", "samples"),
        sa.PrimaryKeyConstraint("task_id", "number", name="pk_osia_shares"),
    )
    _index("osia_shares", "subject_id", "encounter_id", "sample_id")


def downgrade() -> None:
    for table in ("osia_shares", "osia_tasks", "osia_samples", "osia_encounters"):
        op.drop_table(table)
