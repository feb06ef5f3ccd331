"""Chores that the web process does, so that photos expire on time even with no worker."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.ground.database import transaction
from app.site.features import FEATURES

log = logging.getLogger(__name__)

SECONDS_BETWEEN_ROUNDS = 4


def do_chores() -> None:
    """Any number of processes may do this at once. One chore's failure does not stop the rest."""
    for chore in (chore for feature in FEATURES for chore in feature.chores):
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
