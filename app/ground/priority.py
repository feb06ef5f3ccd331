"""Leaving the processor to participants' pages."""

import os

NICENESS = 5


def give_way() -> None:
    os.setpriority(os.PRIO_PROCESS, 0, max(NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))


def step_back() -> None:
    """For a child of the web process, before it imports NumPy."""
    give_way()
    # A second thread of linear algebra only spins, on a core that the site could use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
