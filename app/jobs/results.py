"""Jobs' results, kept as named files in the store for as long as they may be served."""

import hashlib
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from sqlalchemy import ColumnElement, delete, exists, func, select
from sqlalchemy.orm import Session, aliased

from app.ground.database import transaction
from app.ground.errors import Unavailable
from app.ground.paths import TEMPLATES
from app.jobs import service as jobs
from app.jobs.claims import Claim
from app.jobs.kinds import KINDS, ForStudy, Kind
from app.media import store
from app.tables.forensics import Scan
from app.tables.jobs import Job, KeptFile, KeptResult
from app.tables.studies import Study

KEPT_FOR = timedelta(days=7)
# A page that is still open loads its figures and downloads from the results that it shows.
REPLACED_KEPT_FOR = timedelta(hours=1)


@cache
def _code() -> bytes:
    """Other code would work out other results, or read these wrongly."""
    files = *Path(__file__).parents[1].rglob("*.py"), *TEMPLATES.rglob("*.html")
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()


def _question(work: Kind) -> str:
    return hashlib.sha256(_code() + f"{work.name} {work.model_dump_json()}".encode()).hexdigest()


def _begun() -> ColumnElement[bool]:
    return exists().where(KeptFile.result_id == KeptResult.id)


def current(db: Session, work: Kind, stamp: str, as_of: datetime) -> KeptResult | None:
    """The result for the data that had this stamp at that time, asked for if there is none.

    None while an older one has yet to give its first file: data that change every second would
    otherwise start a job every second.
    """
    question, study_id = _question(work), work.study_id if isinstance(work, ForStudy) else None
    same = select(KeptResult).filter_by(question=question).order_by(KeptResult.id).limit(1)
    fresh = same.where((KeptResult.stamp == stamp) | (KeptResult.created_at >= as_of))
    if found := db.scalar(fresh):
        return found
    _lock(db, study_id)
    db.execute(select(func.pg_advisory_xact_lock(func.hashtext(question))))
    found = db.scalar(fresh)
    if found or db.scalar(same.join(Job).where(Job.finished_at.is_(None), ~_begun())):
        return found
    found = KeptResult(question=question, stamp=stamp, study_id=study_id, job=jobs.submit(db, work))
    db.add(found)
    db.flush()
    return found


def latest(db: Session, work: Kind) -> KeptResult | None:
    """Of those that have something to show, whether or not it is current."""
    same = select(KeptResult).filter_by(question=_question(work)).where(_begun())
    return db.scalar(same.order_by(KeptResult.id.desc()).limit(1))


def read(db: Session, result: KeptResult | None, name: str) -> bytes | None:
    key = result and db.scalar(select(KeptFile.key).filter_by(result_id=result.id, name=name))
    return store.get(key) if key else None


def keep(claim: Claim, name: str, content: bytes) -> None:
    """For a handler. The file can be served at once, while the job goes on to others."""
    question = _question(KINDS[claim.kind].model_validate(claim.arguments))
    with transaction() as db:
        claim.note(db)  # dropping a result cancels its job, so nothing is stored after that
        ours = select(KeptResult.id).filter_by(job_id=claim.id, question=question)
        if (result_id := db.scalar(ours)) is None:
            raise Unavailable(
                "This site is being upgraded. Try again once all of it has restarted."
            )
        key = store.put(db, content)
        if from_an_earlier_attempt := db.get(KeptFile, (result_id, name)):
            store.release(db, from_an_earlier_attempt.key)
        db.merge(KeptFile(result_id=result_id, name=name, key=key))


def forget_answers(db: Session, study_id: int) -> None:
    """Call this in the transaction that deletes any of a study's answers. Whatever was worked
    out from them goes too, even if it is still being worked out."""
    _lock(db, study_id)
    _drop(db, KeptResult.study_id == study_id)
    # Its pictures stay scored, so only the comparison with people is made again.
    for scan in db.scalars(select(Scan).filter_by(study_id=study_id).with_for_update(of=Scan)):
        assert scan.job is not None
        store.release(db, scan.report_key, scan.csv_key)
        scan.report_key = scan.csv_key = scan.finished_at = None
        jobs.restart(db, scan.job)


def drop_old(db: Session) -> None:
    newer = aliased(KeptResult)
    replaced = exists().where(
        newer.question == KeptResult.question,
        newer.id > KeptResult.id,
        newer.created_at < func.now() - REPLACED_KEPT_FOR,
    )
    _drop(db, replaced | (KeptResult.created_at < func.now() - KEPT_FOR))


def _lock(db: Session, study_id: int | None) -> None:
    """A result that is asked for during a deletion must wait, or its job could read what is
    being deleted. Enrolling and answering do not wait for this kind of lock."""
    db.execute(select(Study.id).filter_by(id=study_id).with_for_update(key_share=True))


def _drop(db: Session, which: ColumnElement[bool]) -> None:
    dropped = db.scalars(select(KeptResult).where(which).order_by(KeptResult.id)).all()
    for result in dropped:
        jobs.cancel(db, result.job_id)
    if ids := [result.id for result in dropped]:
        files = delete(KeptFile).where(KeptFile.result_id.in_(ids))
        store.release(db, *db.scalars(files.returning(KeptFile.key)))
        db.execute(delete(KeptResult).where(KeptResult.id.in_(ids)))
