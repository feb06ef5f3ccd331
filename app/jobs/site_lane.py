"""The site's own lane, for work that needs no torch, no worker and no Redis.

Each web process starts one child for it when there is work, so that it never loads pandas itself.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
from importlib import import_module
from multiprocessing.process import BaseProcess

from app.ground.logs import Lines
from app.ground.priority import step_back
from app.ground.settings import settings
from app.jobs import runner
from app.jobs.kinds import KINDS

IDLE_SECONDS, LOOK_EVERY_SECONDS = 300, 0.1

_child: BaseProcess | None = None
_starting = threading.Lock()


def start() -> None:
    global _child
    with _starting:
        if not (_child and _child.is_alive()):
            kinds = [kind for kind in KINDS.values() if kind.lane == "site"]
            handlers = {kind.__module__.removesuffix("kinds") + "tasks" for kind in kinds}
            spawn = multiprocessing.get_context("spawn")
            _child = spawn.Process(target=_serve, args=(handlers,), daemon=True)
            _child.start()


def _serve(handlers: set[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the web process, which stops us
    step_back()
    logging.basicConfig()
    logging.root.handlers[0].setFormatter(Lines(as_json=settings().log_format == "json"))
    for module in handlers:
        import_module(module)
    lane, parent = runner.Runner("site"), multiprocessing.parent_process()

    def end_if_orphaned() -> None:
        if not (parent and parent.is_alive()):
            os._exit(1)

    def rest(_: str) -> None:
        if time.monotonic() > lane.last_turn + IDLE_SECONDS:
            os._exit(0)  # and give the memory back
        time.sleep(LOOK_EVERY_SECONDS)

    runner.serve([lane], rest, end_if_orphaned)
