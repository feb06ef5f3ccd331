from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables.base import Base, CreatedAt, Json, SerialId, one_of
from app.tables.media import MediaKey

State = Literal["queued", "running", "done", "failed"]
# Workers serve the first two. Web processes serve the last themselves.
Lane = Literal["visitors", "background", "site"]
LANES: tuple[Lane, ...] = get_args(Lane)


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        one_of("state", get_args(State)),
        Index("ix_jobs_unfinished", "lane", "id", postgresql_where=text("finished_at IS NULL")),
        Index(None, "finished_at"),
    )

    id: Mapped[SerialId]
    kind: Mapped[str]
    arguments: Mapped[Json]
    lane: Mapped[str]
    state: Mapped[str] = mapped_column(default="queued")
    stage: Mapped[str | None]
    progress: Mapped[float] = mapped_column(default=0)
    error: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    # Attempts before someone last asked for another try do not count towards giving up.
    attempts_forgiven: Mapped[int] = mapped_column(server_default="0")
    worker: Mapped[str | None]
    created_at: Mapped[CreatedAt]
    alive_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class WorkerReport(Base):
    """What a worker last said of itself."""

    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    device: Mapped[str]
    segmenter: Mapped[str]
    inpainter: Mapped[str]
    alive_at: Mapped[datetime]


class KeptResult(Base):
    """What one job has worked out, or is working out, for any web process to serve."""

    __tablename__ = "kept_results"

    id: Mapped[SerialId]
    # A hash of the job's kind, its arguments, and the code that ran it.
    question: Mapped[str] = mapped_column(index=True)
    # How the data stood when this was asked for. The job reads them after that.
    stamp: Mapped[str]
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id"), index=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), unique=True)
    created_at: Mapped[CreatedAt]

    job: Mapped[Job] = relationship(lazy="joined")


class KeptFile(Base):
    __tablename__ = "kept_files"

    result_id: Mapped[int] = mapped_column(ForeignKey("kept_results.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[MediaKey]
