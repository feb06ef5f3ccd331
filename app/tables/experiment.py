from datetime import datetime
from typing import Literal, get_args
from uuid import UUID, uuid4

from sqlalchemy import (
    CheckConstraint,
    ColumnElement,
    Computed,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from app.tables.base import Base, CreatedAt, SerialId, one_of
from app.tables.studies import Arm

Side = Literal["left", "right"]
TrialKind = Literal["erasure", "control", "attention"]

TOO_FAST_MS = 300
SAME_SIDE_RUN = 8


class Participant(Base):
    """The row is made at consent, so nothing is known of someone who declines."""

    __tablename__ = "participants"
    __table_args__ = (
        one_of("arm", get_args(Arm)),
        UniqueConstraint("study_id", "external_id"),
        Index(
            "uq_participants_browser",
            "study_id",
            "visitor",
            unique=True,
            postgresql_where=text("external_id IS NULL"),
        ),
        Index(None, "study_id", "id"),
        Index("ix_participants_previews", "consented_at", postgresql_where=text("is_preview")),
    )

    id: Mapped[SerialId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    token: Mapped[UUID] = mapped_column(default=uuid4, unique=True)
    visitor: Mapped[str]
    address_hash: Mapped[str | None] = mapped_column(index=True)
    arm: Mapped[str]
    external_id: Mapped[str | None]
    prolific_study: Mapped[str | None]
    prolific_session: Mapped[str | None]
    is_preview: Mapped[bool] = mapped_column(default=False)
    saw_results: Mapped[bool] = mapped_column(default=False)
    consented_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]


def enrolled_in(study_id: int) -> ColumnElement[bool]:
    """A study's real participants: previews count nowhere."""
    return (Participant.study_id == study_id) & ~Participant.is_preview


class Trial(Base):
    """A pair as it was dealt. `number` counts every pair; `position` skips attention checks."""

    __tablename__ = "trials"
    __table_args__ = (
        one_of("kind", get_args(TrialKind)),
        one_of("target_side", get_args(Side)),
        CheckConstraint("(position IS NULL) = (kind = 'attention')", name="position"),
        CheckConstraint("target_id <> other_id", name="two_pictures"),
        UniqueConstraint("participant_id", "position"),
    )

    participant_id: Mapped[int] = mapped_column(
        ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True
    )
    number: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int | None]
    token: Mapped[UUID] = mapped_column(unique=True)
    kind: Mapped[str]
    # The picture to choose: the erasure, the control, or the one with the attention mark.
    target_id: Mapped[int] = mapped_column(ForeignKey("stimuli.id"), index=True)
    other_id: Mapped[int] = mapped_column(ForeignKey("stimuli.id"))
    target_side: Mapped[str]
    shape: Mapped[str]
    target_repeated: Mapped[bool]
    other_repeated: Mapped[bool]


class Answer(Base):
    """The primary key allows one answer a trial. The key to the answer before allows no gap."""

    __tablename__ = "answers"
    __table_args__ = (
        one_of("choice", get_args(Side)),
        ForeignKeyConstraint(
            ["participant_id", "number"], ["trials.participant_id", "trials.number"]
        ),
        ForeignKeyConstraint(
            ["participant_id", "previous"], ["answers.participant_id", "answers.number"]
        ),
    )

    participant_id: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    previous: Mapped[int | None] = mapped_column(Computed("NULLIF(number - 1, 0)", persisted=True))
    choice: Mapped[str]
    correct: Mapped[bool]
    response_ms: Mapped[int]
    hidden_ms: Mapped[int]
    zoomed: Mapped[bool]
    viewport_width: Mapped[int | None]
    viewport_height: Mapped[int | None]
    device: Mapped[str]
    # How many answers in a row, this one included, chose this side.
    side_run: Mapped[int]
    after_results: Mapped[bool]
    answered_at: Mapped[CreatedAt]
