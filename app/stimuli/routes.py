"""The researcher's pages for a study's pools."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from app.accounts.access import admin, researcher
from app.ground.database import transaction
from app.ground.errors import NotFound
from app.ground.objects import GROUPS, class_named
from app.ground.settings import settings
from app.jobs import service as jobs
from app.media import store
from app.media.uploaded import MAX_LOOSE_FILES, files_in, form_with_files
from app.stimuli import builds, intake, readiness, readings, service, upkeep
from app.stimuli.kinds import BuildFromCoco, CheckPools, ScoreForAdvice
from app.stimuli.supply import pools_of
from app.studies import service as studies
from app.studies.access import TheStudy
from app.tables.stimuli import Kind, Stimulus
from app.web.pages import PageNumber, RowId, Slug, Text, page, picture, redirect
from app.web.transactions import Db

router = APIRouter(prefix="/research/studies/{slug}/pools", dependencies=[Depends(researcher)])

_NO_NUL = r"^[^\x00]*$"
NO_PHOTOS = "There are no pictures in what you sent."
NOTHING_READY_MADE = f"Found nothing to add. {intake.LAYOUTS}"


def _tagged(
    tag: Annotated[str, Query(pattern=_NO_NUL)] = "",
    value: Annotated[str, Query(pattern=_NO_NUL)] = "",
) -> dict[str, str]:
    return {tag: value} if tag else {}


Tagged = Annotated[dict[str, str], Depends(_tagged)]


def _back_to(request: Request, slug: str, stimulus: Stimulus) -> Response:
    """The form's address repeats the page and the tag of the list that it was on."""
    pool = f"/research/studies/{slug}/pools/{stimulus.kind}"
    return redirect(f"{pool}?{request.query_params}#picture-{stimulus.id}")


def _back(slug: str) -> Response:
    return redirect(f"/research/studies/{slug}/pools")


@router.get("")
def pools(request: Request, db: Db, study: TheStudy) -> Response:
    return page(
        request,
        "research/pools.html",
        study=study,
        sizes=service.pool_sizes(db, study),
        warnings=readiness.warnings(pools_of(db, study)),
        reports=builds.reports(db, study),
        history=service.history(db, study),
        shares=len(builds.approved_shares(db, study)),
        groups=GROUPS,
        nouns=readings.POOL_NOUNS,
        tags=service.tag_counts(db, study),
        findings=readings.findings(study),
        check_is_due=upkeep.check_is_due(db, study),
        scores_are_due=upkeep.scores_are_due(db, study),
        scoring=jobs.pending(db, ScoreForAdvice(study_id=study.id)),
        pools_differ=readings.pools_differ(study),
        imbalances=readings.imbalances,
        checking=jobs.pending(db, CheckPools(study_id=study.id)),
        has_coco=settings().coco_dir is not None,
        max_files=MAX_LOOSE_FILES,
    )


@router.post("/upload")
async def upload(request: Request, slug: Slug) -> Response:
    async with form_with_files(request) as form:
        await run_in_threadpool(_start_from_upload, slug, form)
    return _back(slug)


def _start_from_upload(slug: str, form: FormData) -> None:
    use, wanted = form.get("use"), str(form.get("object", ""))
    with transaction() as db:
        files = intake.Stored(db, files_in(form, "files"))
        object_class = class_named(wanted) if wanted else None
        build = builds.create(db, studies.by_slug(db, slug), "Upload", object_class)
        if use == "pairs":
            builds.add_items(db, build, intake.ready_made(files), NOTHING_READY_MADE)
        elif use == "real":
            builds.add_items(db, build, intake.photos(files, "real"), NO_PHOTOS)
        else:
            builds.add_items(db, build, intake.ready_made(files, or_split=True), NO_PHOTOS)
        builds.queue(db, build)


@router.post("/shares")
def add_shares(
    db: Db, study: TheStudy, worst_rating: Annotated[int, Form(ge=1, le=5)] = 5
) -> Response:
    build = builds.create(db, study, "Approved shares")
    items = builds.approved_shares(db, study, worst_rating)
    builds.add_items(db, build, items, "There are no new approved shares with such a rating.")
    builds.queue(db, build)
    return _back(study.slug)


@router.post("/coco")
def add_coco(
    db: Db,
    study: TheStudy,
    count: Annotated[int, Form(ge=2, le=5000)],
    use: Annotated[Literal["split", "real"], Form()],
    object: Text = "",
) -> Response:
    object_class = class_named(object) if object else None
    build = builds.create(db, study, "COCO val2017", object_class)
    work = BuildFromCoco(build_id=build.id, count=count, step="real" if use == "real" else "survey")
    build.job = jobs.submit(db, work)
    return _back(study.slug)


@router.post("/builds/{build_id}/resume")
def resume(db: Db, study: TheStudy, build_id: RowId) -> Response:
    builds.resume(db, study, build_id)
    return _back(study.slug)


@router.post("/check")
def check(db: Db, slug: Slug) -> Response:
    upkeep.queue(db, studies.by_slug(db, slug, lock=True))
    return _back(slug)


@router.get("/{kind}")
def pictures(
    request: Request, db: Db, study: TheStudy, kind: Kind, tags: Tagged, number: PageNumber = 1
) -> Response:
    found = service.listing(db, study, kind, number, tags)
    shown, more = found[: service.PAGE_SIZE], len(found) > service.PAGE_SIZE
    return page(
        request,
        "research/pictures.html",
        study=study,
        kind=kind,
        noun=readings.POOL_NOUNS[kind],
        tags=tags,
        stimuli=shown,
        number=number,
        more=more,
    )


@router.get("/pictures/{stimulus_id}/{version}.jpg")
def stimulus_picture(
    db: Db, study: TheStudy, stimulus_id: RowId, version: Literal["shown", "original"]
) -> Response:
    stimulus = service.one(db, study, stimulus_id)
    rendition = service.least_cropped(stimulus)
    if version == "original" and not stimulus.may_show_original:
        raise NotFound("Its owner did not agree to the original being shown.")
    return picture(
        store.get(rendition.picture_key if version == "shown" else rendition.original_key)
    )


@router.post("/pictures/{stimulus_id}/rate")
def rate(
    request: Request,
    db: Db,
    study: TheStudy,
    stimulus_id: RowId,
    rating: Annotated[int, Form(ge=1, le=5)],
) -> Response:
    stimulus = service.one(db, study, stimulus_id)
    stimulus.rating = rating
    return _back_to(request, study.slug, stimulus)


@router.post("/pictures/{stimulus_id}/{change}")
def retire_or_bring_back(
    request: Request,
    db: Db,
    slug: Slug,
    stimulus_id: RowId,
    change: Literal["retire", "bring-back"],
) -> Response:
    study = studies.by_slug(db, slug, lock=True)
    stimulus = service.one(db, study, stimulus_id)
    if stimulus.share_id:  # this moves a share into or out of the public gallery
        admin(request.state.user)
    done = "Retired" if change == "retire" else "Brought back"
    request.state.action = f"{done} picture {stimulus.id} of {study.title}"
    if change == "retire":
        service.retire(db, stimulus)
        readiness.refuse_if_stranded(db, study)
    else:
        service.bring_back(db, stimulus)
    upkeep.queue(db, study)
    return _back_to(request, slug, stimulus)
