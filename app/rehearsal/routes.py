"""The button that rehearses a study, and the page that then offers the files."""

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy import func, select

from app.accounts.access import researcher
from app.ground.errors import NotFound
from app.jobs import results
from app.jobs import service as jobs
from app.rehearsal.cast import refuse_if_unready
from app.rehearsal.kinds import USUAL_PARTICIPANTS, Rehearse
from app.studies.access import TheStudy
from app.tables.jobs import Job, KeptResult
from app.tables.studies import Study
from app.web.pages import page, redirect
from app.web.transactions import Db
from app.web.versions import version_of

router = APIRouter(prefix="/research/studies/{slug}/rehearsal", dependencies=[Depends(researcher)])


def _stamp_of(study: Study) -> str:
    return version_of(study.protocol_hash, study.pool_version)


@router.post("")
def rehearse(db: Db, study: TheStudy) -> Response:
    refuse_if_unready(db, study)
    now = db.scalars(select(func.now())).one()
    if result := results.current(db, Rehearse(study_id=study.id), _stamp_of(study), now):
        jobs.retry(db, result.job_id)
    return redirect(f"/research/studies/{study.slug}/rehearsal")


@router.get("")
def latest(request: Request, db: Db, study: TheStudy) -> Response:
    kept = select(KeptResult).filter_by(study_id=study.id).join(Job).filter_by(kind=Rehearse.name)
    is_current = KeptResult.stamp == _stamp_of(study)
    if not (result := db.scalar(kept.order_by(is_current.desc(), KeptResult.id.desc()).limit(1))):
        raise NotFound("This study has no rehearsal. Start one from its overview.")
    return page(
        request,
        "research/rehearsal.html",
        study=study,
        result=result,
        outdated=result.stamp != _stamp_of(study),
        progress=jobs.progress_of(db, result.job),
        participants=USUAL_PARTICIPANTS,
    )
