"""Records an answer, and says what its block lets the participant learn from it."""

from typing import Any
from uuid import UUID

import psycopg
from psycopg.types.json import Jsonb
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.experiment import options, play
from app.experiment.guess import Guess
from app.ground.database import one_statement, transaction
from app.ground.errors import Conflict, Unreadable
from app.studies.blocks import Trials
from app.studies.service import known_protocol, protocol_of
from app.tables.base import Json
from app.tables.experiment import SIDES, UNSCORED, Choice, Participant, Trial
from app.tables.studies import Study

NO_LONGER_OPEN = "This trial is no longer open."


class Feedback(BaseModel):
    """`choice` is the answer on record, which on a second try is the first one."""

    choice: Choice
    kind: str | None = None
    correct: bool | None = None
    target_side: Choice | None = None
    original_url: str | None = None
    outline: Any = None
    object: str | None = None
    source: str | None = None
    explanation: str | None = None


# On a second try the update changes nothing; it is there to return the first answer.
_RECORD = """
WITH trial AS (
    SELECT t.*, p.study_id, p.arm, p.saw_results, s.protocol_hash,
        %(visitor)s <> ALL (p.other_visitors || p.visitor) AS is_new_visitor
    FROM trials t
    JOIN participants p ON p.id = t.participant_id
    JOIN studies s ON s.id = p.study_id
    WHERE t.token = %(trial)s AND p.token = %(participant)s
        AND (t.target_side IN ('left', 'right')) = %(is_side)s
        AND (t.state IS NULL OR %(details)s::jsonb IS NOT NULL)
        AND ((s.state = 'open' OR p.is_preview) AND p.outcome IS NULL OR EXISTS (
            SELECT FROM answers a WHERE (a.participant_id, a.number) = (t.participant_id, t.number)
        ))
    FOR KEY SHARE OF t
), answer AS (
    INSERT INTO answers AS a (
        participant_id, number, choice, correct, response_ms, hidden_ms, zoomed,
        viewport_width, viewport_height, device, after_results, details, side_run
    )
    SELECT participant_id, number, %(choice)s, target_side = %(choice)s, %(response_ms)s::integer,
        %(hidden_ms)s::integer, %(zoomed)s, %(viewport_width)s::integer,
        %(viewport_height)s::integer, %(device)s, saw_results, %(details)s::jsonb,
        1 + coalesce((
            SELECT b.side_run FROM answers b
            WHERE b.participant_id = trial.participant_id AND b.number = trial.number - 1
                AND b.choice = %(choice)s AND %(is_side)s
        ), 0)
    FROM trial
    ON CONFLICT (participant_id, number) DO UPDATE SET choice = a.choice
    RETURNING choice, correct
)
SELECT answer.*, participant_id, study_id, protocol_hash, arm, step, kind, target_id, target_side,
    shape, is_new_visitor
FROM trial CROSS JOIN answer
"""
_PICTURE = """
SELECT s.tags, s.object_class, r.outline -> 'polygons' AS polygons,
    s.may_show_original AND r.original_key IS NOT NULL AS has_original
FROM stimuli s LEFT JOIN renditions r ON r.stimulus_id = s.id AND r.shape = %(shape)s
WHERE s.id = %(id)s
"""


def record(token: UUID | None, guess: Guess, visitor: str, device: str) -> Feedback:
    """Returns only once the answer is committed. A trial with no options takes one statement."""
    values: Json = {"participant": token, "visitor": visitor, "device": device, "details": None}
    values |= vars(guess) | {"is_side": guess.choice in SIDES}
    try:
        if (row := one_statement(_RECORD, values)) is None:
            row = one_statement(_RECORD, values | {"details": Jsonb(_details(token, guess))})
    except psycopg.errors.ForeignKeyViolation as error:
        raise Conflict("An earlier trial is still waiting for its answer.") from error
    if row is None:
        raise Conflict(NO_LONGER_OPEN)
    if row.is_new_visitor:
        with transaction() as db:
            lock = {"key_share": True}
            if participant := db.get(Participant, row.participant_id, with_for_update=lock):
                play.note_visitor(participant, visitor)
    return _feedback(row, guess.trial)


def open_trial(
    db: Session, token: UUID | None, trial: UUID, choice: Choice | None = None
) -> tuple[Study, Trials, Trial]:
    """A trial of this participant's, locked against their other tabs."""
    theirs = select(Study, Participant.arm, Trial).select_from(Trial).join(Participant).join(Study)
    theirs = theirs.where(Trial.token == trial, Participant.token == token)
    if (row := db.execute(theirs.with_for_update(of=Trial, key_share=True)).first()) is None:
        raise Conflict(NO_LONGER_OPEN)
    study, arm, found = row
    if choice and (choice in SIDES) != (found.target_side in SIDES):
        raise Unreadable("A pair takes left or right, and a single picture real or fake.")
    return study, protocol_of(study).trials_at(arm, found.step), found


def _details(token: UUID | None, guess: Guess) -> Json:
    with transaction() as db:
        _, block, trial = open_trial(db, token, guess.trial, guess.choice)
        if trial.state is None:
            raise Conflict(NO_LONGER_OPEN)
        parts = (record(db, block, trial, guess) for record in options.of(block).values())
        return {name: value for part in parts for name, value in part.items()}


def block_at(row: Any) -> Trials:
    """For a row that has a study's id and protocol hash, an arm and a step."""
    if (protocol := known_protocol(row.protocol_hash)) is None:
        with transaction() as db:
            protocol = protocol_of(db.get_one(Study, row.study_id))
    return protocol.trials_at(row.arm, row.step)


def _feedback(row: Any, trial: UUID) -> Feedback:
    feedback, level = Feedback(choice=row.choice), block_at(row).feedback
    if level != "none":
        feedback.kind = row.kind
    if level != "none" and row.kind != "control":
        feedback.correct, feedback.target_side = row.correct, row.target_side
    if level == "rich" and row.kind not in UNSCORED:
        picture = one_statement(_PICTURE, {"id": row.target_id, "shape": row.shape})
        feedback.explanation = picture.tags.get("explanation")
        if row.kind == "generated":
            feedback.source = picture.tags.get("source")
        elif row.kind == "erasure":
            feedback.object, feedback.outline = picture.object_class, picture.polygons
            feedback.original_url = f"/pairs/{trial}/original.jpg" if picture.has_original else None
    return feedback
