"""The researcher's pages for running studies."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from app.accounts.access import researcher
from app.acts import deleting
from app.acts import studies as study_acts
from app.analytics.service import warm_up
from app.experiment import enrolment, monitoring, withdrawal
from app.experiment.cookies import as_participant
from app.experiment.pages import consent_page
from app.ground.errors import Conflict, NotFound
from app.stimuli import readiness, readings, upkeep
from app.stimuli.service import pool_sizes
from app.stimuli.supply import pools_of
from app.studies import service, summary, texts
from app.studies.access import TheStudy
from app.studies.protocol import CONSENT
from app.tables.studies import Study
from app.web.pages import PageNumber, Slug, Text, page, redirect
from app.web.transactions import Db
from app.web.versions import Shown, require_shown, version_of

router = APIRouter(prefix="/research", dependencies=[Depends(researcher)])


def _version_of(study: Study) -> str:
    return version_of(
        study.state, study.protocol_hash, study.pool_version, readings.pools_differ(study)
    )


@router.get("", dependencies=[Depends(warm_up)])
def studies(request: Request, db: Db) -> Response:
    rows = [
        (study, monitoring.participant_count(db, study), pool_sizes(db, study))
        for study in service.everything(db)
    ]
    return page(request, "research/studies.html", rows=rows)


@router.get("/studies/{slug}", dependencies=[Depends(warm_up)])
def overview(request: Request, db: Db, study: TheStudy, number: PageNumber = 1) -> Response:
    pools, latest = pools_of(db, study), monitoring.latest_participants(db, study, number)
    protocol = service.protocol_of(study)
    return page(
        request,
        "research/overview.html",
        study=study,
        version=_version_of(study),
        protocol=protocol,
        in_words=summary.block_in_words,
        has_stock_consent=protocol.consent == CONSENT,
        lacks_pictures=bool(texts.pictures_awaited(db, study)),
        kept_because=deleting.what_keeps(db, study),
        earlier=study.follows_id and db.get(Study, study.follows_id),
        held_out=pools.held_out_source,
        wanted=readiness.least_pictures(pools),
        unchecked=upkeep.check_is_due(db, study),
        scoring=upkeep.scores_are_due(db, study),
        enrolled=monitoring.participant_count(db, study),
        outcomes=monitoring.outcomes_by_arm(db, study),
        sizes=pool_sizes(db, study),
        problem=readiness.what_stops_play(db, study, pools),
        warnings=readiness.warnings(pools),
        failed_check=readings.pools_differ(study) and readings.pool_check_reading(study),
        latest=latest[: monitoring.PAGE_SIZE],
        number=number,
        more=len(latest) > monitoring.PAGE_SIZE,
    )


@router.post("/studies/{slug}/open")
def open_study(
    db: Db, slug: Slug, shown: Shown = None, despite_pool_check: Annotated[bool, Form()] = False
) -> Response:
    study = service.by_slug(db, slug, lock=True)
    if study.state == "draft":
        require_shown(shown, _version_of(study), "This study")
    study_acts.open_(db, study, despite_pool_check=despite_pool_check)
    return redirect(f"/research/studies/{slug}")


@router.post("/studies/{slug}/close")
def close_study(db: Db, slug: Slug) -> Response:
    study_acts.close(db, service.by_slug(db, slug, lock=True))
    return redirect(f"/research/studies/{slug}")


@router.post("/studies/{slug}/delete")
def delete_study(request: Request, db: Db, slug: Slug, shown: Shown = None) -> Response:
    study = deleting.locked_for_deleting(db, slug)
    require_shown(shown, _version_of(study), "This study")
    request.state.action = f"Deleted the study {study.title}"
    deleting.delete_study(db, study)
    return redirect("/research?deleted=1")


@router.get("/studies/{slug}/preview")
def preview_consent(request: Request, db: Db, study: TheStudy) -> Response:
    return consent_page(request, db, study)


@router.post("/studies/{slug}/preview")
def preview(
    request: Request, db: Db, study: TheStudy, arm: Annotated[str, Query()] = ""
) -> Response:
    db.refresh(study, with_for_update={"read": True, "key_share": True})
    names = service.protocol_of(study).arm_names
    if arm and arm not in names:
        raise NotFound("This study has no such arm.")
    if problem := readiness.what_stops_play(db, study, pools_of(db, study)):
        raise Conflict(problem)
    return as_participant(request, study, enrolment.enrol_preview(db, study, arm or names[0]))


@router.post("/studies/{slug}/forget")
def delete_a_participant(
    db: Db,
    study: TheStudy,
    external_id: Text = "",
    number: Annotated[int | None, Form(ge=1, lt=2**31)] = None,
) -> Response:
    withdrawal.withdraw_for(db, study, external_id.strip(), number)
    return redirect(f"/research/studies/{study.slug}")
