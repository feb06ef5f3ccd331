from datetime import datetime
from typing import Literal, get_args
from uuid import UUID

from sqlalchemy import BigInteger, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables.base import Base, CreatedAt, Json, JsonOf, SerialId, one_of
from app.tables.build_notes import Facts, Original, Plan
from app.tables.jobs import Job
from app.tables.media import MediaKey

# A control comes from the same source as the erasures, but nothing was removed from it.
Kind = Literal["real", "erased", "generated", "control"]
KINDS: tuple[Kind, ...] = get_args(Kind)
FAKE_KINDS = ("erased", "generated")


class Stimulus(Base):
    """A picture in one of a study's pools. The row outlives the picture, for the trials' sake."""

    __tablename__ = "stimuli"
    __table_args__ = (one_of("kind", KINDS), Index(None, "study_id", "kind"))

    id: Mapped[SerialId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    kind: Mapped[str]
    name: Mapped[str]
    # A perceptual hash of the photo before any erasure, which keeps it out of the other pool.
    perceptual_hash: Mapped[int | None] = mapped_column("fingerprint", BigInteger)
    width: Mapped[int]
    height: Mapped[int]
    original_file: Mapped[Original | None] = mapped_column(JsonOf(Original))
    credit: Mapped[str | None]
    licence: Mapped[str | None]
    share_id: Mapped[UUID | None] = mapped_column(ForeignKey("shares.id"), index=True)
    owner: Mapped[str | None]
    may_show_original: Mapped[bool] = mapped_column(default=True)

    # Text by name. `source`, `scene` and `explanation` have a meaning of their own.
    tags: Mapped[Json] = mapped_column(server_default="{}")
    # For advice: by kind of fake, the detector's chance that the picture is one.
    detector_chances: Mapped[Json | None]

    object_class: Mapped[str | None]
    objects_removed: Mapped[int | None]
    mask_share: Mapped[float | None]
    delentropy: Mapped[float]
    rating: Mapped[int | None]
    segmenter: Mapped[str | None]
    inpainter: Mapped[str | None]

    # Counted for a shared picture when it leaves play, to rank the gallery.
    guesses: Mapped[int] = mapped_column(default=0)
    fooled: Mapped[int] = mapped_column(default=0)
    added_at: Mapped[CreatedAt]
    retired_at: Mapped[datetime | None]

    renditions: Mapped[list["Rendition"]] = relationship(cascade="all, delete-orphan")


class Rendition(Base):
    """A stimulus cropped to one shape and encoded, ready to serve."""

    __tablename__ = "renditions"

    stimulus_id: Mapped[int] = mapped_column(ForeignKey("stimuli.id"), primary_key=True)
    shape: Mapped[str] = mapped_column(primary_key=True)
    picture_key: Mapped[MediaKey]
    original_key: Mapped[MediaKey | None]
    outline: Mapped[Json | None]


class Build(Base):
    """One batch of pictures on its way into a study's pools."""

    __tablename__ = "builds"

    id: Mapped[SerialId]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    source: Mapped[str]
    object_class: Mapped[str | None]
    balance: Mapped[Json | None]
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    created_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]

    job: Mapped[Job | None] = relationship()


# A photo to split goes survey → split → erase or real. Ready-made pictures start at their own.
Step = Literal["survey", "split", "erase", "pair", "share", "real", "generated"]
Outcome = Literal["added", "duplicate", "left out", "skipped", "failed"]


class BuildItem(Base):
    """Each file is in the media store (`_key`), or at a path or address (`_at`)."""

    __tablename__ = "build_items"
    __table_args__ = (
        one_of("step", get_args(Step)),
        one_of("outcome", get_args(Outcome)),
        Index(
            "ix_build_items_waiting",
            "build_id",
            "step",
            "id",
            postgresql_where=text("outcome IS NULL"),
        ),
    )

    id: Mapped[SerialId]
    build_id: Mapped[int] = mapped_column(ForeignKey("builds.id"), index=True)
    name: Mapped[str]
    step: Mapped[str]
    photo_key: Mapped[MediaKey | None]
    photo_at: Mapped[str | None]
    erased_key: Mapped[MediaKey | None]
    erased_at: Mapped[str | None]
    share_id: Mapped[UUID | None] = mapped_column(ForeignKey("shares.id"))
    may_edit: Mapped[bool] = mapped_column(default=True)
    facts: Mapped[Facts] = mapped_column(JsonOf(Facts), default=Facts())
    perceptual_hash: Mapped[int | None] = mapped_column("fingerprint", BigInteger, index=True)
    outlines: Mapped[list[Json] | None]
    plan: Mapped[Plan | None] = mapped_column(JsonOf(Plan))
    outcome: Mapped[str | None]
    note: Mapped[str | None]
