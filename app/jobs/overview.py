"""The queue as an operator sees it."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.jobs import service
from app.jobs.kinds import KINDS
from app.tables.jobs import LANES, Job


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


def failed_today(db: Session) -> int:
    recent = Job.finished_at > func.now() - timedelta(days=1)
    return db.scalar(select(func.count()).where(service.FAILED, recent)) or 0


@dataclass(frozen=True)
class Failure:
    job: Job
    title: str
    subject: str | None


def latest_failures(db: Session) -> list[Failure]:
    latest = select(Job).where(service.FAILED).order_by(Job.finished_at.desc()).limit(20)
    return [
        Failure(job, KINDS[job.kind].title, service.subject_of(db, job))
        for job in db.scalars(latest).all()
    ]
