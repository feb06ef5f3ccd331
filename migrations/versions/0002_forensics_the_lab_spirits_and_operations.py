"""Forensics, the lab, spirits and operations"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "actions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("what", sa.Text(), nullable=False),
        sa.Column("refused", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_actions")),
    )
    op.create_table(
        "calibrations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column(
            "fitted", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False
        ),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_calibrations")),
    )
    op.create_table(
        "lab_features",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["key"], ["media.key"], name=op.f("fk_lab_features_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", "feature", name=op.f("pk_lab_features")),
    )
    op.create_table(
        "lab_runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("first_title", sa.Text(), nullable=False),
        sa.Column("second_title", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=True),
        sa.Column("job_id", sa.Integer(), nullable=True),
        sa.Column("plot_key", sa.Text(), nullable=True),
        sa.Column(
            "sections", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=False
        ),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_lab_runs_job_id")),
        sa.ForeignKeyConstraint(["plot_key"], ["media.key"], name=op.f("fk_lab_runs_plot_key")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lab_runs")),
    )
    op.create_index(op.f("ix_lab_runs_plot_key"), "lab_runs", ["plot_key"], unique=False)
    op.create_table(
        "scans",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=True),
        sa.Column("study_id", sa.Integer(), nullable=True),
        sa.Column("job_id", sa.Integer(), nullable=True),
        sa.Column("report_key", sa.Text(), nullable=True),
        sa.Column("csv_key", sa.Text(), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint(
            "purpose IN ('pictures', 'labelled', 'study')", name=op.f("ck_scans_purpose")
        ),
        sa.ForeignKeyConstraint(["csv_key"], ["media.key"], name=op.f("fk_scans_csv_key")),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_scans_job_id")),
        sa.ForeignKeyConstraint(["report_key"], ["media.key"], name=op.f("fk_scans_report_key")),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name=op.f("fk_scans_study_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_scans")),
    )
    op.create_index(op.f("ix_scans_csv_key"), "scans", ["csv_key"], unique=False)
    op.create_index(op.f("ix_scans_report_key"), "scans", ["report_key"], unique=False)
    op.create_table(
        "spirit_maps",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column(
            "classes", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True
        ),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_spirit_maps_job_id")),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name=op.f("fk_spirit_maps_study_id")),
        sa.PrimaryKeyConstraint("study_id", name=op.f("pk_spirit_maps")),
    )
    op.create_table(
        "fingerprints",
        sa.Column("scan_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("pictures", sa.Integer(), nullable=False),
        sa.Column("power", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["scan_id"], ["scans.id"], name=op.f("fk_fingerprints_scan_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("scan_id", "name", name=op.f("pk_fingerprints")),
    )
    op.create_table(
        "lab_pictures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("side", sa.Integer(), nullable=True),
        sa.Column("file_key", sa.Text(), nullable=False),
        sa.Column("stimulus_id", sa.Integer(), nullable=True),
        sa.Column("job_id", sa.Integer(), nullable=True),
        sa.Column(
            "point", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True
        ),
        sa.ForeignKeyConstraint(["file_key"], ["media.key"], name=op.f("fk_lab_pictures_file_key")),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_lab_pictures_job_id")),
        sa.ForeignKeyConstraint(
            ["run_id"], ["lab_runs.id"], name=op.f("fk_lab_pictures_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["stimulus_id"], ["stimuli.id"], name=op.f("fk_lab_pictures_stimulus_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lab_pictures")),
    )
    op.create_index(op.f("ix_lab_pictures_file_key"), "lab_pictures", ["file_key"], unique=False)
    op.create_index(op.f("ix_lab_pictures_run_id"), "lab_pictures", ["run_id"], unique=False)
    op.create_index(
        op.f("ix_lab_pictures_stimulus_id"), "lab_pictures", ["stimulus_id"], unique=False
    )
    op.create_table(
        "scanned_pictures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("scan_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("file_key", sa.Text(), nullable=True),
        sa.Column("stimulus_id", sa.Integer(), nullable=True),
        sa.Column("shape", sa.Text(), nullable=True),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column(
            "scores", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True
        ),
        sa.Column(
            "reading", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True
        ),
        sa.Column("preview_key", sa.Text(), nullable=True),
        sa.Column("generated_map_key", sa.Text(), nullable=True),
        sa.Column("erased_map_key", sa.Text(), nullable=True),
        sa.Column("spectrum_key", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["erased_map_key"], ["media.key"], name=op.f("fk_scanned_pictures_erased_map_key")
        ),
        sa.ForeignKeyConstraint(
            ["file_key"], ["media.key"], name=op.f("fk_scanned_pictures_file_key")
        ),
        sa.ForeignKeyConstraint(
            ["generated_map_key"], ["media.key"], name=op.f("fk_scanned_pictures_generated_map_key")
        ),
        sa.ForeignKeyConstraint(
            ["preview_key"], ["media.key"], name=op.f("fk_scanned_pictures_preview_key")
        ),
        sa.ForeignKeyConstraint(
            ["scan_id"], ["scans.id"], name=op.f("fk_scanned_pictures_scan_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["spectrum_key"], ["media.key"], name=op.f("fk_scanned_pictures_spectrum_key")
        ),
        sa.ForeignKeyConstraint(
            ["stimulus_id"], ["stimuli.id"], name=op.f("fk_scanned_pictures_stimulus_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_scanned_pictures")),
    )
    op.create_index(
        op.f("ix_scanned_pictures_erased_map_key"),
        "scanned_pictures",
        ["erased_map_key"],
        unique=False,
    )
    op.create_index(
        op.f("ix_scanned_pictures_file_key"), "scanned_pictures", ["file_key"], unique=False
    )
    op.create_index(
        op.f("ix_scanned_pictures_generated_map_key"),
        "scanned_pictures",
        ["generated_map_key"],
        unique=False,
    )
    op.create_index(
        op.f("ix_scanned_pictures_preview_key"), "scanned_pictures", ["preview_key"], unique=False
    )
    op.create_index(
        op.f("ix_scanned_pictures_scan_id"), "scanned_pictures", ["scan_id"], unique=False
    )
    op.create_index(
        op.f("ix_scanned_pictures_spectrum_key"), "scanned_pictures", ["spectrum_key"], unique=False
    )
    op.create_index(
        "ix_scanned_pictures_waiting",
        "scanned_pictures",
        ["scan_id", "id"],
        unique=False,
        postgresql_where=sa.text("NOT done"),
    )
    op.add_column(
        "jobs", sa.Column("attempts_forgiven", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column("jobs", sa.Column("worker", sa.Text(), nullable=True))
    op.create_index(
        "ix_jobs_failed",
        "jobs",
        ["finished_at"],
        unique=False,
        postgresql_where=sa.text("state = 'failed'"),
    )
    op.add_column("uploads", sa.Column("spirit_key", sa.Text(), nullable=True))
    op.add_column("uploads", sa.Column("spirit_preview_key", sa.Text(), nullable=True))
    op.add_column("uploads", sa.Column("conjurer", sa.Text(), nullable=True))
    op.create_index(op.f("ix_uploads_spirit_key"), "uploads", ["spirit_key"], unique=False)
    op.create_index(
        op.f("ix_uploads_spirit_preview_key"), "uploads", ["spirit_preview_key"], unique=False
    )
    op.create_foreign_key(
        op.f("fk_uploads_spirit_preview_key"), "uploads", "media", ["spirit_preview_key"], ["key"]
    )
    op.create_foreign_key(
        op.f("fk_uploads_spirit_key"), "uploads", "media", ["spirit_key"], ["key"]
    )
