"""Quick looks at a running study: a participant's own curve, and the latest arrivals."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from sqlalchemy import Float, Integer, Select, cast, func, select, true
from sqlalchemy.orm import Session

from app.tables.experiment import (
    SAME_SIDE_RUN,
    TOO_FAST_MS,
    Answer,
    Participant,
    Trial,
    enrolled_in,
)
from app.tables.studies import Study

# "Everyone" is this many of the latest participants, which bounds the page's cost.
EVERYONE = 1000
LONGEST_CURVE = 50


@dataclass(frozen=True)
class OwnCurve:
    """Each curve is the share right so far, after each erasure."""

    marks: list[bool]
    own: list[float]
    everyone: list[float]
    others: int


def _running(shares: list[float]) -> list[float]:
    return [total / count for count, total in enumerate(accumulate(shares), 1)]


def _latest(study: Study, count: int) -> Select[Any]:
    enrolled = select(Participant).where(enrolled_in(study.id))
    return enrolled.order_by(Participant.id.desc()).limit(count)


def own_curve(db: Session, study: Study, participant: Participant) -> OwnCurve:
    def marks_of(participant_id: Any) -> Select[bool, Any]:
        nth = func.row_number().over(order_by=Trial.number).label("nth")
        theirs = (Trial.participant_id == participant_id) & (Trial.kind == "erasure")
        return select(Answer.correct, nth).join(Trial).where(theirs).order_by(Trial.number)

    marks = list(db.scalars(marks_of(participant.id)))
    crowd = _latest(study, EVERYONE).with_only_columns(Participant.id).subquery()
    theirs = marks_of(crowd.c.id).limit(min(max(len(marks), 10), LONGEST_CURVE)).lateral()
    by_place = select(cast(func.avg(cast(theirs.c.correct, Integer)), Float), func.count())
    by_place = by_place.select_from(crowd).join(theirs, true()).group_by(theirs.c.nth)
    rows = db.execute(by_place.order_by(theirs.c.nth)).all()
    own = _running([float(mark) for mark in marks[:LONGEST_CURVE]])
    return OwnCurve(marks, own, _running([row[0] for row in rows]), rows[0][1] if rows else 0)


def latest_participants(db: Session, study: Study) -> list[Any]:
    recent = _latest(study, 15).subquery()
    theirs = select(
        func.count().label("answers"),
        func.count().filter(Trial.kind == "erasure").label("erasures"),
        func.count().filter(Answer.correct, Trial.kind == "erasure").label("right"),
        func.count().filter(Answer.response_ms < TOO_FAST_MS).label("too_fast"),
        func.bool_or(Answer.side_run >= SAME_SIDE_RUN).label("same_side"),
        func.bool_or(~Answer.correct & (Trial.kind == "attention")).label("inattentive"),
    )
    lateral = (
        theirs.select_from(Answer).join(Trial).where(Answer.participant_id == recent.c.id).lateral()
    )
    return list(
        db.execute(select(recent, lateral).join(lateral, true()).order_by(recent.c.id.desc()))
    )
