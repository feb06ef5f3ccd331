"""A few words on why. They may be left out."""

from sqlalchemy.orm import Session

from app.experiment.guess import Guess
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import Trial


def record(db: Session, block: Trials, trial: Trial, guess: Guess) -> Json:
    return {"reason": guess.reason.strip() or None}
