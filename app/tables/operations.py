from sqlalchemy.orm import Mapped

from app.tables.base import Base, CreatedAt, SerialId


class Action(Base):
    """Something that a researcher or an admin changed, or tried to. It outlives their account."""

    __tablename__ = "actions"

    id: Mapped[SerialId]
    at: Mapped[CreatedAt]
    who: Mapped[str]
    what: Mapped[str]
    refused: Mapped[bool]
