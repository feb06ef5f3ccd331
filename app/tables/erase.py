from datetime import datetime
from typing import Literal, get_args
from uuid import UUID

from sqlalchemy import ForeignKey, Index, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables.base import Base, CreatedAt, Json, RandomId, SerialId, one_of
from app.tables.gallery import LIVE, Share
from app.tables.jobs import Job
from app.tables.media import MediaKey

Origin = Literal["upload", "sample", "instagram", "bluesky"]


class Upload(Base):
    """A visitor's photo. Once deleted, the row is a usage record with no picture and no visitor."""

    __tablename__ = "uploads"
    __table_args__ = (
        one_of("origin", get_args(Origin)),
        Index("ix_uploads_kept", "created_at", postgresql_where=text("deleted_at IS NULL")),
    )

    id: Mapped[RandomId]
    visitor: Mapped[str | None] = mapped_column(index=True)
    origin: Mapped[str]
    account_hash: Mapped[str | None]
    width: Mapped[int]
    height: Mapped[int]
    scaled_down: Mapped[bool]
    png_key: Mapped[MediaKey | None]
    preview_key: Mapped[MediaKey | None]
    outlines: Mapped[list[Json] | None]
    # What the conjurer made of the latest result, or of the photo if nothing is erased.
    spirit_key: Mapped[MediaKey | None]
    spirit_preview_key: Mapped[MediaKey | None]
    conjurer: Mapped[str | None]
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"), index=True)
    created_at: Mapped[CreatedAt]
    deleted_at: Mapped[datetime | None]

    job: Mapped[Job | None] = relationship(lazy="joined")
    erasures: Mapped[list["Erasure"]] = relationship(order_by="Erasure.id", back_populates="upload")
    share: Mapped[Share | None] = relationship(
        primaryjoin=lambda: (Share.upload_id == Upload.id) & Share.state.in_(LIVE), viewonly=True
    )

    @property
    def steps(self) -> list["Erasure"]:
        """The erasures that changed the photo and still stand, oldest first."""
        return [erasure for erasure in self.erasures if erasure.png_key and not erasure.undone]

    @property
    def undone_steps(self) -> list["Erasure"]:
        """The erasures that Redo can restore, the next one first."""
        return [erasure for erasure in self.erasures if erasure.png_key and erasure.undone]

    @property
    def version(self) -> str:
        """Names the picture as it stands."""
        return str(self.steps[-1].id if self.steps else 0)


class Erasure(Base):
    """One request to erase, made on the result of the step before. Its mask covers all steps."""

    __tablename__ = "erasures"

    id: Mapped[SerialId]
    upload_id: Mapped[UUID] = mapped_column(ForeignKey("uploads.id"), index=True)
    selection: Mapped[Json | None]
    object_class: Mapped[str | None]
    objects_removed: Mapped[int | None]
    mask_share: Mapped[float | None]
    segmenter: Mapped[str | None]
    inpainter: Mapped[str | None]
    outlines_left: Mapped[list[Json] | None]
    png_key: Mapped[MediaKey | None]
    jpeg_key: Mapped[MediaKey | None]
    preview_key: Mapped[MediaKey | None]
    mask_key: Mapped[MediaKey | None]
    undone: Mapped[bool] = mapped_column(server_default=false())
    created_at: Mapped[CreatedAt]

    upload: Mapped[Upload] = relationship(back_populates="erasures")
