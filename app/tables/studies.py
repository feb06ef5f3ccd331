from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import Computed, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.tables.base import Base, CreatedAt, Json, JsonOf, SerialId, one_of
from app.tables.media import MediaKey
from app.tables.pool_check import PoolCheck

State = Literal["draft", "open", "closed"]
DEMO_SLUG = "demo"


class Study(Base):
    __tablename__ = "studies"
    __table_args__ = (one_of("state", get_args(State)),)
    # The columns that follow the protocol are read back as it changes.
    __mapper_args__ = {"eager_defaults": True}  # noqa: RUF012

    id: Mapped[SerialId]
    slug: Mapped[str] = mapped_column(unique=True)
    title: Mapped[str]
    state: Mapped[str] = mapped_column(default="draft")
    on_home_page: Mapped[bool]
    completion_code: Mapped[str | None]
    return_url: Mapped[str | None]
    wanted_completions: Mapped[int | None]
    dropout_minutes: Mapped[int] = mapped_column(server_default="30")
    # Only a study that a command made, without --draft, is ever opened by filling its pools.
    opens_when_filled: Mapped[bool] = mapped_column(server_default="false")
    follows_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id"))

    # Read it through `app.studies.service.protocol_of`.
    protocol: Mapped[Json] = mapped_column(deferred=True)
    protocol_hash: Mapped[str] = mapped_column(Computed("md5(protocol::text)", persisted=True))
    picture_side: Mapped[int] = mapped_column(
        Computed("(protocol ->> 'picture_side')::integer", persisted=True)
    )

    # Rises with every change to the pools, which tells each web process to read them again.
    pool_version: Mapped[int] = mapped_column(default=0)
    pool_check: Mapped[PoolCheck | None] = mapped_column(JsonOf(PoolCheck))
    created_at: Mapped[CreatedAt]
    opened_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]

    @property
    def is_demo(self) -> bool:
        return self.slug == DEMO_SLUG


class PagePicture(Base):
    """A picture that a protocol's texts show by its name."""

    __tablename__ = "page_pictures"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[MediaKey]
