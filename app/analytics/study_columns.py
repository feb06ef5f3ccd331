"""The columns that depend on the study: its pictures' tags, and its pages and questions."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.analytics.codebook import CODEBOOK, TAG_PREFIX
from app.studies.blocks import Questions, Trials
from app.studies.blocks.questions import Question
from app.studies.protocol import Protocol
from app.tables.stimuli import Stimulus

_ANSWER = "Their answer, at their last try."
_FREE_TEXT = "Read free text before you publish it."
_TRIES = "How often they answered those questions."
_SECONDS = "How long they spent on that page or those questions, in all."
ANY_FORM_COLUMNS = {
    "BLOCK: QUESTION": f"{_ANSWER} {_FREE_TEXT}",
    "BLOCK: tries": _TRIES,
    "BLOCK: seconds": _SECONDS,
}


def form_columns(protocol: Protocol) -> dict[str, str]:
    columns: dict[str, str] = {}
    for block in protocol.blocks:
        if isinstance(block, Questions):
            columns |= {f"{block.name}: {one.name}": _meaning(one) for one in block.questions}
            columns[f"{block.name}: tries"] = _TRIES
        if not isinstance(block, Trials):
            columns[f"{block.name}: seconds"] = _SECONDS
    return columns


def _meaning(question: Question) -> str:
    def end(point: float | None, label: str | None) -> str:
        return f"{point or 0:g} ({label})" if label else f"{point or 0:g}"

    low, high = end(question.low, question.low_label), end(question.high, question.high_label)
    answers = {
        "choice": f"One of: {' | '.join(question.options)}",
        "scale": f"From {low} to {high}.",
        "number": "A number.",
        "text": _FREE_TEXT,
    }
    return f"“{question.text}” {_ANSWER} {answers[question.type]}"


def columns_of(db: Session, study_id: int) -> list[str]:
    tags = select(func.jsonb_object_keys(Stimulus.tags)).where(Stimulus.study_id == study_id)
    found = sorted(set(db.scalars(tags.distinct())) - {"source"})
    return [*CODEBOOK, *(TAG_PREFIX + name for name in found)]
