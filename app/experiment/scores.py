"""A participant's own score and curve, beside those of the others."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from sqlalchemy import Float, Integer, Select, cast, func, select, true
from sqlalchemy.orm import Session

from app.experiment import play
from app.studies.service import protocol_of
from app.tables.experiment import UNSCORED, Answer, Participant, Trial, enrolled_in
from app.tables.studies import Study

# "Others" are this many of the latest participants, which bounds the page's cost.
OTHERS = 1000
LONGEST_CURVE = 50


@dataclass(frozen=True)
class Score:
    """Each curve is the share right so far, after each scored answer."""

    marks: list[bool]
    answers: int
    own: list[float]
    others: list[float]


def may_see_score(study: Study, participant: Participant) -> bool:
    """While they play, only if every block tells them each answer anyway."""
    protocol = protocol_of(study)
    if play.is_playing(study, participant):
        return all(block.feedback != "none" for block in protocol.trials_of(participant.arm))
    return protocol.show_score and participant.outcome != "screened out"


def _running(shares: list[float]) -> list[float]:
    return [total / count for count, total in enumerate(accumulate(shares), 1)]


def score_of(db: Session, study: Study, participant: Participant) -> Score | None:
    def marks_of(participant_id: Any) -> Select[bool, Any]:
        nth = func.row_number().over(order_by=Trial.number).label("nth")
        theirs = (Trial.participant_id == participant_id) & Trial.kind.not_in(UNSCORED)
        return select(Answer.correct, nth).join(Trial).where(theirs).order_by(Trial.number)

    if not (
        may_see_score(study, participant) and (marks := list(db.scalars(marks_of(participant.id))))
    ):
        return None
    participant.saw_results = True
    others = select(Participant.id).where(enrolled_in(study.id), Participant.id != participant.id)
    crowd = others.order_by(Participant.id.desc()).limit(OTHERS).subquery()
    theirs = marks_of(crowd.c.id).limit(min(max(len(marks), 10), LONGEST_CURVE)).lateral()
    by_place = select(cast(func.avg(cast(theirs.c.correct, Integer)), Float))
    by_place = by_place.select_from(crowd).join(theirs, true()).group_by(theirs.c.nth)
    answers = db.scalar(select(func.count()).where(Answer.participant_id == participant.id))
    own = _running([float(mark) for mark in marks[:LONGEST_CURVE]])
    return Score(
        marks, answers or 0, own, _running(list(db.scalars(by_place.order_by(theirs.c.nth))))
    )
