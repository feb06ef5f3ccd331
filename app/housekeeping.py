"""Chores that the web process does, so that photos expire on time even with no worker."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from app import throttle
from app.accounts import service as accounts
from app.database import transaction
from app.erase import service as erase
from app.experiment import enrolment
from app.jobs import service as jobs
from app.media import store

log = logging.getLogger(__name__)

SECONDS_BETWEEN_ROUNDS = 4
CHORES: tuple[Callable[[Session], None], ...] = (
    jobs.recover,
    erase.delete_expired,
    enrolment.delete_old_previews,
    accounts.forget_expired,
    throttle.forget_lapsed,
    lambda _: store.collect(),
)


def do_chores() -> None:
    """Any number of processes may do this at once. One chore's failure does not stop the rest."""
    for chore in CHORES:
        try:
            with transaction() as db:
                chore(db)
        except Exception as error:
            log.warning(
                "A chore failed, and will be tried again: %s", str(error).partition("\n")[0]
            )


@contextmanager
def repeatedly(task: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def keep_house() -> None:
        while not stop.wait(SECONDS_BETWEEN_ROUNDS):
            try:
                task()
            except Exception:
                log.exception("A background task failed, and will be tried again.")

    thread = threading.Thread(target=keep_house, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(5)
