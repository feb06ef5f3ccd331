"""The analyses, which the site runs itself. Their handlers are in `tasks.py`."""

from sqlalchemy import Select

from app.analytics.filters import Filters
from app.jobs.kinds import ForStudy
from app.tables.jobs import KeptResult

# The first file of an analysis: what the results page shows.
PAGE = "page.json"


class Analyse(ForStudy):
    name, title = "analyse", "Working out a study's results"
    lane, at_once = "site", 2
    filters: Filters

    def subject(self, job_id: int) -> Select[str]:
        return super().subject(job_id).join(KeptResult).filter_by(job_id=job_id)


class AnalyseWithMixedModel(Analyse):
    name, title = "analyse_mixed", "Fitting a study's mixed model"
    at_once = 1
