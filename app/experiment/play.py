"""Where a participant stands: the pairs in front of them, or the end."""

from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import bindparam, exists, func, select
from sqlalchemy.orm import Session

from app.experiment import dealing
from app.ground.errors import Conflict, Forbidden, Unavailable
from app.ground.shapes import size_of_shape
from app.stimuli.readiness import what_stops_play
from app.tables.experiment import Answer, Participant
from app.tables.studies import Study


class Pair(BaseModel):
    trial: UUID
    number: int
    width: int
    height: int
    left_url: str
    right_url: str


class Turn(BaseModel):
    """No pairs means that play is over."""

    pairs: list[Pair]
    total: int | None


_LOCKED = (
    select(Study, Participant)
    .join(Participant)
    .where(Study.slug == bindparam("slug"), Participant.token == bindparam("token"))
    .with_for_update(of=Participant, key_share=True)
)


def locked_participant(db: Session, slug: str, token: UUID | None) -> tuple[Study, Participant]:
    row = db.execute(_LOCKED, {"slug": slug, "token": token}).first()
    if row is None:
        raise Forbidden("Please start from the study's first page, and allow its cookie.")
    return row[0], row[1]


def is_playing(study: Study, participant: Participant) -> bool:
    return participant.finished_at is None and (study.state == "open" or participant.is_preview)


def turn_of(db: Session, study: Study, participant: Participant, visitor: str) -> Turn:
    pairs = []
    if is_playing(study, participant):
        hand = dealing.deal(db, study, participant, visitor)
        for trial in hand.waiting:
            width, height = size_of_shape(trial.shape, study.picture_side)
            left, right = (f"/pairs/{trial.token}/{side}.jpg" for side in ("left", "right"))
            pairs.append(
                Pair(
                    trial=trial.token,
                    number=trial.number,
                    width=width,
                    height=height,
                    left_url=left,
                    right_url=right,
                )
            )
        if not pairs:
            _finish_if_complete(db, study, participant, hand.answered)
    return Turn(pairs=pairs, total=dealing.length_of(study))


def _finish_if_complete(db: Session, study: Study, participant: Participant, answered: int) -> None:
    """An emptied pool is a pause, not an end: the page keeps asking until it is filled again."""
    saw_everything = answered and not study.with_replacement and not what_stops_play(db, study)
    if not (answered == dealing.length_of(study) or saw_everything):
        raise Unavailable("This study has no pictures for you right now. Please come back later.")
    participant.finished_at = func.now()


def finish(db: Session, study: Study, participant: Participant) -> None:
    """Only open-ended play can be ended by choice: a fixed study is complete at its last pair."""
    if study.trials or not db.scalar(
        select(exists().where(Answer.participant_id == participant.id))
    ):
        raise Conflict("There are still pairs to answer.")
    participant.finished_at = participant.finished_at or func.now()
