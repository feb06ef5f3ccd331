"""Keep undone erasures, an invitation's author, and the set that a calibration came from"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

# Until now only the staff's log knew who had made a link.
_AUTHORS = r"""
WITH made AS (
    SELECT DISTINCT ON (1) lower(substring(what FROM '^Invited\s+(\S+)')) AS email, who
    FROM actions WHERE NOT refused AND what LIKE 'Invited %' ORDER BY 1, id DESC
), orphaned AS (
    DELETE FROM invitations i USING made
    WHERE i.email = made.email AND made.who <> 'The command line'
    AND made.who NOT IN (SELECT email FROM users WHERE role = 'admin')
)
UPDATE invitations i SET author_id = users.id FROM made JOIN users ON users.email = made.who
WHERE i.email = made.email AND users.role = 'admin'
"""


def upgrade() -> None:
    op.add_column(
        "erasures", sa.Column("undone", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column(
        "calibrations",
        sa.Column(
            "scan_id",
            sa.Integer(),
            sa.ForeignKey("scans.id", name="fk_calibrations_scan_id", ondelete="SET NULL"),
        ),
    )
    op.add_column(
        "invitations",
        sa.Column(
            "author_id",
            sa.Integer(),
            sa.ForeignKey("users.id", name="fk_invitations_author_id", ondelete="CASCADE"),
        ),
    )
    op.execute(_AUTHORS)
