"""Becoming a participant, coming back as one, and leaving."""

import secrets
from datetime import timedelta
from urllib.parse import quote
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.ground.errors import Conflict, Forbidden, NotFound
from app.jobs import results
from app.security.keys import keyed_hash, new_token
from app.tables.experiment import Answer, Participant
from app.tables.studies import Study

PREVIEW_LIFE = timedelta(hours=1)
PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
# Braces are refused, so that a link whose placeholders were never filled in is noticed.
_ID = Field("", max_length=200, pattern=r"^[^\x00-\x1f{}]*$")


class Entry(BaseModel):
    """What a recruiting link may carry."""

    PROLIFIC_PID: str = _ID
    STUDY_ID: str = _ID
    SESSION_ID: str = _ID
    id: str = _ID

    @property
    def external_id(self) -> str | None:
        return self.PROLIFIC_PID.strip() or self.id.strip() or None


def with_token(db: Session, study: Study, token: UUID | None) -> Participant | None:
    return db.scalar(select(Participant).filter_by(study_id=study.id, token=token))


def returning(
    db: Session, study: Study, entry: Entry, token: UUID | None, visitor: str
) -> Participant | None:
    """An ID in the link outranks the cookie: people share computers, and change them."""
    if entry.external_id:
        return db.scalar(
            select(Participant).filter_by(study_id=study.id, external_id=entry.external_id)
        )
    known = with_token(db, study, token)
    if known and not known.is_preview:
        return known
    return db.scalar(
        select(Participant).filter_by(study_id=study.id, visitor=visitor, external_id=None)
    )


def enrol(db: Session, study: Study, entry: Entry, visitor: str, address: str) -> Participant:
    if study.state != "open":
        raise Conflict("This study is not open.")
    row = insert(Participant).values(
        study_id=study.id,
        visitor=visitor,
        address_hash=keyed_hash(f"{study.id} {address}"),
        arm=secrets.choice(study.arms),
        external_id=entry.external_id,
        prolific_study=entry.STUDY_ID if entry.PROLIFIC_PID else None,
        prolific_session=entry.SESSION_ID or None,
    )
    db.execute(row.on_conflict_do_nothing())
    participant = returning(db, study, entry, None, visitor)
    assert participant is not None
    return participant


def enrol_preview(db: Session, study: Study, arm: str) -> Participant:
    """Counted nowhere, and deleted when the study opens or within the hour."""
    participant = Participant(study_id=study.id, visitor=new_token(), arm=arm, is_preview=True)
    db.add(participant)
    db.flush()
    return participant


def delete_own(db: Session, participant: Participant, visitor: str) -> None:
    """A link's ID may be guessable, so it is enough to resume but not to delete."""
    if participant.visitor != visitor and not participant.is_preview:
        raise Forbidden(
            "Use the browser in which you started, or ask the researcher to delete your answers."
        )
    delete_participants(db, Participant.id == participant.id)


def delete_by_external_id(db: Session, study: Study, external_id: str) -> None:
    if not delete_participants(
        db, (Participant.study_id == study.id) & (Participant.external_id == external_id)
    ):
        raise NotFound("No participant of this study has that ID.")


def delete_old_previews(db: Session) -> None:
    delete_participants(
        db, Participant.is_preview & (Participant.consented_at < func.now() - PREVIEW_LIFE)
    )


def delete_participants(db: Session, which: ColumnElement[bool]) -> int:
    counted = select(Participant.study_id).where(which, ~Participant.is_preview).distinct()
    for study_id in db.scalars(counted.order_by(Participant.study_id)).all():
        results.forget_answers(db, study_id)
    ids = db.scalars(select(Participant.id).where(which).with_for_update()).all()
    db.execute(delete(Answer).where(Answer.participant_id.in_(ids)))
    db.execute(delete(Participant).where(Participant.id.in_(ids)))
    return len(ids)


def return_address(study: Study, participant: Participant) -> str | None:
    """Where a recruited participant goes when they have finished."""
    if study.completion_code and participant.prolific_study is not None:
        return PROLIFIC_COMPLETION + quote(study.completion_code)
    if study.return_url:
        return study.return_url.replace("{id}", quote(participant.external_id or "", safe=""))
    return None
