"""Keep the facts of original files, and let builds add generated pictures"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("stimuli", sa.Column("original_file", postgresql.JSONB(none_as_null=True)))
    op.drop_constraint(op.f("ck_build_items_step"), "build_items")
    op.create_check_constraint(
        op.f("ck_build_items_step"),
        "build_items",
        "step IN ('survey', 'split', 'erase', 'pair', 'share', 'real', 'generated')",
    )
