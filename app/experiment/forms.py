"""The blocks that are plain forms: a page to read, and questions."""

import math
from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.experiment import play
from app.experiment.links import TurnedAway
from app.studies.blocks import Page, Questions
from app.studies.blocks.questions import Question
from app.tables.base import Json
from app.tables.experiment import PageVisit, Participant
from app.tables.studies import Study

LONGEST_TEXT = 2000
LARGEST_NUMBER = 1e9
# A browser's clock starts after ours, but may run a little fast.
LEEWAY_SECONDS = 0.25


def seconds_on_page(db: Session, participant: Participant) -> float:
    """From when it was first shown, so that a reload does not start the wait again."""
    now: datetime = db.execute(select(func.clock_timestamp())).scalar_one()
    participant.page_shown_at = participant.page_shown_at or now
    return (now - participant.page_shown_at).total_seconds()


def was_sent_back(db: Session, participant: Participant) -> bool:
    last = db.get(PageVisit, (participant.id, participant.moves - 1))
    return last is not None and last.step > participant.step


def finish(
    db: Session,
    study: Study,
    participant: Participant,
    block: Page | Questions,
    form: Mapping[str, str],
) -> dict[int, TurnedAway]:
    """Gives what is still wanting, by each question's place. If nothing is, they have moved on."""
    if isinstance(block, Questions):
        return _answer(db, study, participant, block, form)
    if seconds_on_page(db, participant) + LEEWAY_SECONDS < block.least_seconds:
        return {0: TurnedAway("keep_reading", 409)}
    _record(db, participant, None, passed=True)
    play.move(study, participant)
    return {}


def _answer(
    db: Session, study: Study, participant: Participant, block: Questions, form: Mapping[str, str]
) -> dict[int, TurnedAway]:
    answers, problems, consequences = {}, {}, set()
    for place, question in enumerate(block.questions):
        try:
            answers[question.name] = answer = _answer_to(question, form.get(f"q{place}", ""))
        except TurnedAway as problem:
            problems[place] = problem
            continue
        if not question.accepts(answer):
            consequences.add(question.if_wrong)
    if problems:
        return problems
    tried = (
        select(func.count())
        .select_from(PageVisit)
        .filter_by(participant_id=participant.id, step=participant.step)
    )
    is_last_try = (db.scalar(tried) or 0) + 1 >= block.tries
    _record(db, participant, answers, passed=not consequences)
    participant.failed_question |= "flag" in consequences
    if "end" in consequences or ("repeat" in consequences and is_last_try):
        play.end(participant, "screened out")
    else:
        play.move(study, participant, -1 if "repeat" in consequences else 1)
    return {}


def _answer_to(question: Question, typed: str) -> str | float | None:
    typed = typed.replace("\0", "").strip()[:LONGEST_TEXT]
    if not typed and not question.required:
        return None
    if not typed or (question.type == "choice" and typed not in question.options):
        raise TurnedAway("answer_needed", 422)
    if question.type in ("choice", "text"):
        return typed
    low = -LARGEST_NUMBER if question.low is None else question.low
    high = LARGEST_NUMBER if question.high is None else question.high
    try:
        number = float(typed)
    except ValueError:
        number = math.nan
    if not low <= number <= high or (question.type == "scale" and number % 1):
        raise TurnedAway("number_needed", 422, low=f"{low:.10g}", high=f"{high:.10g}")
    return int(number) if number.is_integer() else number


def _record(db: Session, participant: Participant, answers: Json | None, *, passed: bool) -> None:
    db.add(
        PageVisit(
            participant_id=participant.id,
            move=participant.moves,
            step=participant.step,
            seconds=round(seconds_on_page(db, participant), 3),
            answers=answers,
            passed=passed,
        )
    )
