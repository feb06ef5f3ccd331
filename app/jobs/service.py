"""Submitting jobs, following them, and making sure that none is lost."""

from datetime import timedelta
from functools import partial

from pydantic import BaseModel
from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from app.ground.database import after_commit
from app.ground.errors import Conflict, Unavailable
from app.ground.settings import settings
from app.jobs import delivery, site_lane
from app.jobs.kinds import KINDS, Kind
from app.tables.base import references_to
from app.tables.jobs import Job, WorkerReport

PRESUMED_DEAD = timedelta(seconds=18)
MAX_ATTEMPTS = 3
CANCELLED = "Cancelled."
DONE_KEPT, FAILED_KEPT = timedelta(days=1), timedelta(days=7)
FAILED = (Job.state == "failed") & (Job.error != CANCELLED)


class Progress(BaseModel):
    state: str
    fraction: float
    message: str
    place_in_queue: int | None = None


def submit(db: Session, work: Kind) -> Job:
    job = Job(kind=work.name, lane=work.lane, arguments=work.model_dump(mode="json"))
    db.add(job)
    db.flush()
    _wake(db, job)
    return job


def pending(db: Session, work: Kind) -> Job | None:
    same = select(Job).filter_by(kind=work.name, arguments=work.model_dump(mode="json"))
    return db.scalar(same.filter_by(finished_at=None).limit(1))


def submit_once(db: Session, work: Kind) -> Job:
    """If the same work is waiting or under way, that is the job."""
    db.execute(select(func.pg_advisory_xact_lock(func.hashtext(repr(work)))))
    return pending(db, work) or submit(db, work)


def subject_of(db: Session, job: Job) -> str | None:
    """What the job is for, in words, or None if that has gone."""
    return db.scalar(KINDS[job.kind].model_validate(job.arguments).subject(job.id))


def retry(db: Session, job_id: int | None) -> None:
    """Asking twice does no harm: only a job that has failed is tried again."""
    if job := db.scalar(select(Job).filter_by(id=job_id).where(FAILED).with_for_update()):
        if subject_of(db, job) is None:
            raise Conflict("What this job was for has gone.")
        restart(db, job)


def restart(db: Session, job: Job) -> None:
    """If it is running, that attempt can write nothing more."""
    again = update(Job).filter_by(id=job.id).values(state="queued", attempts_forgiven=Job.attempts)
    db.execute(again.values(progress=0, error=None, stage=None, finished_at=None))
    _wake(db, job)


def _wake(db: Session, job: Job) -> None:
    after_commit(db, site_lane.start if job.lane == "site" else partial(delivery.deliver, job.lane))


def refuse_if_busy(db: Session) -> None:
    if _waiting(db, "visitors") >= settings().queue_limit:
        raise Unavailable("The eraser is very busy right now. Please try again in a minute or two.")


def progress_of(db: Session, job: Job) -> Progress:
    if job.state != "queued":
        message = job.error or job.stage or "Working"
        return Progress(state=job.state, fraction=job.progress, message=message)
    ahead = _waiting(db, job.lane, before=job.id)
    if job.lane != "site" and not live_workers(db):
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
    """Queue the jobs of dead workers again."""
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
    if _waiting(db, "site"):
        after_commit(db, site_lane.start)


def delete_finished(db: Session) -> None:
    """Those that no row points at, once the System page and the metrics have had their use."""
    old = (Job.finished_at < func.now() - DONE_KEPT) & (
        ~FAILED | (Job.finished_at < func.now() - FAILED_KEPT)
    )
    unheld = (~exists().where(column == Job.id) for column in references_to("jobs.id"))
    some = select(Job.id).where(old, *unheld).limit(1000).with_for_update(skip_locked=True)
    db.execute(delete(Job).where(Job.id.in_(some)))


def _waiting(db: Session, lane: str, before: int | None = None) -> int:
    queued = select(func.count()).where(
        Job.lane == lane, Job.finished_at.is_(None), Job.state == "queued"
    )
    return db.scalar(queued if before is None else queued.where(Job.id < before)) or 0
