"""Running one lane's jobs, which take turns, and stopping a process whose job hangs."""

import logging
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import psycopg
from sqlalchemy.exc import OperationalError

from app.ground.database import transaction
from app.ground.errors import UserError
from app.ground.settings import settings
from app.jobs.claims import HEARTBEAT, Claim, Superseded, claim_next
from app.jobs.kinds import HANDLERS, KINDS, Steps
from app.tables.jobs import Lane

log = logging.getLogger(__name__)

TURN_SECONDS = 0.5
DATABASE_AWAY = (OperationalError, psycopg.OperationalError)


@dataclass
class _Held:
    claim: Claim
    steps: Steps
    began: float = field(default_factory=time.monotonic)
    turn_began: float | None = None


def _steps(claim: Claim) -> Steps:
    yield from HANDLERS[claim.kind](claim, KINDS[claim.kind].model_validate(claim.arguments)) or ()


class Runner:
    """While the runner that it is `behind` has a job, this one starts no step."""

    def __init__(self, lane: Lane, behind: "Runner | None" = None) -> None:
        self.lane, self.behind = lane, behind
        self.held: deque[_Held] = deque()
        self.idle = threading.Event()
        self.idle.set()
        self.last_turn = time.monotonic()

    def serve(self, rest: Callable[[Lane], None]) -> None:
        while True:
            if self.behind:
                self.behind.idle.wait()
            with suppress(*DATABASE_AWAY):  # the job's heartbeat stops, and it is queued again
                if self.turn():
                    continue
            self.idle.set()
            rest(self.lane)

    def turn(self) -> bool:
        """Take on a waiting job, and give the next in line its turn. Say whether there was one."""
        counts = Counter(one.claim.kind for one in self.held)
        full = [name for name, kind in KINDS.items() if counts[name] >= kind.at_once]
        if claim := claim_next(self.lane, other_than=full):
            self.held.append(_Held(claim, _steps(claim)))
        if not self.held:
            return False
        self.idle.clear()
        job, paused = self.held[0], False
        job.turn_began = time.monotonic()
        try:
            with suppress(Superseded):
                paused = self._advance(job, until=job.turn_began + TURN_SECONDS)
        finally:
            job.turn_began, self.last_turn = None, time.monotonic()
            if paused:
                self.held.rotate(-1)
            else:
                _log_end(self.held.popleft())
        return True

    def _advance(self, job: _Held, until: float) -> bool:
        """Say whether the job has more to do."""
        claim = job.claim
        try:
            for step in job.steps:
                if time.monotonic() > until or (self.behind and not self.behind.idle.is_set()):
                    claim.report(*step)
                    return True
            with claim.finishing():  # Superseded, if the handler has finished the job itself
                pass
        except UserError as error:
            claim.fail(str(error))
        except (Superseded, *DATABASE_AWAY):
            raise
        except Exception:
            log.exception("Job %s (%s) failed", claim.id, claim.kind)
            claim.fail("Something went wrong on our side. Please try again.")
        return False

    def send_heartbeats(self) -> None:
        """Ends the process if a step hangs, as nothing else stops a native call."""
        for job in self.held.copy():
            began = job.turn_began
            if began and time.monotonic() - began > settings().job_seconds:
                with suppress(Superseded):
                    job.claim.fail("This took too long, so we stopped it.")
                os._exit(1)
            with suppress(Superseded), transaction() as db:
                job.claim.note(db)


def _log_end(job: _Held) -> None:
    seconds = round(time.monotonic() - job.began, 2)
    fields = {"job": job.claim.id, "kind": job.claim.kind, "seconds": seconds}
    log.debug("Job %d (%s) ended after %s s", *fields.values(), extra={"fields": fields})


def serve(
    runners: Sequence[Runner], rest: Callable[[Lane], None], beat: Callable[[], None]
) -> None:
    """Give each lane a thread, so that no step of one holds up another, and keep watch."""
    threads = [threading.Thread(target=one.serve, args=(rest,), daemon=True) for one in runners]
    for thread in threads:
        thread.start()
    while all(thread.is_alive() for thread in threads):
        with suppress(*DATABASE_AWAY):
            beat()
            for runner in runners:
                runner.send_heartbeats()
        time.sleep(HEARTBEAT.total_seconds())
    os._exit(1)
