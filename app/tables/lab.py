from sqlalchemy import ARRAY, ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables.base import Base, CreatedAt, Json, SerialId
from app.tables.jobs import Job
from app.tables.media import MediaKey


class LabRun(Base):
    __tablename__ = "lab_runs"

    id: Mapped[SerialId]
    title: Mapped[str]
    first_title: Mapped[str]
    second_title: Mapped[str]
    encoder: Mapped[str | None]
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    plot_key: Mapped[MediaKey | None]
    # Each has a name, its HTML, and its table as CSV.
    sections: Mapped[list[Json]] = mapped_column(default=list, deferred=True)
    # Uploaded files that never became pictures of the run, each with the reason.
    skipped: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    withdrawn: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]

    job: Mapped[Job | None] = relationship()


class LabPicture(Base):
    """One of a set, or (with no side) one to place on the plot."""

    __tablename__ = "lab_pictures"

    id: Mapped[SerialId]
    run_id: Mapped[int] = mapped_column(ForeignKey("lab_runs.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    side: Mapped[int | None]
    file_key: Mapped[MediaKey]
    stimulus_id: Mapped[int | None] = mapped_column(ForeignKey("stimuli.id"), index=True)
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"), index=True)
    point: Mapped[Json | None]

    job: Mapped[Job | None] = relationship()


class LabFeature(Base):
    """Cached for as long as its picture's file exists. It does not keep the file alive."""

    __tablename__ = "lab_features"

    key: Mapped[str] = mapped_column(ForeignKey("media.key", ondelete="CASCADE"), primary_key=True)
    feature: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[bytes]
