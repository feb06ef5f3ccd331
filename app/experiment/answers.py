"""Records an answer, and says what this participant's arm may learn from it."""

from typing import Any
from uuid import UUID

import psycopg
from pydantic import BaseModel, Field

from app.ground.database import one_statement
from app.ground.errors import Conflict
from app.tables.experiment import Side

LONGEST_MS = 2**31 - 1


class Guess(BaseModel):
    trial: UUID
    choice: Side
    response_ms: int = Field(ge=0, le=LONGEST_MS)
    hidden_ms: int = Field(0, ge=0, le=LONGEST_MS)
    zoomed: bool = False
    viewport_width: int | None = Field(None, ge=0, le=100_000)
    viewport_height: int | None = Field(None, ge=0, le=100_000)


class Feedback(BaseModel):
    """`choice` is the answer on record, which on a second try is the first one."""

    choice: Side
    kind: str | None = None
    correct: bool | None = None
    target_side: Side | None = None
    original_url: str | None = None
    outline: Any = None
    object: str | None = None


# On a second try the update changes nothing; it is there to return the first answer.
_RECORD = """
WITH trial AS (
    SELECT t.*, p.arm, p.saw_results
    FROM trials t
    JOIN participants p ON p.id = t.participant_id
    JOIN studies s ON s.id = p.study_id
    WHERE t.token = %(trial)s AND p.token = %(participant)s AND (s.state = 'open' OR p.is_preview)
        AND (p.finished_at IS NULL OR EXISTS (
            SELECT FROM answers a WHERE (a.participant_id, a.number) = (t.participant_id, t.number)
        ))
    FOR KEY SHARE OF t
), answer AS (
    INSERT INTO answers AS a (
        participant_id, number, choice, correct, response_ms, hidden_ms, zoomed,
        viewport_width, viewport_height, device, after_results, side_run
    )
    SELECT participant_id, number, %(choice)s, target_side = %(choice)s, %(response_ms)s::integer,
        %(hidden_ms)s::integer, %(zoomed)s, %(viewport_width)s::integer,
        %(viewport_height)s::integer, %(device)s, saw_results,
        1 + coalesce((
            SELECT b.side_run FROM answers b
            WHERE b.participant_id = trial.participant_id AND b.number = trial.number - 1
                AND b.choice = %(choice)s
        ), 0)
    FROM trial
    ON CONFLICT (participant_id, number) DO UPDATE SET choice = a.choice
    RETURNING choice, correct
)
SELECT answer.*, trial.arm, trial.kind, trial.target_side, s.object_class, r.outline,
    s.may_show_original AND r.original_key IS NOT NULL AS has_original
FROM trial CROSS JOIN answer
LEFT JOIN stimuli s ON s.id = trial.target_id AND trial.arm = 'rich'
LEFT JOIN renditions r ON r.stimulus_id = s.id AND r.shape = trial.shape
"""


def record(participant: UUID | None, guess: Guess, device: str) -> Feedback:
    """Returns only once the answer is committed."""
    try:
        row = one_statement(_RECORD, {**vars(guess), "participant": participant, "device": device})
    except psycopg.errors.ForeignKeyViolation as error:
        raise Conflict("An earlier pair is still waiting for its answer.") from error
    if row is None:
        raise Conflict("This pair is no longer open.")
    feedback = Feedback(choice=row.choice)
    if row.arm != "none":
        feedback.kind = row.kind
    if row.arm != "none" and row.kind != "control":
        feedback.correct, feedback.target_side = row.correct, row.target_side
    if row.arm == "rich" and row.kind == "erasure":
        feedback.outline, feedback.object = (
            row.outline and row.outline["polygons"],
            row.object_class,
        )
        feedback.original_url = f"/pairs/{guess.trial}/original.jpg" if row.has_original else None
    return feedback
