"""The work behind the researchers' results, each piece run in a child process.

The web process never imports this, and so never loads pandas or matplotlib.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

from app.analytics import frames, loading, site_usage
from app.analytics.facts import facts_of
from app.analytics.kinds import PAGE, Analyse, AnalyseWithMixedModel
from app.analytics.report.outline import outline
from app.analytics.stats.analysis import analyse, analyse_mixed
from app.analytics.stats.power import advise
from app.analytics.stats.scenario import scenario_from
from app.ground.database import snapshot
from app.jobs.claims import Claim
from app.jobs.kinds import Step, Steps, handles
from app.jobs.results import keep
from app.tables.studies import Study

# A fit can take minutes. Beside the lane's own thread, it holds up no other analysis.
_fitter = ThreadPoolExecutor(1)


@handles(AnalyseWithMixedModel)
@handles(Analyse)
def results(claim: Claim, job: Analyse) -> Steps:
    began, filters, parts = time.monotonic(), job.filters, []
    with snapshot() as db:
        study = db.get_one(Study, job.study_id)
        exclude, facts = loading.excluded(study, filters), facts_of(db, study, filters)
        for part in loading.tables(db, study, filters):
            parts.append(part)
            yield Step("Reading the answers")
    only = filters.keeping_flagged().in_words()
    rows = loading.frame(parts, frames.About(study.title, exclusions=only, **site_usage.measured()))
    found = analyse(rows, exclude, facts)
    if isinstance(job, AnalyseWithMixedModel):
        fitting = _fitter.submit(analyse_mixed, rows, found.exclude)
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


def power(asked: dict[str, Any], wanted: float) -> dict[str, Any]:
    from app.analytics.report.figures import power_curve

    scenario = scenario_from(asked)
    advice = advise(scenario, wanted)
    return vars(advice) | {"plot": power_curve(advice, wanted), "scenario": scenario.model_dump()}
