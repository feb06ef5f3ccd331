"""The work behind the researchers' results, each piece run in a child process.

They take and return plain values, so the web process never loads pandas or matplotlib.
"""

import json
import pickle
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from app.analytics import export, frames, site_usage
from app.analytics.codebook import CODEBOOK
from app.analytics.filters import Filters
from app.analytics.report.tables import all_tables
from app.analytics.report.words import reading
from app.analytics.stats import simulation
from app.analytics.stats.analysis import Results, analyse
from app.analytics.stats.summaries import most_plausible
from app.ground.errors import NotFound
from app.reports.table import FORMATS


def results(study_id: int, title: str, filters: Filters) -> tuple[bytes, dict[str, Any]]:
    """The results in a form that the other tasks take, and what the page shows of them."""
    columns = list(filter(frames.is_read, CODEBOOK))
    parts = [_lean(batch) for batch in export.batches(study_id, filters, columns)]
    table = pa.concat_tables(parts or [export.schema_of(columns).empty_table()])
    rows = table.to_pandas()
    del parts, table
    frames.About(title, exclusions=filters.in_words(), **site_usage.measured()).onto(rows)
    found = analyse(frames.prepared(rows))
    shown = {
        "reading": reading(found),
        "usage": found.usage,
        "tables": {name: vars(table) | {"data": None} for name, table in all_tables(found).items()},
        "plausible": most_plausible(found.pictures)[["picture", "accuracy", "guesses"]].to_dict(
            "records"
        ),
    }
    return pickle.dumps(found), shown


def _lean(batch: pa.Table) -> pa.Table:
    columns = [c.dictionary_encode() if c.type == pa.string() else c for c in batch.columns]
    return pa.table(columns, names=batch.column_names)


def file(packed: bytes, name: str, suffix: str) -> bytes:
    found: Results = pickle.loads(packed)
    if suffix == "json":
        return json.dumps(found.as_json()).encode()
    if suffix in FORMATS:
        if (table := all_tables(found).get(name)) is None:
            raise NotFound("These results have no such table.")
        return FORMATS[suffix](table).encode()
    from app.analytics.report import document, figures

    return (
        document.html_report(found).encode()
        if suffix == "html"
        else figures.render(found, name, suffix)
    )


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
