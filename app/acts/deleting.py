"""Deleting a study, with all that was collected in it or made from it."""

from typing import Any

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from app.forensics import service as forensics
from app.ground.errors import Conflict
from app.jobs import results
from app.jobs import service as jobs
from app.lab import service as lab
from app.media import store
from app.studies import service as studies
from app.tables.base import references_to
from app.tables.experiment import Answer, Participant
from app.tables.forensics import Scan
from app.tables.jobs import Job
from app.tables.lab import LabPicture, LabRun
from app.tables.spirits import SpiritMap
from app.tables.stimuli import Build, BuildItem, Rendition, Stimulus
from app.tables.studies import PagePicture, Study


def what_keeps(db: Session, study: Study) -> str | None:
    if study.is_demo:
        return "The demo study cannot be deleted."
    if study.state == "open":
        return "An open study cannot be deleted. Close it first."
    if later := db.scalar(select(Study.title).filter_by(follows_id=study.id).limit(1)):
        return f"This study cannot be deleted while “{later}” follows it."
    return None


def locked_for_deleting(db: Session, slug: str) -> Study:
    """Its builds come first, as a worker holds its build while it waits for the study."""
    its_builds = select(Build.id).join(Study).where(Study.slug == slug)
    db.execute(its_builds.order_by(Build.id).with_for_update(of=Build))
    return studies.by_slug(db, slug, lock=True)


def delete_study(db: Session, study: Study) -> None:
    if reason := what_keeps(db, study):
        raise Conflict(reason)
    results.forget_answers(db, study.id)
    people, pictures, builds = (
        select(table.id).where(table.study_id == study.id)
        for table in (Participant, Stimulus, Build)
    )
    its_jobs = (Job.arguments["study_id"].as_integer() == study.id) | Job.id.in_(
        builds.with_only_columns(Build.job_id)
    )
    for job_id in db.scalars(select(Job.id).where(Job.finished_at.is_(None), its_jobs)).all():
        jobs.cancel(db, job_id)
    for scan in db.scalars(select(Scan).filter_by(study_id=study.id)).all():
        forensics.remove(db, scan)
    shown_in = select(LabPicture.run_id).where(LabPicture.stimulus_id.in_(pictures))
    for run in db.scalars(select(LabRun).where(LabRun.id.in_(shown_in)).with_for_update()).all():
        lab.remove(db, run)
    db.flush()
    db.execute(people.with_for_update())  # a preview's answer may be on its way
    _delete(db, Answer, Answer.participant_id.in_(people))
    _delete(db, Rendition, Rendition.stimulus_id.in_(pictures))
    _delete(db, BuildItem, BuildItem.build_id.in_(builds))
    for table in (Participant, Stimulus, Build, SpiritMap, PagePicture):
        _delete(db, table, table.study_id == study.id)
    db.delete(study)
    db.flush()


def _delete(db: Session, table: Any, which: ColumnElement[bool]) -> None:
    """Their files go too, unless a copy of the study or anything else holds them."""
    for column in references_to("media.key"):
        if column.table is table.__table__:
            store.release(db, *db.scalars(select(column).where(which)))
    db.execute(delete(table).where(which), execution_options={"synchronize_session": False})
