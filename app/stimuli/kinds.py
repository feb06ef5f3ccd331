"""The jobs that fill and check a study's pools."""

from typing import Literal

from sqlalchemy import Select, exists, literal, select

from app.jobs.kinds import ForStudy, Kind
from app.tables.stimuli import Build
from app.tables.studies import DEMO_SLUG, Study


class BuildPools(Kind):
    name, title = "build", "Building a study's pools"
    build_id: int

    def subject(self, job_id: int) -> Select[str]:
        return select(Study.title).join(Build).filter_by(job_id=job_id, finished_at=None)


class BuildFromCoco(BuildPools):
    name, title = "list_coco", "Building a study's pools from COCO"
    count: int
    step: Literal["survey", "real"]


class CheckPools(ForStudy):
    name, title = "check_pools", "Checking a study's pools"


class ScoreForAdvice(ForStudy):
    name, title = "score_for_advice", "Scoring a study's pictures for advice"


class MakeDemo(Kind):
    name, title = "demo", "Making the demo study"

    def subject(self, job_id: int) -> Select[str]:
        return select(literal("Demo")).where(~exists().where(Study.slug == DEMO_SLUG))
