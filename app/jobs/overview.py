"""The queue as an operator sees it."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import Session

from app.ground.errors import Conflict
from app.jobs import service
from app.tables.base import references_to
from app.tables.jobs import LANES, Job

# No row points at these. Any other job is wanted only while one does.
STANDALONE = ("check_pools", "demo")


@dataclass(frozen=True)
class LaneLoad:
    name: str
    queued: int
    running: int
    longest_wait_seconds: float


def lanes(db: Session) -> list[LaneLoad]:
    queued = Job.state == "queued"
    counts = select(
        func.count().filter(queued),
        func.count().filter(~queued),
        func.extract("epoch", func.now() - func.min(Job.created_at).filter(queued)),
    ).where(Job.finished_at.is_(None))
    rows = {lane: db.execute(counts.where(Job.lane == lane)).one() for lane in LANES}
    return [LaneLoad(lane, row[0], row[1], float(row[2] or 0)) for lane, row in rows.items()]


def _failed() -> ColumnElement[bool]:
    return (Job.state == "failed") & (Job.error != service.CANCELLED)


def _still_wanted() -> ColumnElement[bool]:
    pointing = (
        select(column).where(column == Job.id).exists() for column in references_to("jobs.id")
    )
    return or_(Job.kind.in_(STANDALONE), *pointing)


def failed_today(db: Session) -> int:
    recent = Job.finished_at > func.now() - timedelta(days=1)
    return db.scalar(select(func.count()).where(_failed(), recent)) or 0


def latest_failures(db: Session) -> list[tuple[Job, bool]]:
    """Each with whether trying again makes sense."""
    rows = select(Job, _still_wanted()).where(_failed()).order_by(Job.finished_at.desc()).limit(20)
    return [(job, wanted) for job, wanted in db.execute(rows)]


def retry(db: Session, job_id: int) -> None:
    job = db.scalar(
        select(Job).filter_by(id=job_id).where(_failed(), _still_wanted()).with_for_update()
    )
    if job is None:
        raise Conflict("This job has been tried again already, or what it was for has gone.")
    service.requeue(db, job)
