"""What a block of trials can ask beside the choice.

An option is a field of `Trials`, a module here, and a module of the same name in
static/game/options. Its `record` checks the answer's part, and gives the columns to store.
"""

from collections.abc import Callable

from sqlalchemy.orm import Session

from app.experiment.guess import Guess
from app.experiment.options import advice, confidence, exposure_ms, locate, why
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import Trial

Record = Callable[[Session, Trials, Trial, Guess], Json]

# In the order in which a participant meets them.
_ALL: dict[str, Record] = {
    "exposure_ms": exposure_ms.record,
    "advice": advice.record,
    "locate": locate.record,
    "confidence": confidence.record,
    "why": why.record,
}


def of(block: Trials) -> dict[str, Record]:
    return {name: record for name, record in _ALL.items() if getattr(block, name)}
