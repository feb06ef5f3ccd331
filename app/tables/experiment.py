from datetime import datetime
from typing import Literal, get_args
from uuid import UUID, uuid4

from sqlalchemy import (
    ARRAY,
    CheckConstraint,
    ColumnElement,
    Computed,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    Text,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from app.tables.base import Base, CreatedAt, Json, SerialId, one_of

Side = Literal["left", "right"]
SIDES: tuple[Side, ...] = get_args(Side)
Choice = Literal["left", "right", "real", "fake"]
# Named for the picture to choose or to judge. Only a single picture can be `real`.
TrialKind = Literal["erasure", "generated", "real", "control", "attention"]
UNSCORED = ("control", "attention")
Outcome = Literal["completed", "screened out", "withdrew"]


class Participant(Base):
    """The row is made at consent, so nothing is known of someone who declines."""

    __tablename__ = "participants"
    __table_args__ = (
        one_of("outcome", get_args(Outcome)),
        CheckConstraint("(outcome IS NULL) = (finished_at IS NULL)", name="finished"),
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
        Index("ix_participants_places", "study_id", "arm", postgresql_where=text("holds_place")),
        Index(
            "ix_participants_under_way",
            "active_at",
            postgresql_where=text("holds_place AND outcome IS NULL"),
        ),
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
    link_parameters: Mapped[Json | None] = mapped_column(deferred=True)
    # The other browsers in which they have answered, and from which they may withdraw.
    other_visitors: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    # Who they were in the study that this one follows.
    earlier_id: Mapped[int | None] = mapped_column(
        ForeignKey("participants.id", ondelete="SET NULL"), index=True
    )
    # Pictures that they have seen outside this study's trials.
    seen_before: Mapped[list[int]] = mapped_column(ARRAY(Integer), server_default="{}")
    is_preview: Mapped[bool] = mapped_column(default=False)
    saw_results: Mapped[bool] = mapped_column(default=False)
    failed_question: Mapped[bool] = mapped_column(server_default="false")
    # Arms are balanced over those who have completed or are still at it.
    holds_place: Mapped[bool] = mapped_column(server_default="false")

    # Their place in their arm's blocks, and how often that has changed: a page can be repeated.
    step: Mapped[int] = mapped_column(server_default="0")
    moves: Mapped[int] = mapped_column(server_default="0")
    page_shown_at: Mapped[datetime | None]
    consented_at: Mapped[CreatedAt]
    # Answers to trials leave it alone, to stay cheap. They have times of their own.
    active_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]
    outcome: Mapped[str | None]


def enrolled_in(study_id: int) -> ColumnElement[bool]:
    """A study's real participants: previews count nowhere."""
    return (Participant.study_id == study_id) & ~Participant.is_preview


class Trial(Base):
    """As it was dealt. `number` counts every trial; `position` skips attention checks.

    A single picture is dealt with one of the other kind that is never shown, so that its shape and
    its file's length come from a fake and a real picture alike.
    """

    __tablename__ = "trials"
    __table_args__ = (
        one_of("kind", get_args(TrialKind)),
        one_of("target_side", get_args(Choice)),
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
    # The picture to choose: the fake, the control or the marked one. Or the single picture.
    target_id: Mapped[int] = mapped_column(ForeignKey("stimuli.id"), index=True)
    other_id: Mapped[int] = mapped_column(ForeignKey("stimuli.id"), index=True)
    # The right answer: a side for a pair, and real or fake for a single picture.
    target_side: Mapped[str]
    shape: Mapped[str]
    target_repeated: Mapped[bool]
    other_repeated: Mapped[bool]
    step: Mapped[int] = mapped_column(server_default="0")
    # How many positions the earlier blocks took.
    positions_before: Mapped[int] = mapped_column(server_default="0")
    # What the block's options keep before the answer, all of which the participant may know.
    state: Mapped[Json | None]

    @property
    def shown(self) -> tuple[int, ...]:
        return pictures_shown(self.target_side, self.target_id, self.other_id)


def pictures_shown(right_answer: str, target_id: int, other_id: int) -> tuple[int, ...]:
    return (target_id, other_id) if right_answer in SIDES else (target_id,)


class Answer(Base):
    """The primary key allows one answer a trial. The key to the answer before allows no gap."""

    __tablename__ = "answers"
    __table_args__ = (
        one_of("choice", get_args(Choice)),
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
    # How many answers in a row, this one included, chose this side of a pair.
    side_run: Mapped[int]
    after_results: Mapped[bool]
    answered_at: Mapped[CreatedAt]
    # What the block's options record, by the names of the export's columns.
    details: Mapped[Json | None]


class PageVisit(Base):
    """One reading of a page, or one try at a block of questions."""

    __tablename__ = "page_visits"

    participant_id: Mapped[int] = mapped_column(
        ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True
    )
    move: Mapped[int] = mapped_column(primary_key=True)
    step: Mapped[int]
    seconds: Mapped[float]
    answers: Mapped[Json | None]
    passed: Mapped[bool]
