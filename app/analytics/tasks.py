"""The work behind the researchers' results, each piece run in a child process.

The web process never imports this, and so never loads pandas or matplotlib.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from app.analytics import export, frames, site_usage
from app.analytics.facts import facts_of
from app.analytics.filters import Filters
from app.analytics.kinds import PAGE, Analyse, AnalyseWithMixedModel
from app.analytics.report.outline import outline
from app.analytics.stats.analysis import analyse, analyse_mixed
from app.analytics.stats.power import advise
from app.analytics.stats.scenario import scenario_from
from app.ground.database import transaction
from app.jobs.claims import Claim
from app.jobs.kinds import Step, Steps, handles
from app.jobs.results import keep
from app.studies.service import protocol_of
from app.tables.studies import Study

# A fit can take minutes. Beside the lane's own thread, it holds up no other analysis.
_fitter = ThreadPoolExecutor(1)


@handles(AnalyseWithMixedModel)
@handles(Analyse)
def results(claim: Claim, job: Analyse) -> Steps:
    began, filters = time.monotonic(), job.filters
    with transaction() as db:
        study = db.get_one(Study, job.study_id)
        title, exclude, facts = study.title, protocol_of(study).exclude, facts_of(db, study)
    columns = list(filter(frames.is_read, export.columns_of(job.study_id)))
    parts = []
    for batch in export.batches(job.study_id, filters, columns):
        parts.append(_lean(batch))
        yield Step("Reading the answers")
    table = pa.concat_tables(parts or [export.schema_of(columns).empty_table()])
    rows = table.to_pandas()
    del parts, table
    frames.About(title, exclusions=filters.in_words(), **site_usage.measured()).onto(rows)
    rows = frames.prepared(rows)
    found = analyse(rows, exclude, facts)
    if isinstance(job, AnalyseWithMixedModel):
        fitting = _fitter.submit(analyse_mixed, rows, exclude)
        while wait([fitting], timeout=0.05).not_done:
            yield Step("Fitting the model")
        found = replace(found, mixed=fitting.result())
    del rows
    shown = {"shown": outline(found), "seconds": time.monotonic() - began}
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


def power(asked: dict[str, Any], wanted: float) -> dict[str, Any]:
    from app.analytics.report.figures import power_curve

    scenario = scenario_from(asked)
    advice = advise(scenario, wanted)
    return vars(advice) | {"plot": power_curve(advice, wanted), "scenario": scenario.model_dump()}
