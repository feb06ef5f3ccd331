"""A route's transaction, as a dependency."""

from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import Annotated

import anyio
import anyio.to_thread
from fastapi import Depends, Request
from sqlalchemy.orm import Session

from app.ground.database import POOL_SIZE, transaction

# A transaction keeps its connection between threads. With more of them than connections, every
# thread could be waiting for a connection that is waiting for a thread.
_open = anyio.Semaphore(POOL_SIZE)
_ending = anyio.CapacityLimiter(POOL_SIZE)


async def _request_transaction(request: Request) -> AsyncIterator[Session]:
    """Commits before the reply is sent. A request that fails, or shows an error, leaves nothing."""
    await request.form()  # first, or a few slow senders would hold every transaction
    async with _open:
        stack, succeeded = ExitStack(), False
        db = stack.enter_context(transaction())

        def end() -> None:
            with stack:
                if not succeeded:
                    db.info.clear()
                    db.rollback()

        try:
            yield db
            succeeded = not getattr(request.state, "refused", False)
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(end, limiter=_ending)


# Not for a route that waits for an upload or a child process, which would hold up the others.
Db = Annotated[Session, Depends(_request_transaction, scope="function")]
