"""Getting a study's results and exports, none of which is worked out in the web process."""

import asyncio
import json
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
from fastapi import Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from app.analytics.filters import Filters
from app.analytics.kinds import PAGE, Analyse
from app.analytics.stamp import stamp_of
from app.ground.database import transaction
from app.ground.errors import NotFound, Unavailable
from app.jobs import results, site_lane
from app.jobs import service as jobs
from app.studies import service as studies
from app.tables.jobs import KeptResult
from app.tables.studies import Study
from app.web.isolation import Isolated
from app.web.pages import attachment

PATIENCE_SECONDS, LONGEST_SECONDS = 8, 600
LOOK_EVERY_SECONDS, PART_BYTES = 0.05, 1 << 20
Found = TypeVar("Found")

_child = Isolated(
    1, LONGEST_SECONDS, may_wait=50, failure="That did not finish. Try a narrower filter."
)
_depositor = Isolated(1, 6 * LONGEST_SECONDS, may_wait=5, failure="That did not finish.")
_warming: set[asyncio.Task[Any]] = set()


async def task(name: str, *arguments: Any) -> Any:
    return await _child.run(f"app.analytics.{name}", *arguments)


async def warm_up() -> None:
    """For the pages that lead to results: the children load their libraries meanwhile."""
    await run_in_threadpool(site_lane.start)
    if not (_warming or _child.limiter.borrowed_tokens):
        _warming.add(warming := asyncio.create_task(task("export:warm_up")))
        warming.add_done_callback(_warming.discard)


async def _in_transaction(call: Callable[[Session], Found]) -> Found:
    """These routes wait, and must hold no connection while they do."""

    def run() -> Found:
        with transaction() as db:
            return call(db)

    return await run_in_threadpool(run)


async def _awaited(look: Callable[[Session], Found | None], seconds: float) -> Found | None:
    deadline = time.monotonic() + seconds
    while (found := await _in_transaction(look)) is None and time.monotonic() < deadline:
        await anyio.sleep(LOOK_EVERY_SECONDS)
    return found


async def study_named(slug: str) -> Study:
    def with_its_protocol(db: Session) -> Study:
        db.refresh(study := studies.by_slug(db, slug), ["protocol", "protocol_hash"])
        return study

    return await _in_transaction(with_its_protocol)


async def _as_of_now(work: Analyse) -> Callable[[Session], KeptResult | None]:
    """Finds results that have all the data that there are now, whatever arrives meanwhile."""
    now, stamp = await _in_transaction(
        lambda db: (db.scalars(select(func.now())).one(), stamp_of(db, work.study_id))
    )
    return partial(results.current, work=work, stamp=stamp, as_of=now)


def _file(db: Session, result: KeptResult | None, name: str) -> bytes | None:
    """None while it may still come."""
    content = results.read(db, result, name)
    if content is None and result and result.job.finished_at:
        error = result.job.error
        raise Unavailable(error) if error else NotFound("These results have no such file.")
    return content


async def for_the_page(work: Analyse) -> dict[str, Any] | None:
    """If current results take long, the ones before them, marked as outdated, or else None."""
    current = await _as_of_now(work)

    def shown(db: Session, result: KeptResult | None, outdated: bool) -> dict[str, Any] | None:
        content = _file(db, result, PAGE)
        return {**json.loads(content), "result": result, "outdated": outdated} if content else None

    def earlier(db: Session) -> dict[str, Any] | None:
        return shown(db, results.latest(db, work), outdated=True)

    last_time = await _in_transaction(earlier)
    patience = 0 if last_time and last_time["seconds"] > PATIENCE_SECONDS else PATIENCE_SECONDS
    found = await _awaited(lambda db: shown(db, current(db), outdated=False), patience)
    return found or await _in_transaction(earlier)


async def try_again(work: Analyse) -> Callable[[Session], KeptResult | None]:
    current = await _as_of_now(work)
    if result := await _in_transaction(current):
        await _in_transaction(lambda db: jobs.retry(db, result.job_id))
    return current


async def current_file(work: Analyse, name: str) -> bytes:
    # A program has no button to press, so for it asking again is trying again.
    return await _awaited_file(await try_again(work), name)


async def file_of(study: Study, result_id: int, name: str) -> bytes:
    """From the very results that a page shows."""

    def those(db: Session) -> KeptResult:
        if found := db.scalar(select(KeptResult).filter_by(id=result_id, study_id=study.id)):
            return found
        raise NotFound("These results are out of date. Reload the results page.")

    return await _awaited_file(those, name)


async def _awaited_file(find: Callable[[Session], KeptResult | None], name: str) -> bytes:
    if (content := await _awaited(lambda db: _file(db, find(db), name), LONGEST_SECONDS)) is None:
        raise Unavailable("The results are still being worked out. Please ask again soon.")
    return content


async def export(study: Study, filters: Filters, suffix: str) -> Response:
    write = partial(task, "export:write", study.id, filters)
    return await _sent_as_written(f"{study.slug}-trials.{suffix}", write)


async def deposit(study: Study, own_pictures: bool) -> Response:
    """None is kept, so none can outlive a withdrawal."""
    write = partial(_depositor.run, "app.analytics.deposit:write_to", study.id, own_pictures)
    return await _sent_as_written(f"{study.slug}-deposit.zip", write)


async def _sent_as_written(
    name: str, write: Callable[[Path], Coroutine[Any, Any, None]]
) -> Response:
    """Through a file, so that a slow reader holds neither the child nor the database.

    A failure before the first bytes gets its page. A later one breaks the download off.
    """

    async def parts() -> AsyncIterator[bytes]:
        with tempfile.TemporaryDirectory(prefix="deepangel-export-") as folder:
            (path := Path(folder, name)).touch()
            writing = asyncio.create_task(write(path))
            try:
                async with await anyio.open_file(path, "rb") as file:
                    while True:
                        is_whole = writing.done()
                        if part := await file.read(PART_BYTES):
                            yield part
                        elif is_whole:
                            break
                        else:
                            await asyncio.wait([writing], timeout=LOOK_EVERY_SECONDS)
                writing.result()
            finally:
                writing.cancel()

    async def all_of(first: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        yield first
        async for part in rest:
            yield part

    coming = parts()
    return attachment(all_of(await anext(coming), coming), name)
