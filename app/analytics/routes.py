"""The results page, its downloads, and the power calculator."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from app.accounts.access import researcher
from app.analytics import service
from app.analytics.filters import FLAG_TITLES, Filters
from app.analytics.report.figure_list import FIGURES
from app.ground.errors import Unavailable, UserError
from app.tables.studies import ARM_TITLES
from app.web.pages import RowId, Slug, attachment, page, redirect

router = APIRouter(prefix="/research", dependencies=[Depends(researcher)])

Chosen = Annotated[Filters, Query()]
FileName = Annotated[str, Path(pattern=r"^[a-z0-9_]{1,60}\.(csv|md|tex|svg|pdf|html|json)$")]
POWER_DEFAULTS = {
    "learning_rate": "0.026",
    "trials": "20",
    "pictures": "200",
    "first_accuracy": "0.72",
}


@router.get("/studies/{slug}/results")
async def results(request: Request, slug: Slug, filters: Chosen) -> Response:
    study = await service.study_named(slug)
    try:
        found = await service.for_the_page(study, filters)
    except Unavailable as error:
        # With a failing status, a page that is waiting would go on asking and never show this.
        return page(request, "analytics/waiting.html", study=study, problem=error)
    if found is None:
        return page(request, "analytics/waiting.html", study=study)
    options = {"filters": filters, "flags": FLAG_TITLES, "arms": ARM_TITLES}
    return page(request, "analytics/results.html", study=study, figures=FIGURES, **options, **found)


@router.post("/studies/{slug}/results")
async def work_out_again(request: Request, slug: Slug, filters: Chosen) -> Response:
    await service.try_again(await service.study_named(slug), filters)
    return redirect(f"{request.url.path}?{request.url.query}")


@router.get("/studies/{slug}/results/{name}")
async def download(slug: Slug, name: FileName, filters: Chosen) -> Response:
    content = await service.current_file(await service.study_named(slug), filters, name)
    return attachment(content, f"{slug}-{name}")


@router.get("/studies/{slug}/results/{result_id}/{name}")
async def download_as_shown(slug: Slug, result_id: RowId, name: FileName) -> Response:
    content = await service.file_of(await service.study_named(slug), result_id, name)
    return attachment(content, f"{slug}-{name}")


@router.get("/studies/{slug}/trials.{suffix}")
async def export(slug: Slug, suffix: Literal["csv", "parquet"], filters: Chosen) -> Response:
    return await service.export(await service.study_named(slug), filters, suffix)


@router.get("/codebook.csv")
def codebook() -> Response:
    return attachment(service.codebook_csv(), "codebook.csv")


@router.get("/power")
async def power(
    request: Request, power: Annotated[float, Query(ge=0.5, le=0.99)] = 0.8
) -> Response:
    asked = {k: v for k in (*POWER_DEFAULTS, "two_arms") if (v := request.query_params.get(k))}
    context = {"values": asked or POWER_DEFAULTS, "power": power}
    try:
        needed = await service.task("participants_needed", asked, power) if asked else None
    except UserError as error:
        return page(request, "analytics/power.html", error, **context)
    return page(request, "analytics/power.html", needed=needed, **context)
