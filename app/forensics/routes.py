"""The admin's forensics pages."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from app.accounts.access import admin
from app.forensics import history, service
from app.forensics.fingerprints import shipped_fingerprints, spectrum_png
from app.forensics.stats.calibration import (
    SMALLEST_JUDGED,
    VERDICTS,
    Question,
    name_of,
    rates_in_words,
)
from app.ground.database import transaction
from app.jobs import service as jobs
from app.media import store
from app.media.uploaded import files_in, form_with_files
from app.reports.files import data_url, report_file
from app.studies import service as studies
from app.web.isolation import Isolated
from app.web.pages import SLUG, RowId, attachment, page, picture, redirect, text_in
from app.web.transactions import Db

HOME = "/admin/forensics"
router = APIRouter(prefix=HOME, dependencies=[Depends(admin)])

Searched = Annotated[history.Search, Query()]
_fitter = Isolated(1, 120, may_wait=5, failure="The calibration did not finish.")


@router.get("")
def pictures(request: Request, db: Db, search: Searched) -> Response:
    found = history.page_of(db, search)
    return page(
        request,
        "forensics/pictures.html",
        pictures=found[: history.PAGE_SIZE],
        more=len(found) > history.PAGE_SIZE,
        search=search,
        upload_size=search.scan and found and service.progress_of(db, found[0].scan).total,
        verdicts=VERDICTS,
    )


@router.get("/history.csv")
def export(db: Db, search: Searched) -> Response:
    return attachment(history.as_csv(db, search), "detections.csv")


@router.post("/upload")
async def upload(request: Request) -> Response:
    def start(form: FormData) -> str:
        with transaction() as db:
            search = history.Search(scan=service.scan_pictures(db, files_in(form, "files")).id)
            first, *others = history.page_of(db, search)
        return f"{HOME}?scan={search.scan}" if others else f"{HOME}/pictures/{first.id}"

    async with form_with_files(request) as form:
        return redirect(await run_in_threadpool(start, form))


@router.get("/pictures/{picture_id}")
def one_picture(request: Request, db: Db, picture_id: RowId) -> Response:
    found = history.one(db, picture_id)
    assert found.scan.job is not None
    progress = jobs.progress_of(db, found.scan.job)
    return page(
        request,
        "forensics/picture.html",
        picture=found,
        progress=progress,
        smallest=SMALLEST_JUDGED,
    )


@router.get("/pictures/{picture_id}/{view}")
def view_of_picture(
    db: Db, picture_id: RowId, view: Literal["preview", "generated_map", "erased_map", "spectrum"]
) -> Response:
    key = getattr(history.one(db, picture_id), f"{view}_key")
    return picture(store.get(key), "image/png" if view == "spectrum" else "image/jpeg")


@router.get("/sets")
def labelled_sets(request: Request, db: Db) -> Response:
    return page(request, "forensics/sets.html", scans=service.latest(db, "labelled"))


@router.post("/sets/upload")
async def upload_set(request: Request) -> Response:
    def start(form: FormData) -> int:
        question: Question = "erased" if form.get("question") == "erased" else "generated"
        title = text_in(form, "title")
        with transaction() as db:
            return service.scan_labelled(db, files_in(form, "files"), title, question).id

    async with form_with_files(request) as form:
        return redirect(f"{HOME}/scans/{await run_in_threadpool(start, form)}")


@router.get("/studies")
def games(request: Request, db: Db) -> Response:
    scans = {scan.study_id: scan for scan in service.latest(db, "study")}
    return page(request, "forensics/studies.html", studies=studies.everything(db), scans=scans)


@router.post("/studies")
def play_study(db: Db, study: Annotated[str, Form(pattern=SLUG)]) -> Response:
    scan = service.scan_study(db, studies.by_slug(db, study, lock=True))
    return redirect(f"{HOME}/scans/{scan.id}")


@router.get("/scans/{scan_id}")
def one_scan(request: Request, db: Db, scan_id: RowId) -> Response:
    scan = service.by_id(db, scan_id)
    progress = service.progress_of(db, scan)
    if scan.purpose == "pictures":
        return redirect(f"{HOME}?scan={scan.id}")
    report = scan.report_key and store.get(scan.report_key).decode()
    return page(request, "forensics/scan.html", scan=scan, progress=progress, report=report)


@router.get("/scans/{scan_id}/results.{suffix}")
def download(db: Db, scan_id: RowId, suffix: Literal["html", "csv"]) -> Response:
    scan = service.by_id(db, scan_id)
    if suffix == "csv":
        return attachment(store.get(scan.csv_key), f"scan-{scan.id}.csv")
    report = report_file(scan.title, store.get(scan.report_key).decode())
    return attachment(report, f"scan-{scan.id}.html")


@router.post("/scans/{scan_id}/resume")
def resume(db: Db, scan_id: RowId) -> Response:
    jobs.retry(db, service.by_id(db, scan_id).job_id)
    return redirect(f"{HOME}/scans/{scan_id}")


@router.post("/scans/{scan_id}/delete")
def delete(db: Db, scan_id: RowId) -> Response:
    service.remove(db, scan := service.by_id(db, scan_id, lock=True))
    return redirect(HOME + {"pictures": "", "labelled": "/sets", "study": "/studies"}[scan.purpose])


@router.post("/scans/{scan_id}/calibrate")
async def calibrate(scan_id: RowId) -> Response:
    await _fitter.run("app.forensics.tasks:calibrate_on", scan_id)
    return redirect(f"{HOME}/detectors")


@router.get("/detectors")
def detectors(request: Request, db: Db) -> Response:
    calibrations, own = service.calibrations(db), service.own_calibrations(db)
    known = shipped_fingerprints() | service.fingerprints_of(db)
    return page(
        request,
        "forensics/detectors.html",
        calibrations=calibrations,
        own=own,
        rates_in_words=rates_in_words,
        name_of=name_of,
        fingerprints={
            name: data_url(spectrum_png(known[name]), "image/png") for name in sorted(known)
        },
    )


@router.post("/calibrations/{calibration_id}/undo")
def undo(db: Db, calibration_id: RowId) -> Response:
    service.undo_calibration(db, calibration_id)
    return redirect(f"{HOME}/detectors")
