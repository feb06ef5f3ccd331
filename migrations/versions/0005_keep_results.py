"""Keep results"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "kept_results",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=True),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_kept_results_job_id")),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_kept_results_study_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_kept_results")),
        sa.UniqueConstraint("job_id", name=op.f("uq_kept_results_job_id")),
    )
    op.create_index(op.f("ix_kept_results_question"), "kept_results", ["question"], unique=False)
    op.create_index(op.f("ix_kept_results_study_id"), "kept_results", ["study_id"], unique=False)
    op.create_table(
        "kept_files",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["media.key"], name=op.f("fk_kept_files_key")),
        sa.ForeignKeyConstraint(
            ["result_id"], ["kept_results.id"], name=op.f("fk_kept_files_result_id")
        ),
        sa.PrimaryKeyConstraint("result_id", "name", name=op.f("pk_kept_files")),
    )
    op.create_index(op.f("ix_kept_files_key"), "kept_files", ["key"], unique=False)
