"""A worker's hold on one job. Once the job is given to another worker, this hold can
write nothing."""

import os
import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from app.ground.database import transaction
from app.tables.base import Json
from app.tables.jobs import Job

HEARTBEAT = timedelta(seconds=3)


class Superseded(Exception):
    """The job was cancelled, or presumed dead and queued again."""


@dataclass
class Claim:
    id: int
    attempt: int
    kind: str
    arguments: Json

    def note(self, db: Session, **values: Any) -> None:
        ours = update(Job).filter_by(id=self.id, attempts=self.attempt, state="running")
        if db.scalar(ours.values(alive_at=func.now(), **values).returning(Job.id)) is None:
            raise Superseded

    def report(self, stage: str, progress: float) -> None:
        with transaction() as db:
            self.note(db, stage=stage, progress=progress)

    @contextmanager
    def finishing(self) -> Iterator[Session]:
        """What the block writes is committed together with the job's end, or not at all."""
        with transaction() as db:
            yield db
            self.note(db, state="done", stage="Done", progress=1, finished_at=func.now())

    def fail(self, reason: str) -> None:
        with transaction() as db:
            self.note(db, state="failed", error=reason, finished_at=func.now())


def worker_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def claim_next(lane: str, other_than: Collection[str] = ()) -> Claim | None:
    oldest = select(Job.id).filter_by(lane=lane, state="queued", finished_at=None).order_by(Job.id)
    oldest = oldest.where(Job.kind.not_in(other_than))
    free = oldest.limit(1).with_for_update(skip_locked=True, key_share=True).scalar_subquery()
    taken = update(Job).where(Job.id == free)
    taken = taken.values(
        state="running", attempts=Job.attempts + 1, alive_at=func.now(), worker=worker_name()
    )
    with transaction() as db:
        row = db.execute(taken.returning(Job.id, Job.attempts, Job.kind, Job.arguments)).first()
    return Claim(*row) if row else None
