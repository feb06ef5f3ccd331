"""Keeps one worker process running, and never leaves one behind."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from app.ground.errors import UserError
from deepangel.terminal import log_as_a_server, start_logging

log = logging.getLogger(__name__)

MISCONFIGURED = 78
LONGEST_PAUSE = 60


class Supervisor(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.has_failed = threading.Event()
        self._stopping = threading.Event()
        self._changing = threading.Lock()
        self._worker: BaseProcess | None = None

    def run(self) -> None:
        pause = 0.5
        while True:
            with self._changing:
                if self._stopping.is_set():
                    return
                self._worker = multiprocessing.get_context("spawn").Process(target=_work)
                self._worker.start()
            self._worker.join()
            self.has_failed.set()
            # A worker that cannot load its models is given time, for the network to come back.
            pause = (
                min(max(5, pause * 2), LONGEST_PAUSE)
                if self._worker.exitcode == MISCONFIGURED
                else 0.5
            )
            if not self._stopping.is_set():
                log.warning(
                    "The worker stopped (status %s). Starting another in %g s.",
                    self._worker.exitcode,
                    pause,
                )
            self._stopping.wait(pause)

    def stop(self) -> None:
        with self._changing:
            self._stopping.set()
            if self._worker:
                self._worker.kill()
        self.join()


@contextmanager
def supervised_worker() -> Iterator[Supervisor]:
    supervisor = Supervisor()
    supervisor.start()
    try:
        yield supervisor
    finally:
        supervisor.stop()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the supervisor, which stops us
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.nice(5)  # participants' pages come before the models
    start_logging()
    log_as_a_server()
    from workers.jobs.worker import work

    try:
        work()
    except UserError as error:
        log.error("The worker cannot start: %s", error)
        sys.exit(MISCONFIGURED)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
