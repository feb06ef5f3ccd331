"""A detector's advice, which is given only once their own answer is on record."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from app.experiment.guess import Guess
from app.ground.errors import Conflict
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import SIDES, Trial
from app.tables.stimuli import Stimulus

# No detector is certain, whatever its calibration says.
MOST_SURE = 0.99


def advise(db: Session, trial: Trial, first: Guess, fake_kinds: Collection[str]) -> Json:
    """The detector looks for the kinds of fake that the block has, not for this picture's kind."""

    def chance(stimulus_id: int) -> float:
        known = db.get_one(Stimulus, stimulus_id).detector_chances or {}
        return min(max(1 - MOST_SURE, *(float(known[kind]) for kind in fake_kinds)), MOST_SURE)

    if "advice" not in (state := trial.state or {}):
        if trial.target_side in SIDES:
            choices: tuple[str, ...]
            ids = trial.target_id, trial.other_id
            left, right = map(chance, ids if trial.target_side == "left" else ids[::-1])
            choices, share = SIDES, left * (1 - right) / (left * (1 - right) + right * (1 - left))
        else:
            choices, share = ("fake", "real"), chance(trial.target_id)
        trial.state = state = state | {
            "first_choice": first.choice,
            "first_response_ms": first.response_ms,
            "advice": choices[share < 0.5],
            "advice_chance": round(max(share, 1 - share), 3),
        }
    return state


def record(db: Session, block: Trials, trial: Trial, guess: Guess) -> Json:
    if "advice" not in (state := trial.state or {}):
        raise Conflict("Give your own answer first, and see the advice.")
    kept = ("first_choice", "first_response_ms", "advice", "advice_chance")
    return {name: state[name] for name in kept}
