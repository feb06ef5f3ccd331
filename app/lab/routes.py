"""The embedding lab's pages."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from app.accounts.access import researcher
from app.ground.database import transaction
from app.ground.errors import NotFound
from app.jobs import service as jobs
from app.lab import limits, service
from app.media.uploaded import files_in, form_with_files
from app.reports.files import report_file
from app.studies import service as studies
from app.web.pages import SLUG, RowId, Text, attachment, page, redirect, text_in
from app.web.transactions import Db

HOME = "/research/lab"
router = APIRouter(prefix=HOME, dependencies=[Depends(researcher)])

SETS = ("first", "second")


@router.get("")
def runs(request: Request, db: Db) -> Response:
    found = {"runs": service.latest(db), "studies": studies.everything(db)}
    limit = {"fewest": limits.FEWEST, "most": limits.MOST}
    return page(request, "lab/runs.html", encoders=limits.ENCODERS, **found, **limit)


@router.post("/upload")
async def upload(request: Request) -> Response:
    def start(form: FormData) -> int:
        titles = [text_in(form, f"{name}_title")[:60] or name.capitalize() for name in SETS]
        sets = [files_in(form, name) for name in SETS]
        with transaction() as db:
            return service.from_uploads(db, titles, sets, text_in(form, "encoder")).id

    async with form_with_files(request) as form:
        return redirect(f"{HOME}/{await run_in_threadpool(start, form)}")


@router.post("/study")
def compare_pools(
    db: Db, study: Annotated[str, Form(pattern=SLUG)], encoder: Text = ""
) -> Response:
    run = service.from_study(db, studies.by_slug(db, study), encoder)
    return redirect(f"{HOME}/{run.id}")


@router.get("/{run_id}")
def report(request: Request, db: Db, run_id: RowId) -> Response:
    run = service.by_id(db, run_id)
    assert run.job is not None
    placements = service.placements(db, run)
    # While the page only asks how far the work is, the report itself stays at home.
    whole = run.plot_key and "x-part" not in request.headers
    return page(
        request,
        "lab/run.html",
        run=run,
        progress=jobs.progress_of(db, run.job),
        plot=whole and service.plot_html(db, run),
        sections=[section["html"] for section in run.sections],
        tables=[section["name"] for section in run.sections],
        placements=placements,
        placing=any(one.job and not one.job.finished_at for one in placements),
        version=len(run.sections) + sum(bool(one.point) for one in placements),
    )


@router.get("/{run_id}/report.html")
def download(db: Db, run_id: RowId) -> Response:
    run = service.by_id(db, run_id)
    body = service.plot_html(db, run) + "".join(section["html"] for section in run.sections)
    return attachment(report_file(run.title, body), f"lab-{run.id}.html")


@router.get("/{run_id}/{name}.csv")
def table(db: Db, run_id: RowId, name: limits.TableName) -> Response:
    for section in service.by_id(db, run_id).sections:
        if section["name"] == name:
            return attachment(section["csv"], f"lab-{run_id}-{name}.csv")
    raise NotFound("This report has no such table yet.")


@router.post("/{run_id}/upload")
async def place(request: Request, run_id: RowId) -> Response:
    def start(form: FormData) -> None:
        with transaction() as db:
            service.place(db, service.by_id(db, run_id, lock=True), files_in(form, "picture"))

    async with form_with_files(request) as form:
        await run_in_threadpool(start, form)
    return redirect(f"{HOME}/{run_id}")


@router.post("/{run_id}/delete")
def delete(db: Db, run_id: RowId) -> Response:
    service.remove(db, service.by_id(db, run_id, lock=True))
    return redirect(HOME)
