from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables.base import Base, CreatedAt, Json, SerialId, one_of
from app.tables.jobs import Job
from app.tables.media import MediaKey

Purpose = Literal["pictures", "labelled", "study"]


class Scan(Base):
    """Pictures that the detectors score together: an upload, a labelled set, or a study's."""

    __tablename__ = "scans"
    __table_args__ = (one_of("purpose", get_args(Purpose)),)

    id: Mapped[SerialId]
    purpose: Mapped[str]
    title: Mapped[str]
    question: Mapped[str | None]
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id"))
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    report_key: Mapped[MediaKey | None]
    csv_key: Mapped[MediaKey | None]
    created_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]

    job: Mapped[Job | None] = relationship(lazy="joined")


class ScannedPicture(Base):
    """The file is let go once it is scored. A study's pictures stay in their pool."""

    __tablename__ = "scanned_pictures"
    __table_args__ = (
        Index("ix_scanned_pictures_waiting", "scan_id", "id", postgresql_where=text("NOT done")),
    )

    id: Mapped[SerialId]
    scan_id: Mapped[int] = mapped_column(ForeignKey("scans.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    file_key: Mapped[MediaKey | None]
    stimulus_id: Mapped[int | None] = mapped_column(ForeignKey("stimuli.id"), index=True)
    shape: Mapped[str | None]
    done: Mapped[bool] = mapped_column(default=False)
    error: Mapped[str | None]
    # Raw scores, from which a benchmark or a game is worked out.
    scores: Mapped[Json | None]
    # For an upload: what the admin was shown, by the calibration of that moment.
    reading: Mapped[Json | None]
    preview_key: Mapped[MediaKey | None]
    generated_map_key: Mapped[MediaKey | None]
    erased_map_key: Mapped[MediaKey | None]
    spectrum_key: Mapped[MediaKey | None]

    scan: Mapped[Scan] = relationship()


class Fingerprint(Base):
    """The mean residual spectrum of one source in a labelled set, as square float32."""

    __tablename__ = "fingerprints"

    scan_id: Mapped[int] = mapped_column(
        ForeignKey("scans.id", ondelete="CASCADE"), primary_key=True
    )
    name: Mapped[str] = mapped_column(primary_key=True)
    pictures: Mapped[int]
    power: Mapped[bytes]


class OwnCalibration(Base):
    """The latest for each question is in force. Deleting it brings back the one before."""

    __tablename__ = "calibrations"

    id: Mapped[SerialId]
    scan_id: Mapped[int | None] = mapped_column(ForeignKey("scans.id", ondelete="SET NULL"))
    question: Mapped[str]
    fitted: Mapped[Json]
    created_at: Mapped[CreatedAt]
