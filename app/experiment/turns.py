"""A block of trials: what the game's script is given, and how the block ends."""

from uuid import UUID

from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.experiment import dealing, play
from app.experiment.links import TurnedAway
from app.ground.shapes import size_of_shape
from app.stimuli.supply import pools_of
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import Participant
from app.tables.studies import Study


class ShownTrial(BaseModel):
    """A pair has two addresses, and a single picture has `url`."""

    trial: UUID
    number: int
    width: int
    height: int
    left_url: str | None = None
    right_url: str | None = None
    url: str | None = None
    attention: str | None = None
    state: Json | None = None


class Turn(BaseModel):
    """No trials, or another step than the page shows, means that the page must be loaded again."""

    pairs: list[ShownTrial]
    total: int | None
    step: int


def turn_of(db: Session, study: Study, participant: Participant, visitor: str) -> Turn:
    step, block = participant.step, play.current_block(db, study, participant)
    if not isinstance(block, Trials):
        return Turn(pairs=[], total=None, step=step)
    hand = dealing.deal(db, study, participant, block, visitor)
    if not hand.waiting:
        # Whoever has seen all that there is moves on, even if withdrawals have left too few. An
        # emptied pool is a pause instead: the page keeps asking until it is filled again.
        supply = pools_of(db, study).by_block[block.name]
        is_whole = hand.answered == block.length
        if not (is_whole or (hand.answered and supply.fake_kinds and supply.reals.entries)):
            raise TurnedAway("paused", 503)
        play.move(study, participant)
    shown = [
        _shown(study, block, trial, number)
        for number, trial in enumerate(hand.waiting, hand.answered + 1)
    ]
    return Turn(pairs=shown, total=block.length, step=step)


def _shown(study: Study, block: Trials, trial: dealing.Dealt, number: int) -> ShownTrial:
    width, height = size_of_shape(trial.shape, study.picture_side)
    views = (
        {"left_url": "left", "right_url": "right"} if block.task == "pair" else {"url": "single"}
    )
    return ShownTrial(
        trial=trial.token,
        number=number,
        width=width,
        height=height,
        attention=trial.target_side if trial.kind == "attention" else None,
        state=trial.state,
        **{name: f"/pairs/{trial.token}/{view}.jpg" for name, view in views.items()},
    )


def skip(db: Session, study: Study, participant: Participant) -> None:
    """For a preview, whose trials are not worth answering to see what follows them."""
    dealing.take_back(db, participant)
    play.move(study, participant)


def stop(db: Session, study: Study, participant: Participant) -> None:
    """Open-ended play ends by choice, once it has reached its minimum."""
    if not isinstance(block := play.current_block(db, study, participant), Trials):
        return
    if play.answers_in_block(db, participant) < block.least_length:
        raise TurnedAway("minimum", 409, count=block.least_length)
    for on_screen in dealing.take_back(db, participant)[:1]:
        participant.seen_before = [*participant.seen_before, *on_screen.shown]
    play.move(study, participant)
