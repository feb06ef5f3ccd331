"""Telling whether anything that a study's results rest on has changed."""

from typing import Any

from sqlalchemy import ColumnElement, func, literal_column, select
from sqlalchemy.orm import Session

from app.tables.erase import Erasure, Upload
from app.tables.experiment import Answer, Participant, enrolled_in
from app.tables.stimuli import Stimulus
from app.tables.studies import Study


def stamp_of(db: Session, study_id: int) -> str:
    """Read from the rows themselves, so nothing that writes them has a counter to keep."""
    answers = select(func.count()).select_from(Answer)
    answers = answers.join(Participant, Participant.id == Answer.participant_id)
    parts = (
        _versions(Study.id == study_id),
        _versions(Stimulus.study_id == study_id),
        _versions(enrolled_in(study_id)),
        answers.where(enrolled_in(study_id)),  # an answer is never changed
        # The results end with the eraser's use across the site.
        select(func.count()).select_from(Upload),
        select(func.max(Erasure.id)),
    )
    return str(db.scalar(select(func.concat_ws(" ", *(one.scalar_subquery() for one in parts)))))


def _versions(rows: ColumnElement[bool]) -> Any:
    """PostgreSQL's `xmin` is the transaction that last wrote a row, whichever column it wrote."""
    return select(func.sum(func.hashtext(literal_column("xmin::text")))).where(rows)
