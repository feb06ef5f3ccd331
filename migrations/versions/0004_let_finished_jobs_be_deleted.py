"""Let finished jobs be deleted"""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.drop_index(
        op.f("ix_jobs_failed"), table_name="jobs", postgresql_where="(state = 'failed'::text)"
    )
    op.create_index(op.f("ix_jobs_finished_at"), "jobs", ["finished_at"], unique=False)
    op.create_index(op.f("ix_lab_pictures_job_id"), "lab_pictures", ["job_id"], unique=False)
    op.create_index(op.f("ix_uploads_job_id"), "uploads", ["job_id"], unique=False)
    op.execute("UPDATE uploads SET job_id = NULL WHERE deleted_at IS NOT NULL")
    op.execute("UPDATE jobs SET lane = 'background' WHERE kind = 'demo'")
