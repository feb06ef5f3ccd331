"""What must follow a change to a study's pools: the pool check, and scores for advice."""

from sqlalchemy import Select, Text, cast, exists, func, select
from sqlalchemy.dialects.postgresql import aggregate_order_by
from sqlalchemy.orm import Session

from app.jobs import service as jobs
from app.stimuli.kinds import CheckPools, ScoreForAdvice
from app.stimuli.service import in_play, pool_sizes
from app.studies.service import protocol_of
from app.tables.pool_check import PoolCheck
from app.tables.stimuli import FAKE_KINDS, Stimulus
from app.tables.studies import Study


def unscored(study_id: int) -> Select[Stimulus]:
    return select(Stimulus).where(in_play(study_id), Stimulus.detector_chances.is_(None))


def scores_are_due(db: Session, study: Study) -> bool:
    has_advice = any(block.advice for block in protocol_of(study).trial_blocks)
    return has_advice and bool(db.scalar(select(exists(unscored(study.id)))))


def digest(db: Session, study: Study) -> str:
    """Changes with which pictures are in play. The pools' version also rises with their scores."""
    ids = func.array_agg(aggregate_order_by(Stimulus.id, Stimulus.id))
    return db.scalar(select(func.md5(cast(ids, Text))).where(in_play(study.id))) or ""


def check_is_due(db: Session, study: Study) -> bool:
    check = study.pool_check
    if check and (check.pool_version == study.pool_version or check.digest == digest(db, study)):
        return False
    sizes = pool_sizes(db, study)
    can_be_checked = min(sizes["real"], max(sizes[kind] for kind in FAKE_KINDS)) >= PoolCheck.FEWEST
    return can_be_checked or bool(check and check.failed)


def queue_scoring(db: Session, study: Study) -> None:
    if scores_are_due(db, study):
        jobs.submit_once(db, ScoreForAdvice(study_id=study.id))


def queue(db: Session, study: Study) -> None:
    """Hold the study's lock, so that a job that is just ending cannot miss the change."""
    if check_is_due(db, study):
        jobs.submit_once(db, CheckPools(study_id=study.id))
    queue_scoring(db, study)
