from datetime import datetime
from typing import Literal, get_args
from uuid import UUID

from sqlalchemy import CheckConstraint, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.tables.base import Base, CreatedAt, RandomId, one_of
from app.tables.media import MediaKey

State = Literal["pending", "approved", "rejected", "withdrawn"]
LIVE = ("pending", "approved")


class Share(Base):
    """An erasure that its visitor offered. It holds its own pictures, and so outlives
    the upload."""

    __tablename__ = "shares"
    __table_args__ = (
        one_of("state", get_args(State)),
        CheckConstraint("rating BETWEEN 1 AND 5", name="rating"),
        Index("ix_shares_pending", "created_at", postgresql_where=text("state = 'pending'")),
    )

    id: Mapped[RandomId]
    upload_id: Mapped[UUID] = mapped_column(ForeignKey("uploads.id"), index=True)
    visitor: Mapped[str | None] = mapped_column(index=True)
    state: Mapped[str] = mapped_column(default="pending")
    may_show_original: Mapped[bool]
    may_train: Mapped[bool]
    rating: Mapped[int | None]
    object_class: Mapped[str | None]
    objects_removed: Mapped[int]
    segmenter: Mapped[str | None]
    inpainter: Mapped[str | None]
    original_key: Mapped[MediaKey | None]
    erased_key: Mapped[MediaKey | None]
    mask_key: Mapped[MediaKey | None]
    before_key: Mapped[MediaKey | None]
    after_key: Mapped[MediaKey | None]
    created_at: Mapped[CreatedAt]
    reviewed_at: Mapped[datetime | None]
