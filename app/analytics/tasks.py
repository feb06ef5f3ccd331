"""The work behind the researchers' results, each piece run in a child process.

The web process never imports this, and so never loads pandas or matplotlib.
"""

import json
import time
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from app.analytics import export, frames, site_usage
from app.analytics.codebook import CODEBOOK
from app.analytics.filters import Filters
from app.analytics.kinds import PAGE, Analyse
from app.analytics.report.tables import all_tables
from app.analytics.report.words import reading
from app.analytics.stats import simulation
from app.analytics.stats.analysis import analyse
from app.analytics.stats.summaries import most_plausible
from app.ground.database import transaction
from app.jobs.claims import Claim
from app.jobs.kinds import Step, Steps, handles
from app.jobs.results import keep
from app.tables.studies import Study


@handles(Analyse)
def results(claim: Claim, job: Analyse) -> Steps:
    began, filters = time.monotonic(), job.filters
    with transaction() as db:
        title = db.get_one(Study, job.study_id).title
    columns = list(filter(frames.is_read, CODEBOOK))
    parts = []
    for batch in export.batches(job.study_id, filters, columns):
        parts.append(_lean(batch))
        yield Step("Reading the answers")
    table = pa.concat_tables(parts or [export.schema_of(columns).empty_table()])
    rows = table.to_pandas()
    del parts, table
    frames.About(title, exclusions=filters.in_words(), **site_usage.measured()).onto(rows)
    found = analyse(frames.prepared(rows))
    del rows
    shown = {
        "seconds": time.monotonic() - began,
        "reading": reading(found),
        "usage": found.usage,
        "tables": {name: vars(table) | {"data": None} for name, table in all_tables(found).items()},
        "plausible": most_plausible(found.pictures)[["picture", "accuracy", "guesses"]].to_dict(
            "records"
        ),
    }
    keep(claim, PAGE, json.dumps(shown).encode())
    from app.analytics.report.document import all_files  # the page need not wait for matplotlib

    for path, content in all_files(found):
        keep(claim, Path(path).name, content)
        yield Step("Drawing the figures")


def _lean(batch: pa.Table) -> pa.Table:
    columns = [c.dictionary_encode() if c.type == pa.string() else c for c in batch.columns]
    return pa.table(columns, names=batch.column_names)


def export_to(study_id: int, filters: Filters, path: Path) -> None:
    export.write(study_id, filters, path)


def page_of_trials(study_id: int, filters: Filters, after: tuple[int, int], limit: int) -> bytes:
    batches = export.batches(study_id, filters, after=after, participants=max(10, limit // 8))
    rows = list(islice((row for batch in batches for row in batch.to_pylist()), limit + 1))
    last = rows[limit - 1] if len(rows) > limit else None
    cursor = last and f"{last['participant']}.{last['number']}"
    return json.dumps({"trials": rows[:limit], "next_cursor": cursor}).encode()


def participants_needed(scenario: dict[str, Any], power: float) -> int:
    return simulation.participants_needed(simulation.scenario_from(scenario), power)
