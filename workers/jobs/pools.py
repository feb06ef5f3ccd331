"""The researchers' jobs. A build runs a few seconds at a time, so visitors never wait
long for it."""

import time

from app.ground.settings import settings
from app.jobs import service as jobs
from app.stimuli import builds
from app.tables.stimuli import Build
from workers.jobs.claims import TURN_SECONDS, Claim
from workers.jobs.erasing import eraser
from workers.pools import coco, probe
from workers.pools.building import advance
from workers.pools.demo import build_demo


def build(claim: Claim, build_id: int) -> None:
    while (more := advance(build_id, eraser)) and time.monotonic() < claim.started + TURN_SECONDS:
        pass
    with claim.finishing() as db:
        build = db.get_one(Build, build_id)
        if more:
            builds.queue(db, build)
        else:
            jobs.submit(db, "check_pools", "background", study_id=build.study_id)


def list_coco(claim: Claim, build_id: int, count: int, step: str) -> None:
    folder = settings().coco_dir
    ready = folder or coco.download_index(until=time.monotonic() + TURN_SECONDS)
    with claim.finishing() as db:
        build = db.get_one(Build, build_id)
        if ready:
            builds.add_items(db, build, coco.items(folder, count, step), "COCO lists no photos.")
            builds.queue(db, build)
        else:
            build.job = jobs.submit(db, claim.kind, "background", **claim.arguments)


def check_pools(claim: Claim, study_id: int) -> None:
    probe.check_pools(study_id)
    with claim.finishing():
        pass


def demo(claim: Claim) -> None:
    build_demo(eraser)
    with claim.finishing():
        pass
