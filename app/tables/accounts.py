from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables.base import Base, CreatedAt, SerialId, one_of

Role = Literal["researcher", "admin"]


class User(Base):
    __tablename__ = "users"
    __table_args__ = (one_of("role", get_args(Role)),)

    id: Mapped[SerialId]
    email: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    role: Mapped[str]
    created_at: Mapped[CreatedAt]

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


class Credential(Base):
    """A signed-in browser, or a named token for the research API."""

    __tablename__ = "credentials"
    __table_args__ = (one_of("kind", ("session", "api")),)

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    kind: Mapped[str]
    name: Mapped[str | None]
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(lazy="joined")


class Invitation(Base):
    """A one-time link that sets a password. With no email, it creates the first admin."""

    __tablename__ = "invitations"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    email: Mapped[str | None]
    # Of the account that it creates. One that exists keeps its role.
    role: Mapped[str]
    # None for the command line.
    author_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]

    author: Mapped[User | None] = relationship(lazy="joined")
