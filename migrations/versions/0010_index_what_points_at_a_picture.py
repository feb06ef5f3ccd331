"""Index what points at a picture, or deleting a study reads every trial for each of its pictures"""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_index(op.f("ix_trials_other_id"), "trials", ["other_id"])
    op.create_index(op.f("ix_scanned_pictures_stimulus_id"), "scanned_pictures", ["stimulus_id"])
