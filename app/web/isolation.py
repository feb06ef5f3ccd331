"""Heavy or risky work runs in a child process, so that it cannot stall or crash the site."""

import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
import anyio.to_process

from app.ground.errors import Unavailable
from app.ground.priority import step_back

Result = TypeVar("Result")


class Isolated:
    """Runs at most `at_once` calls at a time, each for at most `seconds`, at low priority."""

    def __init__(self, at_once: int, seconds: float, may_wait: int, failure: str) -> None:
        self.limiter = anyio.CapacityLimiter(at_once)
        # Without one of its own, all kinds of work would share a limit of one process a core.
        self._own_processes = anyio.CapacityLimiter(at_once)
        self.seconds, self.may_wait, self.failure = seconds, may_wait, failure

    async def run(self, function: Callable[..., Result] | str, *arguments: Any) -> Result:
        """A function named as `module:name` is imported in the child only."""
        if self.limiter.statistics().tasks_waiting >= self.may_wait:
            raise Unavailable("We are very busy right now. Please try again in a minute or two.")
        async with self.limiter:
            try:
                with anyio.fail_after(self.seconds):
                    return await anyio.to_process.run_sync(
                        _politely,
                        function,
                        *arguments,
                        cancellable=True,
                        limiter=self._own_processes,
                    )
            except TimeoutError as error:
                raise Unavailable(self.failure) from error
            except (MemoryError, anyio.BrokenWorkerProcess) as error:
                raise Unavailable(
                    "The work was cut off, most likely as we ran out of memory."
                ) from error


def _politely(function: Callable[..., Result] | str, *arguments: Any) -> Result:
    step_back()
    called: Callable[..., Result] = (
        pkgutil.resolve_name(function) if isinstance(function, str) else function
    )
    return called(*arguments)
