"""Health, readiness, metrics, and the admins' overview."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import func, select

from app.accounts.access import admin, token_holder
from app.jobs import overview
from app.jobs import service as jobs
from app.operations import checks, metrics
from app.tables.operations import Action
from app.web.pages import PageNumber, RowId, page, redirect
from app.web.transactions import Db

router = APIRouter()
admin_router = APIRouter(prefix="/admin/system", dependencies=[Depends(admin)])

ACTIONS_A_PAGE = 100


@router.get("/healthz")
async def health() -> dict[str, bool]:
    return {"alive": True}


@router.get("/readyz")
def readiness() -> Response:
    """Only yes or no for each part: the reasons are for admins."""
    found = checks.findings(*checks.ESSENTIAL, "queue", "workers")
    ready = all(one.ok for one in found if one.essential)
    return JSONResponse({one.part: one.ok for one in found}, 200 if ready else 503)


@router.get("/metrics")
def prometheus(_: Annotated[object, Depends(token_holder)]) -> Response:
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


@admin_router.get("")
def system(request: Request, db: Db) -> Response:
    found = checks.findings(*checks.ESSENTIAL, "queue", "workers", "disk")
    return page(
        request,
        "operations/system.html",
        findings=found,
        workers=jobs.live_workers(db),
        lanes=overview.lanes(db),
        failures=overview.latest_failures(db),
        database_bytes=db.scalar(select(func.pg_database_size(func.current_database()))),
    )


@admin_router.post("/jobs/{job_id}/retry")
def retry(db: Db, job_id: RowId) -> Response:
    jobs.retry(db, job_id)
    return redirect("/admin/system")


@admin_router.get("/actions")
def actions(request: Request, db: Db, number: PageNumber = 1) -> Response:
    latest = select(Action).order_by(Action.id.desc()).offset((number - 1) * ACTIONS_A_PAGE)
    found = db.scalars(latest.limit(ACTIONS_A_PAGE + 1)).all()
    shown, more = found[:ACTIONS_A_PAGE], len(found) > ACTIONS_A_PAGE
    return page(request, "operations/actions.html", actions=shown, number=number, more=more)
