"""One worker: loads the models once, then runs jobs as RQ delivers them."""

import inspect
import logging
import math
import os
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from redis import RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer
from sqlalchemy import func
from sqlalchemy.exc import OperationalError

from app.ground.database import transaction
from app.ground.errors import UserError
from app.ground.settings import settings
from app.jobs import service as jobs
from app.tables.jobs import LANES, WorkerReport
from workers import compute
from workers.jobs import erasing, forensics, lab, pools, spirits
from workers.jobs.claims import TURN_SECONDS, Claim, Superseded, claim_next, worker_name
from workers.jobs.erasing import eraser

log = logging.getLogger(__name__)

# A handler that yields is paused there, now and then, while other jobs run.
HANDLERS: dict[str, Callable[..., Iterator[object] | None]] = {
    "outline": erasing.outline,
    "erase": erasing.erase,
    "summon": spirits.summon,
    "map_spirits": spirits.map_spirits,
    "build": pools.build,
    "list_coco": pools.list_coco,
    "check_pools": pools.check_pools,
    "demo": pools.demo,
    "scan": forensics.scan,
    "lab": lab.investigate,
    "place": lab.place,
}
PAUSING = [kind for kind, handler in HANDLERS.items() if inspect.isgeneratorfunction(handler)]

_running: list[Claim] = []


def work() -> None:
    report = {
        "name": worker_name(),
        "device": compute.device_name(),
        "segmenter": eraser.segmenter.label,
        "inpainter": eraser.inpainter.label,
    }
    threading.Thread(target=_keep_watch, args=(report,), daemon=True).start()
    while True:
        try:
            new_worker().work(logging_level="WARNING")
        except RedisError as error:
            log.warning("Waiting for Redis: %s", error)
        time.sleep(2)


def new_worker() -> SimpleWorker:
    return _Worker(LANES, connection=jobs.redis(timeout=None), serializer=JSONSerializer)


class _Worker(SimpleWorker):
    """Runs jobs in this process, where the models are. A signal ends it at once: jobs
    are retried."""

    def _install_signal_handlers(self) -> None:
        pass

    def subscribe(self) -> None:
        """RQ's remote commands are not used, and listening for them can delay a stop by
        a minute."""


def run_next(lane: str, other_than: Collection[str] = ()) -> bool:
    """Say whether the lane had a job."""
    if (claim := claim_next(lane, other_than)) is None:
        return False
    _running.append(claim)
    began = time.monotonic()
    try:
        with suppress(Superseded):
            _run(claim)
        fields = {
            "job": claim.id,
            "kind": claim.kind,
            "seconds": round(time.monotonic() - began, 2),
        }
        log.debug("Job %d (%s) ended after %s s", *fields.values(), extra={"fields": fields})
    finally:
        _running.remove(claim)
    return True


def _run(claim: Claim) -> None:
    try:
        for _ in HANDLERS[claim.kind](claim, **claim.arguments) or ():
            if time.monotonic() > claim.started + TURN_SECONDS:
                _make_way(claim)
    except UserError as error:
        claim.fail(str(error))
    except (Superseded, OperationalError):
        raise  # with the database away, the job's heartbeat stops and it is queued again
    except Exception:
        log.exception("Job %s (%s) failed", claim.id, claim.kind)
        claim.fail("Something went wrong on our side. Please try again.")


def _make_way(claim: Claim) -> None:
    """Serve every waiting visitor and one short job. The time limit then starts anew."""
    claim.started = math.inf
    while run_next("visitors"):
        pass
    run_next("background", other_than=PAUSING)
    claim.started = time.monotonic()


def _keep_watch(report: dict[str, Any]) -> None:
    """Say that this worker is alive, and end it if a job hangs: nothing else stops a
    native call."""
    sign_of_life = Path(tempfile.gettempdir()) / f"deepangel-worker-{os.getuid()}"
    while True:
        with suppress(OSError):
            sign_of_life.touch()  # for a container's health check
        with suppress(OperationalError):
            with transaction() as db:
                db.merge(WorkerReport(**report, alive_at=func.now()))
            for claim in list(_running):
                hung = time.monotonic() - claim.started > settings().job_seconds
                with suppress(Superseded), transaction() as db:
                    if hung:
                        claim.fail("This took too long, so we stopped it.")
                    else:
                        claim.note(db)
                if hung:
                    os._exit(1)
        time.sleep(jobs.HEARTBEAT.total_seconds())
