"""The sealed store."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("rights", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("revoked_at", Int64, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
    )
    op.create_table(
        "audit",
        sa.Column("seq", Int64, autoincrement=False, nullable=False),
        sa.Column("at", Int64, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("gallery_id", Int64, nullable=True),
        sa.Column("subject_id", Int64, nullable=True),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("mac", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("seq", name="pk_audit"),
    )
    op.create_index("ix_audit_subject_id", "audit", ["subject_id"], unique=False)
    op.create_table(
        "changes",
        sa.Column("gallery_id", Int64, autoincrement=False, nullable=False),
        sa.Column("revision", Int64, autoincrement=False, nullable=False),
        sa.Column("template_id", Int64, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("gallery_id", "revision", "template_id", name="pk_changes"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ciphertexts",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_ciphertexts"),
    )
    op.create_table(
        "galleries",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("document", sa.LargeBinary(), nullable=True),
        sa.Column("revision", Int64, nullable=False),
        sa.Column("subjects", Int64, nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_galleries"),
        sa.UniqueConstraint("name", name="uq_galleries_name"),
    )
    op.create_table(
        "master_keys",
        sa.Column("version", Int64, autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("exported_at", Int64, nullable=True),
        sa.PrimaryKeyConstraint("version", name="pk_master_keys"),
        sa.UniqueConstraint("fingerprint", name="uq_master_keys_fingerprint"),
    )
    op.create_table(
        "sources",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
    )
    op.create_table(
        "state",
        sa.Column("installation", sa.Text(), nullable=False),
        sa.Column("next_id", Int64, nullable=False),
        sa.Column("master_version", Int64, nullable=False),
        sa.Column("audit_seq", Int64, nullable=False),
        sa.Column("audit_mac", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("installation", name="pk_state"),
    )
    op.create_table(
        "service_keys",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("master_version", Int64, nullable=False),
        sa.Column("wrapped", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["master_version"], ["master_keys.version"], name="fk_service_keys_master_version"
        ),
        sa.PrimaryKeyConstraint("name", name="pk_service_keys"),
    )
    op.create_table(
        "subjects",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("gallery_id", Int64, nullable=False),
        sa.Column("lookup", sa.LargeBinary(), nullable=False),
        sa.Column("master_version", Int64, nullable=False),
        sa.Column("profile_id", Int64, nullable=False),
        sa.Column("suspended", sa.Boolean(), nullable=False),
        sa.Column("legal_hold", sa.Boolean(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.Column("last_used_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(["gallery_id"], ["galleries.id"], name="fk_subjects_gallery_id"),
        sa.ForeignKeyConstraint(
            ["master_version"], ["master_keys.version"], name="fk_subjects_master_version"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_subjects"),
        sa.UniqueConstraint("lookup", name="uq_subjects_lookup"),
    )
    op.create_index("ix_subjects_gallery_id_id", "subjects", ["gallery_id", "id"], unique=False)
    op.create_index(
        "ix_subjects_gallery_id_last_used_at", "subjects", ["gallery_id", "last_used_at"], unique=False
    )
    op.create_index("ix_subjects_master_version", "subjects", ["master_version"], unique=False)
    op.create_table(
        "encounters",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("subject_id", Int64, nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(["subject_id"], ["subjects.id"], name="fk_encounters_subject_id"),
        sa.PrimaryKeyConstraint("id", name="pk_encounters"),
    )
    op.create_index("ix_encounters_subject_id", "encounters", ["subject_id"], unique=False)
    op.create_table(
        "replies",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("subject_id", Int64, nullable=True),
        sa.Column("sealed", sa.LargeBinary(), nullable=True),
        sa.Column("created_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(["subject_id"], ["subjects.id"], name="fk_replies_subject_id"),
        sa.PrimaryKeyConstraint("digest", name="pk_replies"),
    )
    op.create_index("ix_replies_created_at", "replies", ["created_at"], unique=False)
    op.create_index("ix_replies_subject_id", "replies", ["subject_id"], unique=False)
    op.create_table(
        "samples",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("subject_id", Int64, nullable=False),
        sa.Column("encounter_id", Int64, nullable=False),
        sa.Column("modality", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("created_at", Int64, nullable=False),
        sa.ForeignKeyConstraint(["encounter_id"], ["encounters.id"], name="fk_samples_encounter_id"),
        sa.ForeignKeyConstraint(["subject_id"], ["subjects.id"], name="fk_samples_subject_id"),
        sa.PrimaryKeyConstraint("id", name="pk_samples"),
    )
    op.create_index("ix_samples_encounter_id", "samples", ["encounter_id"], unique=False)
    op.create_index("ix_samples_subject_id", "samples", ["subject_id"], unique=False)
    op.create_table(
        "templates",
        sa.Column("id", Int64, autoincrement=False, nullable=False),
        sa.Column("gallery_id", Int64, nullable=False),
        sa.Column("sample_id", Int64, nullable=False),
        sa.Column("engine", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["gallery_id"], ["galleries.id"], name="fk_templates_gallery_id"),
        sa.ForeignKeyConstraint(["sample_id"], ["samples.id"], name="fk_templates_sample_id"),
        sa.PrimaryKeyConstraint("id", name="pk_templates"),
        sa.UniqueConstraint("sample_id", "engine", name="uq_templates_sample_id_engine"),
    )
    op.create_index(
        "ix_templates_gallery_id_engine_id", "templates", ["gallery_id", "engine", "id"], unique=False
    )


def downgrade() -> None:
    for table in (
        "templates",
        "samples",
        "replies",
        "encounters",
        "subjects",
        "service_keys",
        "state",
        "sources",
        "master_keys",
        "galleries",
        "ciphertexts",
        "changes",
        "audit",
        "api_keys",
    ):
        op.drop_table(table)
