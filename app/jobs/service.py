"""Submitting jobs, following them, and making sure that none is lost."""

import logging
from datetime import timedelta
from functools import cache, partial

from pydantic import BaseModel
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.ground.database import after_commit
from app.ground.errors import Unavailable
from app.ground.settings import settings
from app.tables.jobs import LANES, Job, Lane, WorkerReport

log = logging.getLogger(__name__)

RUN_NEXT = "workers.jobs.runner.run_next"
HEARTBEAT = timedelta(seconds=3)
PRESUMED_DEAD = timedelta(seconds=18)
MAX_ATTEMPTS = 3
CANCELLED = "Cancelled."


class Progress(BaseModel):
    state: str
    fraction: float
    message: str
    place_in_queue: int | None = None


def submit(db: Session, kind: str, lane: Lane, **arguments: str | int) -> Job:
    job = Job(kind=kind, lane=lane, arguments=arguments)
    db.add(job)
    db.flush()
    after_commit(db, partial(_deliver, lane, 1))
    return job


def requeue(db: Session, job: Job) -> None:
    job.state, job.progress, job.attempts_forgiven = "queued", 0, job.attempts
    job.error = job.stage = job.finished_at = None
    after_commit(db, partial(_deliver, job.lane, 1))


def refuse_if_busy(db: Session) -> None:
    if _waiting(db, "visitors") >= settings().queue_limit:
        raise Unavailable("The eraser is very busy right now. Please try again in a minute or two.")


def progress_of(db: Session, job: Job) -> Progress:
    if job.state != "queued":
        message = job.error or job.stage or "Working"
        return Progress(state=job.state, fraction=job.progress, message=message)
    ahead = _waiting(db, job.lane, before=job.id)
    if not live_workers(db):
        message = "Waiting for a worker to start"
    else:
        message = (
            f"In the queue, behind {ahead} other{'s' * (ahead > 1)}" if ahead else "You are next"
        )
    return Progress(state="queued", fraction=0, message=message, place_in_queue=ahead + 1)


def live_workers(db: Session) -> list[WorkerReport]:
    alive = WorkerReport.alive_at > func.now() - PRESUMED_DEAD
    return list(db.scalars(select(WorkerReport).where(alive).order_by(WorkerReport.name)))


def cancel(db: Session, job_id: int | None) -> None:
    unfinished = update(Job).where(Job.id == job_id, Job.finished_at.is_(None))
    db.execute(unfinished.values(state="failed", error=CANCELLED, finished_at=func.now()))


def recover(db: Session) -> None:
    """Requeue the jobs of dead workers, and replace deliveries that Redis has lost."""
    orphaned = update(Job).where(
        Job.finished_at.is_(None), Job.state == "running", Job.alive_at < func.now() - PRESUMED_DEAD
    )
    reason = f"This stopped its worker {MAX_ATTEMPTS} times, so we gave up on it."
    db.execute(
        orphaned.where(Job.attempts - Job.attempts_forgiven >= MAX_ATTEMPTS).values(
            state="failed", error=reason, finished_at=func.now()
        )
    )
    db.execute(orphaned.values(state="queued", stage=None, progress=0))
    db.execute(delete(WorkerReport).where(WorkerReport.alive_at < func.now() - timedelta(days=1)))
    for lane in LANES:
        after_commit(db, partial(_top_up, lane, _waiting(db, lane)))


def _waiting(db: Session, lane: str, before: int | None = None) -> int:
    queued = select(func.count()).where(
        Job.lane == lane, Job.finished_at.is_(None), Job.state == "queued"
    )
    return db.scalar(queued if before is None else queued.where(Job.id < before)) or 0


def redis(timeout: float | None = 1) -> Redis:
    url = settings().redis_url
    assert url is not None, "start the embedded services, or set DEEPANGEL_REDIS_URL"
    return Redis.from_url(
        url, socket_timeout=timeout, socket_connect_timeout=1, retry=Retry(NoBackoff(), 1)
    )


@cache
def _queue(lane: str) -> Queue:
    return Queue(lane, connection=redis(), serializer=JSONSerializer)


def _deliver(lane: str, count: int) -> None:
    """A delivery says only "run this lane's next job", so a lost or doubled one does no harm."""
    try:
        for _ in range(count):
            _queue(lane).enqueue_call(RUN_NEXT, (lane,), timeout=-1, result_ttl=0, failure_ttl=3600)
    except RedisError as error:
        log.warning("Redis is unreachable, so a job waits in the database: %s", error)


def _top_up(lane: str, waiting: int) -> None:
    if waiting:
        _deliver(lane, waiting - len(_queue(lane)))


def is_pending(db: Session, kind: str, **arguments: str | int) -> bool:
    unfinished = select(Job.id).filter_by(kind=kind, arguments=arguments, finished_at=None)
    return db.scalar(unfinished.limit(1)) is not None
