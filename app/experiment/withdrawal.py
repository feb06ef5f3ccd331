"""Deleting what a study knows of someone."""

from datetime import timedelta

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from app.experiment.links import TurnedAway
from app.ground.errors import NotFound, UserError
from app.jobs import results
from app.security.keys import keyed_hash
from app.stimuli.service import tally_again
from app.tables.experiment import Answer, PageVisit, Participant, Trial, enrolled_in
from app.tables.studies import Study

PREVIEW_LIFE = timedelta(hours=1)


def mark_of(study_id: int, external_id: str) -> str:
    """Stands in for the visitor of someone who withdrew, so that their ID is known again."""
    return keyed_hash(f"withdrew from {study_id} as {external_id}")


def withdraw(db: Session, study: Study, participant: Participant) -> None:
    """What stays is a count: their arm and the day. The demo is no study, and forgets even that."""
    if participant.outcome == "withdrew":
        return
    if not participant.is_preview:
        results.forget_answers(db, study.id)
    if participant.is_preview or study.is_demo:
        delete_participants(db, Participant.id == participant.id)
        return
    db.refresh(participant, with_for_update=True)
    # Locked first, so that an answer on its way is either deleted too or refused.
    db.execute(select(Trial.number).filter_by(participant_id=participant.id).with_for_update())
    for table in (Answer, Trial, PageVisit):
        db.execute(delete(table).filter_by(participant_id=participant.id))
    tally_again(db, study)
    # A follow-up's record has their ID, and would say who withdrew.
    db.execute(update(Participant).filter_by(earlier_id=participant.id).values(earlier_id=None))
    if participant.external_id:
        participant.visitor = mark_of(study.id, participant.external_id)
    participant.external_id = participant.address_hash = participant.prolific_session = None
    participant.link_parameters = participant.earlier_id = participant.page_shown_at = None
    participant.prolific_study = participant.prolific_study and ""
    participant.other_visitors, participant.seen_before, participant.step = [], [], 0
    participant.holds_place = participant.failed_question = participant.saw_results = False
    day = participant.consented_at.replace(hour=0, minute=0, second=0, microsecond=0)
    participant.consented_at = participant.active_at = participant.finished_at = day
    participant.outcome = "withdrew"


def withdraw_own(db: Session, study: Study, participant: Participant, visitor: str) -> None:
    """A link's ID may be guessable, so opening it is not enough: they must have answered here."""
    theirs = visitor in (participant.visitor, *participant.other_visitors)
    if not (theirs or participant.is_preview or participant.outcome == "withdrew"):
        raise TurnedAway("withdraw_elsewhere", number=participant.id)
    withdraw(db, study, participant)


def withdraw_for(db: Session, study: Study, external_id: str, number: int | None) -> None:
    """An ID can be a number too, so the researcher says which of the two they give."""
    if bool(external_id) == bool(number):
        raise UserError("Give either their ID or their number.")
    known = (Participant.external_id == external_id) | (
        Participant.visitor == mark_of(study.id, external_id)
    )
    who = Participant.id == number if number else known
    if (participant := db.scalar(select(Participant).where(enrolled_in(study.id), who))) is None:
        raise NotFound(f"No participant of this study has that {'number' if number else 'ID'}.")
    withdraw(db, study, participant)


def delete_previews(db: Session, study: Study) -> None:
    delete_participants(db, (Participant.study_id == study.id) & Participant.is_preview)


def delete_old_previews(db: Session) -> None:
    delete_participants(
        db, Participant.is_preview & (Participant.consented_at < func.now() - PREVIEW_LIFE)
    )


def delete_participants(db: Session, which: ColumnElement[bool]) -> int:
    ids = db.scalars(select(Participant.id).where(which).with_for_update()).all()
    db.execute(delete(Answer).where(Answer.participant_id.in_(ids)))
    db.execute(delete(Participant).where(Participant.id.in_(ids)))
    return len(ids)
