"""How sure they are, from 1 to the number of points on the scale."""

from sqlalchemy.orm import Session

from app.experiment.guess import Guess
from app.ground.errors import Unreadable
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import Trial


def record(db: Session, block: Trials, trial: Trial, guess: Guess) -> Json:
    if not 1 <= (guess.confidence or 0) <= (block.confidence or 0):
        raise Unreadable(f"Say how sure you are, from 1 to {block.confidence}.")
    return {"confidence": guess.confidence}
