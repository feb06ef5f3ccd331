"""A timed look. The pictures are served until it begins, and never afterwards."""

from uuid import UUID

from sqlalchemy.orm import Session

from app.experiment.guess import Guess
from app.ground.errors import Conflict
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import Trial


def begin_look(trial: Trial, look: UUID) -> bool:
    """Whether this is the one look. It has a name, so a lost reply can be asked for again."""
    trial.state = {"look": str(look)} | (trial.state or {})
    return bool(trial.state["look"] == str(look))


def record(db: Session, block: Trials, trial: Trial, guess: Guess) -> Json:
    if "look" not in (trial.state or {}):
        raise Conflict("This trial has not been shown yet.")
    return {"shown_ms": guess.shown_ms}
