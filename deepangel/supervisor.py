"""Keeps one worker process running, and never leaves one behind."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from app.ground.errors import UserError
from app.ground.priority import give_way
from deepangel.terminal import log_as_a_server, start_logging

log = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60
# A worker that dies sooner than this doubles the pause before the next.
HEALTHY_SECONDS = 120


class Supervisor(threading.Thread):
    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._work = work
        self.has_failed = threading.Event()
        self._stopping = threading.Event()
        self._changing = threading.Lock()
        self._worker: BaseProcess | None = None

    def run(self) -> None:
        pause = FIRST_PAUSE
        while True:
            with self._changing:
                if self._stopping.is_set():
                    return
                self._worker = multiprocessing.get_context("spawn").Process(target=self._work)
                self._worker.start()
            started = time.monotonic()
            self._worker.join()
            self.has_failed.set()
            if time.monotonic() - started > HEALTHY_SECONDS:
                pause = FIRST_PAUSE
            if not self._stopping.is_set():
                log.warning(
                    "The worker stopped (status %s). Starting another in %g s.",
                    self._worker.exitcode,
                    pause,
                )
            self._stopping.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    def stop(self) -> None:
        with self._changing:
            self._stopping.set()
            if self._worker:
                self._worker.kill()
        self.join()


@contextmanager
def supervised_worker() -> Iterator[Supervisor]:
    supervisor = Supervisor(_work)
    supervisor.start()
    try:
        yield supervisor
    finally:
        supervisor.stop()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the supervisor, which stops us
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    give_way()
    start_logging()
    log_as_a_server()
    from workers.jobs.worker import work

    try:
        work()
    except UserError as error:
        log.error("The worker cannot start: %s", error)
        sys.exit(1)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
