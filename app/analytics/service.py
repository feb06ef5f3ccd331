"""Hands the researchers' requests to a child process, one at a time and at low priority."""

import asyncio
import csv
import io
import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import anyio
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from app.analytics.codebook import CODEBOOK
from app.analytics.filters import Filters
from app.ground.database import transaction
from app.ground.errors import Unavailable, UserError
from app.studies import service as studies
from app.tables.studies import Study
from app.web.isolation import Isolated

log = logging.getLogger(__name__)

# Figures and downloads reuse the results of the page that links to them, for this long.
REUSED_FOR = timedelta(minutes=15)
PATIENCE_SECONDS = 8
RESULTS_KEPT = 8

_analyst = Isolated(
    1, 600, may_wait=50, failure="The analysis did not finish. Try a narrower filter."
)


@dataclass(frozen=True)
class Analysis:
    began: datetime
    seconds: float
    packed: bytes
    shown: dict[str, Any]

    @property
    def was_slow(self) -> bool:
        return self.seconds > PATIENCE_SECONDS - 1


_recent: dict[tuple[int, str], asyncio.Task[Analysis]] = {}


async def task(name: str, *arguments: Any) -> Any:
    return await _analyst.run(f"app.analytics.tasks:{name}", *arguments)


async def study_named(slug: str) -> Study:
    def find() -> Study:
        with transaction() as db:
            return studies.by_slug(db, slug)

    return await run_in_threadpool(find)


async def _analyse(study: Study, filters: Filters) -> Analysis:
    began = datetime.now(UTC)
    packed, shown = await task("results", study.id, study.title, filters)
    return Analysis(began, (datetime.now(UTC) - began).total_seconds(), packed, shown)


def forget_results(study: Study, filters: Filters) -> None:
    _recent.pop((study.id, filters.model_dump_json()), None)


async def analysis(study: Study, filters: Filters, reuse: Callable[[Analysis], bool]) -> Analysis:
    """One that is under way is shared, and goes on if its caller gives up."""
    key = study.id, filters.model_dump_json()
    if (known := _recent.get(key)) and known.done() and not known.exception():
        found = known.result()
        if reuse(found) and datetime.now(UTC) - found.began < REUSED_FOR:
            return found
        del _recent[key]
    if key not in _recent:
        _recent[key] = asyncio.create_task(_analyse(study, filters))
        while len(_recent) > RESULTS_KEPT:
            del _recent[next(iter(_recent))]
    try:
        return await asyncio.shield(_recent[key])
    except Exception as error:
        forget_results(study, filters)
        if isinstance(error, UserError):
            raise
        log.exception("An analysis failed.")
        raise Unavailable("The analysis failed on our side. Please try again.") from error


async def for_the_page(study: Study, filters: Filters) -> Analysis | None:
    """None while it is still being worked out. A quick analysis is made anew at every view."""
    with anyio.move_on_after(PATIENCE_SECONDS):
        return await analysis(study, filters, lambda found: found.was_slow)
    return None


async def results_file(study: Study, filters: Filters, name: str, suffix: str) -> bytes:
    found = await analysis(study, filters, lambda _: suffix != "json")
    return bytes(await task("file", found.packed, name, suffix))


async def export(study: Study, filters: Filters, suffix: str) -> FileResponse:
    # Also removed if sending fails.
    folder = tempfile.TemporaryDirectory(prefix="deepangel-export-")
    path = Path(folder.name) / f"{study.slug}-trials.{suffix}"
    await task("export_to", study.id, filters, path)
    return FileResponse(path, filename=path.name, background=BackgroundTask(folder.cleanup))


def codebook_csv() -> str:
    file = io.StringIO()
    rows = ((name, column.type, column.meaning) for name, column in CODEBOOK.items())
    csv.writer(file).writerows([("column", "type", "meaning"), *rows])
    return file.getvalue()
