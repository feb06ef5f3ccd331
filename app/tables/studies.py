from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import ARRAY, Text
from sqlalchemy.orm import Mapped, mapped_column

from app.tables.base import Base, CreatedAt, JsonOf, SerialId, one_of
from app.tables.pool_check import PoolCheck

State = Literal["draft", "open", "closed"]
Arm = Literal["none", "reveal", "rich"]
ARM_TITLES = {"none": "No feedback", "reveal": "The paper's reveal", "rich": "Rich reveal"}
DEMO_SLUG = "demo"


class Study(Base):
    __tablename__ = "studies"
    __table_args__ = (one_of("state", get_args(State)),)

    id: Mapped[SerialId]
    slug: Mapped[str] = mapped_column(unique=True)
    title: Mapped[str]
    state: Mapped[str] = mapped_column(default="draft")
    on_home_page: Mapped[bool]
    completion_code: Mapped[str | None]
    return_url: Mapped[str | None]

    consent: Mapped[str]
    debrief: Mapped[str]
    trials: Mapped[int | None]
    with_replacement: Mapped[bool]
    control_share: Mapped[float]
    attention_every: Mapped[int | None]
    arms: Mapped[list[str]] = mapped_column(ARRAY(Text))
    picture_side: Mapped[int]

    # Rises with every change to the pools, which tells each web process to read them again.
    pool_version: Mapped[int] = mapped_column(default=0)
    pool_check: Mapped[PoolCheck | None] = mapped_column(JsonOf(PoolCheck))
    created_at: Mapped[CreatedAt]
    opened_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]

    @property
    def is_demo(self) -> bool:
        return self.slug == DEMO_SLUG
