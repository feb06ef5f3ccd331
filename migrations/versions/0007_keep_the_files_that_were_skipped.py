"""Keep the files that were skipped"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    skipped = sa.Column("skipped", sa.ARRAY(sa.Text()), server_default="{}", nullable=False)
    op.add_column("lab_runs", skipped)
    op.drop_constraint(op.f("ck_build_items_outcome"), "build_items")
    op.create_check_constraint(
        op.f("ck_build_items_outcome"),
        "build_items",
        "outcome IN ('added', 'duplicate', 'left out', 'skipped', 'failed')",
    )
