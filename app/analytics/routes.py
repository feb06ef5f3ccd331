"""The results page, its downloads, and the power calculator."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from app.accounts.access import researcher
from app.analytics import service
from app.analytics.filters import Filters
from app.analytics.flags import FLAG_TITLES
from app.analytics.kinds import Analyse, AnalyseWithMixedModel
from app.analytics.stats.scenario import TEMPLATES
from app.ground.errors import Unavailable, UserError
from app.studies.service import protocol_of
from app.web.pages import RowId, Slug, attachment, page, redirect

router = APIRouter(prefix="/research", dependencies=[Depends(researcher)])

Chosen = Annotated[Filters, Query()]
FileName = Annotated[str, Path(pattern=r"^[a-z0-9_]{1,60}\.(csv|md|tex|svg|pdf|html|json)$")]
POWER_FIELDS = "template effect learning_rate slope_spread trials pictures first_accuracy two_arms"


@router.get("/studies/{slug}/results")
async def results(request: Request, slug: Slug, filters: Chosen) -> Response:
    study = await service.study_named(slug)
    try:
        found = await service.for_the_page(Analyse(study_id=study.id, filters=filters))
    except Unavailable as error:
        # With a failing status, a page that is waiting would go on asking and never show this.
        return page(request, "analytics/waiting.html", study=study, problem=error)
    if found is None:
        return page(request, "analytics/waiting.html", study=study)
    options = {"filters": filters, "flags": FLAG_TITLES, "arms": protocol_of(study).arm_names}
    return page(request, "analytics/results.html", study=study, **options, **found)


@router.post("/studies/{slug}/results")
async def work_out_again(request: Request, slug: Slug, filters: Chosen) -> Response:
    study = await service.study_named(slug)
    await service.try_again(Analyse(study_id=study.id, filters=filters))
    return redirect(f"{request.url.path}?{request.url.query}")


@router.get("/studies/{slug}/mixed-model")
async def mixed_model(request: Request, slug: Slug, filters: Chosen) -> Response:
    """The results page fetches this part once the rest is shown."""
    study = await service.study_named(slug)
    try:
        found = await service.for_the_page(
            AnalyseWithMixedModel(study_id=study.id, filters=filters)
        )
    except Unavailable as error:
        found = {"failure": error}
    return page(request, "analytics/mixed.html", study=study, **found or {})


@router.post("/studies/{slug}/mixed-model")
async def fit_again(request: Request, slug: Slug, filters: Chosen) -> Response:
    study = await service.study_named(slug)
    await service.try_again(AnalyseWithMixedModel(study_id=study.id, filters=filters))
    return redirect(f"{request.url.path}?{request.url.query}")


@router.get("/studies/{slug}/results/{name}")
async def download(slug: Slug, name: FileName, filters: Chosen) -> Response:
    study = await service.study_named(slug)
    content = await service.current_file(Analyse(study_id=study.id, filters=filters), name)
    return attachment(content, f"{slug}-{name}")


@router.get("/studies/{slug}/results/{result_id}/{name}")
async def download_as_shown(slug: Slug, result_id: RowId, name: FileName) -> Response:
    content = await service.file_of(await service.study_named(slug), result_id, name)
    return attachment(content, f"{slug}-{name}")


@router.get("/studies/{slug}/trials.{suffix}")
async def export(slug: Slug, suffix: Literal["csv", "parquet"], filters: Chosen) -> Response:
    return await service.export(await service.study_named(slug), filters, suffix)


@router.get("/studies/{slug}/deposit.zip")
async def deposit(slug: Slug, own_pictures: bool = False) -> Response:
    return await service.deposit(await service.study_named(slug), own_pictures)


@router.get("/power")
async def power(
    request: Request, power: Annotated[float, Query(ge=0.5, le=0.99)] = 0.8
) -> Response:
    asked = {k: v for k in POWER_FIELDS.split() if (v := request.query_params.get(k))}
    context = {"values": asked, "power": power, "usual": TEMPLATES}
    try:
        advice = await service.task("tasks:power", asked, power) if asked else None
    except UserError as error:
        return page(request, "analytics/power.html", error, **context)
    return page(request, "analytics/power.html", advice=advice, **context)
