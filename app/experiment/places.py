"""Who holds a place in which arm. Those who have completed do, and those who are still at it."""

import secrets
from datetime import timedelta

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from app.experiment.links import TurnedAway
from app.studies.service import protocol_of
from app.tables.experiment import Answer, Participant
from app.tables.studies import Study

_PLACES = func.hashtext("places")
_MINUTE = timedelta(minutes=1)


def _held(db: Session, study: Study) -> dict[str, int]:
    held = (
        select(Participant.arm, func.count())
        .filter_by(study_id=study.id)
        .where(Participant.holds_place)
    )
    return dict(db.execute(held.group_by(Participant.arm)).all())


def refuse_if_full(db: Session, study: Study) -> None:
    if study.wanted_completions and sum(_held(db, study).values()) >= study.wanted_completions:
        raise TurnedAway("full", 409)


def take_place(db: Session, study: Study, arm: str | None = None) -> str:
    """In `arm`, or else in one of the emptiest arms, at random.

    While nobody drops out, that fills the arms in permuted blocks. A dropout leaves their arm the
    emptiest, so the next person takes their place.
    """
    names = protocol_of(study).arm_names
    choices = [arm] if arm else names
    if study.wanted_completions or len(choices) > 1:
        db.execute(select(func.pg_advisory_xact_lock(_PLACES, study.id)))
        refuse_if_full(db, study)
        held = _held(db, study)
        fewest = min(held.get(name, 0) for name in choices)
        choices = [name for name in choices if held.get(name, 0) == fewest]
    return secrets.choice(choices)


def resume(db: Session, study: Study, participant: Participant) -> None:
    """A dropout who comes back goes on in their arm, unless the study has filled up meanwhile."""
    take_place(db, study, participant.arm)
    participant.holds_place, participant.active_at = True, func.now()


def release_dropouts(db: Session) -> None:
    since = func.now() - Study.dropout_minutes * _MINUTE
    answered = exists().where(Answer.participant_id == Participant.id, Answer.answered_at > since)
    idle = (
        select(Participant.id)
        .join(Study)
        .where(Participant.holds_place, Participant.outcome.is_(None))
        .where(Participant.active_at < since, ~answered)
        .with_for_update(of=Participant, key_share=True, skip_locked=True)
    )
    db.execute(update(Participant).where(Participant.id.in_(idle)).values(holds_place=False))
