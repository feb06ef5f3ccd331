from datetime import datetime
from typing import Annotated

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.tables.base import Base


class Media(Base):
    """One stored file. Its foreign keys say who holds it, and stop it being deleted
    until none do."""

    __tablename__ = "media"

    key: Mapped[str] = mapped_column(primary_key=True)
    check_at: Mapped[datetime | None] = mapped_column(index=True)


MediaKey = Annotated[str, mapped_column(ForeignKey("media.key"), index=True)]
