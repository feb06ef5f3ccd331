"""Leaving the processor to participants' pages."""

import os


def step_back() -> None:
    """For a child of the web process, before it imports NumPy."""
    os.setpriority(os.PRIO_PROCESS, 0, max(10, os.getpriority(os.PRIO_PROCESS, 0)))
    # A second thread of linear algebra only spins, on a core that the site could use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
