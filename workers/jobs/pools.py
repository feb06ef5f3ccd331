"""The jobs that fill and check a study's pools."""

import time
from collections.abc import Callable

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.ground.database import transaction
from app.ground.settings import settings
from app.jobs import service as jobs
from app.jobs.claims import Claim
from app.jobs.kinds import ForStudy, Step, Steps, handles
from app.stimuli import builds, upkeep
from app.stimuli.kinds import BuildFromCoco, BuildPools, CheckPools, MakeDemo, ScoreForAdvice
from app.tables.stimuli import Build, BuildItem
from app.tables.studies import Study
from workers.jobs.erasing import eraser
from workers.pools import advice, coco, probe
from workers.pools.building import advance
from workers.pools.demo import build_demo


def building(build_id: int) -> Steps:
    """`deepangel stimuli` takes these steps too."""
    fraction = next_count = 0.0
    while advance(build_id, eraser):
        if time.monotonic() > next_count:  # counting a large build takes longer than a quick step
            with transaction() as db:
                fraction = builds.report(db, db.get_one(Build, build_id), notes=0).fraction
            next_count = time.monotonic() + 1
        yield Step("Building", fraction)


def _locked(db: Session, study_id: int) -> Study:
    return db.get_one(Study, study_id, with_for_update={"key_share": True})


@handles(BuildPools)
def build(claim: Claim, job: BuildPools) -> Steps:
    yield from building(job.build_id)
    with claim.finishing() as db:
        upkeep.queue(db, _locked(db, db.get_one(Build, job.build_id).study_id))


@handles(BuildFromCoco)
def build_from_coco(claim: Claim, job: BuildFromCoco) -> Steps:
    with transaction() as db:
        listed = db.scalar(select(BuildItem.id).filter_by(build_id=job.build_id).limit(1))
    if not listed:
        folder = settings().coco_dir
        while not (folder or coco.download_index(until=time.monotonic() + 1)):
            yield Step("Downloading COCO's index")
        items = coco.items(folder, job.count, job.step)
        with transaction() as db:
            claim.note(db)
            builds.add_items(db, db.get_one(Build, job.build_id), items, "COCO lists no photos.")
    yield from build(claim, job) or ()


@handles(CheckPools)
def check_pools(claim: Claim, job: CheckPools) -> Steps:
    yield from probe.check_pools(job.study_id)
    _finish(claim, job, upkeep.check_is_due)


@handles(ScoreForAdvice)
def score_for_advice(claim: Claim, job: ScoreForAdvice) -> Steps:
    yield from advice.score_pictures(job.study_id)
    _finish(claim, job, upkeep.scores_are_due)


def _finish(claim: Claim, job: ForStudy, is_due: Callable[[Session, Study], bool]) -> None:
    """Whoever changed the pools meanwhile has counted on this job."""
    with claim.finishing() as db:
        if is_due(db, _locked(db, job.study_id)):
            jobs.submit(db, job)


@handles(MakeDemo)
def demo(_claim: Claim, _job: MakeDemo) -> Steps:
    return build_demo(eraser)
