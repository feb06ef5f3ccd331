"""Telling whether anything that a study's results rest on has changed."""

from typing import Any

from sqlalchemy import ColumnElement, any_, func, literal_column, select
from sqlalchemy.orm import Session

from app.tables.erase import Erasure, Upload
from app.tables.experiment import Answer, Participant, enrolled_in
from app.tables.stimuli import Stimulus
from app.tables.studies import Study


def stamp_of(db: Session, study_id: int) -> str:
    """Read from the rows themselves, so nothing that writes them has a counter to keep."""
    # An answer is never changed, and only those who have not finished can add one.
    playing = select(Participant.id).where(enrolled_in(study_id), Participant.outcome.is_(None))
    # With an array, PostgreSQL walks the answers' index once, and only where these people are.
    theirs = Answer.participant_id == any_(func.array(playing.scalar_subquery()))
    parts = (
        _versions(Study.id == study_id),
        _versions(Stimulus.study_id == study_id),
        _versions(enrolled_in(study_id)),
        select(func.count()).where(theirs),
        # The results end with the eraser's use across the site.
        select(func.count()).select_from(Upload),
        select(func.max(Erasure.id)),
    )
    return str(db.scalar(select(func.concat_ws(" ", *(one.scalar_subquery() for one in parts)))))


def _versions(rows: ColumnElement[bool]) -> Any:
    """PostgreSQL's `xmin` is the transaction that last wrote a row, whichever column it wrote."""
    return select(func.sum(func.hashtext(literal_column("xmin::text")))).where(rows)
