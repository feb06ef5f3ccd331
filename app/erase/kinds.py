"""The visitors' jobs."""

from uuid import UUID

from sqlalchemy import Select, Text, cast, func, select

from app.jobs.kinds import Kind
from app.tables.erase import Upload


class _ForPhoto(Kind):
    lane = "visitors"

    def subject(self, job_id: int) -> Select[str]:
        short_id = func.left(cast(Upload.id, Text), 8)
        return select(func.concat("Photo ", short_id)).where(Upload.job_id == job_id)


class FindObjects(_ForPhoto):
    name, title = "outline", "Finding the objects in a visitor's photo"
    upload_id: UUID


class Erase(_ForPhoto):
    name, title = "erase", "Erasing from a visitor's photo"
    erasure_id: int


class Summon(_ForPhoto):
    name, title = "summon", "Summoning a spirit into a visitor's photo"
    upload_id: UUID
