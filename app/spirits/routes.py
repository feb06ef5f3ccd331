"""The pages of Summon a spirit, and the researchers' map."""

from uuid import UUID

import numpy as np
from fastapi import APIRouter, Depends, Request, Response

from app.accounts.access import researcher
from app.erase import intake, service
from app.ground.errors import UserError
from app.jobs import service as jobs
from app.reports.files import data_url
from app.reports.heat import heat_png
from app.spirits.kinds import MapSpirits
from app.stimuli.service import pool_sizes
from app.studies.access import TheStudy
from app.tables.spirits import SpiritMap
from app.web.pages import page, redirect
from app.web.transactions import Db
from app.web.versions import Shown
from app.web.visitors import asker_of, visitor_of

router = APIRouter()
research_router = APIRouter(
    prefix="/research/studies/{slug}/spirits", dependencies=[Depends(researcher)]
)


@router.get("/spirits")
def start(request: Request) -> Response:
    return page(request, "spirits/start.html")


@router.post("/spirits")
async def send_photo(request: Request) -> Response:
    try:
        return redirect(f"/spirits/{await intake.from_form(request, summon=True)}")
    except UserError as error:
        return page(request, "spirits/start.html", error)


@router.get("/spirits/{photo_id}")
def spirit(request: Request, db: Db, photo_id: UUID) -> Response:
    state = service.state_of(db, service.owned(db, visitor_of(request), photo_id))
    return page(request, "spirits/photo.html", photo=state)


@router.post("/spirits/{photo_id}")
def summon(request: Request, db: Db, photo_id: UUID, shown: Shown = None) -> Response:
    service.request_spirit(db, asker_of(request), photo_id, shown)
    return redirect(f"/spirits/{photo_id}")


@research_router.get("")
def spirit_map(request: Request, db: Db, study: TheStudy) -> Response:
    found = db.get(SpiritMap, study.id)
    progress = found and jobs.progress_of(db, found.job)
    classes = [
        one | {"maps": [_drawn(np.array(grid)) for grid in one["places"]]}
        for one in (found and found.classes) or ()
    ]
    erasures = pool_sizes(db, study)["erased"]
    return page(
        request,
        "spirits/map.html",
        study=study,
        progress=progress,
        classes=classes,
        erasures=erasures,
    )


def _drawn(shares: np.ndarray) -> tuple[str, float]:
    return data_url(heat_png(shares / max(shares.max(), 1e-6)), "image/png"), shares.max()


@research_router.post("")
def draw_map(db: Db, study: TheStudy) -> Response:
    job = jobs.submit_once(db, MapSpirits(study_id=study.id))
    db.merge(SpiritMap(study_id=study.id, job_id=job.id, classes=None))
    return redirect(f"/research/studies/{study.slug}/spirits")
