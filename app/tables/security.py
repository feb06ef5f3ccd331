from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.tables.base import Base


class SiteKey(Base):
    """In the database, so that every process shares it and a backup carries it."""

    __tablename__ = "site_keys"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[bytes]


class AttemptCount(Base):
    """How often someone has tried something, for a rate limit."""

    __tablename__ = "tallies"

    key: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
    resets_at: Mapped[datetime]


class SentForm(Base):
    """A form that has been sent, and its reply, which only the same request can decrypt."""

    __tablename__ = "sent_forms"

    key: Mapped[str] = mapped_column(primary_key=True)
    running: Mapped[bool]
    sealed_reply: Mapped[bytes | None]
    expires_at: Mapped[datetime] = mapped_column(index=True)
