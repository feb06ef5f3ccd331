"""One worker: loads the models once, then serves the visitors' lane and the background's."""

import gc
import os
import pkgutil
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from sqlalchemy import func

import workers.jobs
from app.ground.database import transaction
from app.jobs import delivery, runner
from app.jobs.claims import worker_name
from app.tables.jobs import WorkerReport
from workers import compute
from workers.jobs.erasing import eraser


def runners() -> list[runner.Runner]:
    for module in pkgutil.iter_modules(workers.jobs.__path__):  # each registers its handlers
        import_module(f"workers.jobs.{module.name}")
    visitors = runner.Runner("visitors")
    return [visitors, runner.Runner("background", behind=visitors)]


def work() -> None:
    report = {
        "name": worker_name(),
        "device": compute.device_name(),
        "segmenter": eraser.segmenter.label,
        "inpainter": eraser.inpainter.label,
    }
    sign_of_life = Path(tempfile.gettempdir()) / f"deepangel-worker-{os.getuid()}"

    def say_alive() -> None:
        with suppress(OSError):
            sign_of_life.touch()  # for a container's health check
        with transaction() as db:
            db.merge(WorkerReport(**report, alive_at=func.now()))

    # After each of its thousands of operations, an erasure waits this long for Python's lock
    # if a background step is running pure Python. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    lanes = runners()
    gc.freeze()  # or each full collection would stop both threads to look through all of torch
    runner.serve(lanes, delivery.wait, say_alive)
