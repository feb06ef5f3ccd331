from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables.base import Base, Json
from app.tables.jobs import Job


class SpiritMap(Base):
    """For each class in a study: where objects were erased, and where the conjurer paints."""

    __tablename__ = "spirit_maps"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))
    classes: Mapped[list[Json] | None]

    job: Mapped[Job] = relationship(lazy="joined")
