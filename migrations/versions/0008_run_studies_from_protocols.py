"""Run studies from protocols"""

import hashlib
import re

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0008"
down_revision = "0007"

JSON = postgresql.JSONB(none_as_null=True)
DESIGN = "consent debrief trials with_replacement control_share attention_every arms picture_side"
FEEDBACK = {"none": "none", "reveal": "plain", "rich": "rich"}
CHECKS = {
    ("stimuli", "kind"): "'real', 'erased', 'generated', 'control'",
    ("trials", "kind"): "'erasure', 'generated', 'real', 'control', 'attention'",
    ("trials", "target_side"): "'left', 'right', 'real', 'fake'",
    ("answers", "choice"): "'left', 'right', 'real', 'fake'",
}
OLD_STOCK_CONSENT = "3be8ee7bcf10bd84"


def upgrade() -> None:
    _add_tables_and_columns()
    _turn_designs_into_protocols()
    op.execute(r"UPDATE studies SET title = regexp_replace(title, '[\x01-\x1f]', ' ', 'g')")
    op.execute(
        "UPDATE participants SET holds_place = NOT is_preview, active_at = consented_at, "
        "outcome = CASE WHEN finished_at IS NOT NULL THEN 'completed' END"
    )
    op.drop_constraint(op.f("ck_participants_arm"), "participants")
    outcomes = "outcome IN ('completed', 'screened out', 'withdrew')"
    op.create_check_constraint(op.f("ck_participants_outcome"), "participants", outcomes)
    finished = "(outcome IS NULL) = (finished_at IS NULL)"
    op.create_check_constraint(op.f("ck_participants_finished"), "participants", finished)
    for (table, column), values in CHECKS.items():
        op.drop_constraint(op.f(f"ck_{table}_{column}"), table)
        op.create_check_constraint(op.f(f"ck_{table}_{column}"), table, f"{column} IN ({values})")


def _turn_designs_into_protocols() -> None:
    op.add_column("studies", sa.Column("protocol", JSON))
    designs = sa.text("""
        SELECT s.*,
            EXISTS (SELECT FROM participants WHERE study_id = s.id AND NOT is_preview) AS used,
            (SELECT count(*) FROM stimuli
             WHERE study_id = s.id AND kind = 'erased' AND retired_at IS NULL) AS erasures
        FROM studies s""")
    studies = sa.table("studies", sa.column("id"), sa.column("protocol", JSON))
    for study in op.get_bind().execute(designs).all():
        op.get_bind().execute(
            studies.update().filter_by(id=study.id).values(protocol=_protocol_of(study))
        )
    op.alter_column("studies", "protocol", nullable=False)
    for column in DESIGN.split():
        op.drop_column("studies", column)
    for name, kind, formula in (
        ("protocol_hash", sa.Text(), "md5(protocol::text)"),
        ("picture_side", sa.Integer(), "(protocol ->> 'picture_side')::integer"),
    ):
        op.add_column("studies", sa.Column(name, kind, sa.Computed(formula, True), nullable=False))


def _protocol_of(study: sa.Row) -> dict[str, object]:
    """Each arm is one block of pairs, which deals as the design did."""
    names = {arm: f"pairs ({arm})" if study.arms[1:] else "pairs" for arm in study.arms}
    pairs = {
        "type": "trials",
        "task": "pair",
        "count": study.trials,
        "minimum": 10 if study.with_replacement else min(10, study.erasures or 10),
        "repeats": "any" if study.with_replacement else "unaltered",
        "control_share": study.control_share,
        "attention_every": study.attention_every,
    }
    protocol = {
        "consent": _as_markdown(study.consent),
        "debrief": _as_markdown(study.debrief),
        "picture_side": study.picture_side,
        "arms": [{"name": arm, "blocks": [name]} for arm, name in names.items()],
        "blocks": [
            pairs | {"name": name, "feedback": FEEDBACK[arm]} for arm, name in names.items()
        ],
    }
    if study.used:
        protocol["exclude"] = []  # as its results have counted everyone so far
    if (
        not study.used
        and hashlib.sha256(study.consent.encode()).hexdigest()[:16] == OLD_STOCK_CONSENT
    ):
        del protocol["consent"]  # it did not say all that is kept, and nobody has agreed to it
    return protocol


def _as_markdown(text: str) -> str:
    """The same words on the page: what Markdown would take for markup is escaped."""
    text = re.sub(r"[\\`*_\[<~|]|&(?=#?\w+;)", r"\\\g<0>", text)
    return re.sub(r"^[ \t]*(\d*)([#>+=-]|(?<=\d)[.)])?", _escaped_start, text, flags=re.M)


def _escaped_start(start: re.Match[str]) -> str:
    return start[1] + (f"\\{start[2]}" if start[2] else "")


def _add_tables_and_columns() -> None:
    op.create_table(
        "page_pictures",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["key"], ["media.key"], name=op.f("fk_page_pictures_key")),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_page_pictures_study_id")
        ),
        sa.PrimaryKeyConstraint("study_id", "name", name=op.f("pk_page_pictures")),
    )
    op.create_index(op.f("ix_page_pictures_key"), "page_pictures", ["key"])
    op.create_table(
        "page_visits",
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.Column("move", sa.Integer(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("answers", JSON, nullable=True),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["participant_id"],
            ["participants.id"],
            name=op.f("fk_page_visits_participant_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("participant_id", "move", name=op.f("pk_page_visits")),
    )
    op.add_column("answers", sa.Column("details", JSON, nullable=True))
    op.add_column("participants", sa.Column("link_parameters", JSON, nullable=True))
    op.add_column(
        "participants",
        sa.Column("other_visitors", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
    )
    op.add_column("participants", sa.Column("earlier_id", sa.Integer(), nullable=True))
    op.add_column(
        "participants",
        sa.Column("seen_before", sa.ARRAY(sa.Integer()), server_default="{}", nullable=False),
    )
    op.add_column(
        "participants",
        sa.Column("failed_question", sa.Boolean(), server_default="false", nullable=False),
    )
    op.add_column(
        "participants",
        sa.Column("holds_place", sa.Boolean(), server_default="false", nullable=False),
    )
    op.add_column(
        "participants", sa.Column("step", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column(
        "participants", sa.Column("moves", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column(
        "participants", sa.Column("page_shown_at", sa.DateTime(timezone=True), nullable=True)
    )
    op.add_column(
        "participants",
        sa.Column(
            "active_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
    )
    op.add_column("participants", sa.Column("outcome", sa.Text(), nullable=True))
    op.create_index(op.f("ix_participants_earlier_id"), "participants", ["earlier_id"])
    op.create_index(
        "ix_participants_places",
        "participants",
        ["study_id", "arm"],
        postgresql_where=sa.text("holds_place"),
    )
    op.create_index(
        "ix_participants_under_way",
        "participants",
        ["active_at"],
        postgresql_where=sa.text("holds_place AND outcome IS NULL"),
    )
    op.create_foreign_key(
        op.f("fk_participants_earlier_id"),
        "participants",
        "participants",
        ["earlier_id"],
        ["id"],
        ondelete="SET NULL",
    )
    op.add_column("stimuli", sa.Column("tags", JSON, server_default="{}", nullable=False))
    op.add_column("stimuli", sa.Column("detector_chances", JSON, nullable=True))
    op.add_column("studies", sa.Column("wanted_completions", sa.Integer(), nullable=True))
    op.add_column(
        "studies", sa.Column("dropout_minutes", sa.Integer(), server_default="30", nullable=False)
    )
    op.add_column(
        "studies",
        sa.Column("opens_when_filled", sa.Boolean(), server_default="false", nullable=False),
    )
    op.add_column("studies", sa.Column("follows_id", sa.Integer(), nullable=True))
    op.create_foreign_key(
        op.f("fk_studies_follows_id"), "studies", "studies", ["follows_id"], ["id"]
    )
    op.add_column("trials", sa.Column("step", sa.Integer(), server_default="0", nullable=False))
    op.add_column(
        "trials", sa.Column("positions_before", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column("trials", sa.Column("state", JSON, nullable=True))
