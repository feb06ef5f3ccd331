"""Deals a block's trials. A participant has the current one and the next, so none has to wait."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import bindparam, delete, exists, insert, select
from sqlalchemy.orm import Session

from app.experiment import options
from app.experiment.drawing import Deck
from app.stimuli.supply import pools_of
from app.studies.blocks import Trials
from app.tables.base import Json
from app.tables.experiment import Answer, Participant, Trial, pictures_shown
from app.tables.studies import Study

AHEAD = 2


class Dealt(NamedTuple):
    kind: str
    target_id: int
    other_id: int
    target_side: str
    shape: str
    number: int
    step: int
    token: UUID
    state: Json | None

    @property
    def shown(self) -> tuple[int, ...]:
        return pictures_shown(self.target_side, self.target_id, self.other_id)


@dataclass(frozen=True)
class Hand:
    """Within the current block."""

    answered: int
    waiting: list[Dealt]


# Built once: every trial runs these, and building a statement costs more than running it.
_HISTORY = (
    select(Answer.number.is_not(None), *(Trial.__table__.c[name] for name in Dealt._fields))
    .outerjoin_from(Trial, Answer)
    .where(Trial.participant_id == bindparam("participant"))
    .order_by(Trial.number)
)
_INSERT = insert(Trial)


def deal(db: Session, study: Study, participant: Participant, block: Trials, visitor: str) -> Hand:
    """The caller holds the participant's lock, so two tabs get the same trials."""
    pools, connection = pools_of(db, study), db.connection()
    history = connection.execute(_HISTORY, {"participant": participant.id}).all()
    answered, dealt = sum(row[0] for row in history), [Dealt(*row[1:]) for row in history]
    for trial in dealt[answered:]:
        if not {trial.target_id, trial.other_id} <= pools.ids:
            # It has lost a picture, so it and the trial after it are drawn again.
            take_back(db, participant, trial.number)
            return deal(db, study, participant, block, visitor)

    before = [trial for trial in dealt if trial.step != participant.step]
    seen = {*participant.seen_before, *(one for trial in dealt for one in trial.shown)}
    reserves = pools.reserves[participant.arm, block.name]
    deck = Deck(pools.by_block[block.name], reserves, seen, {visitor, participant.visitor})
    last = min(answered + AHEAD, len(before) + (block.length or 2**31))
    for number in range(len(dealt) + 1, last + 1):
        if (drawn := deck.draw(dealt[len(before) :])) is None:
            break
        is_check = drawn.kind == "attention"
        state: Json | None = {} if options.of(block) and not is_check else None
        dealt.append(trial := Dealt(*drawn, number, participant.step, uuid4(), state))
        row = {
            "participant_id": participant.id,
            "position": None if is_check else _positions(dealt),
            "positions_before": _positions(before),
            "target_repeated": trial.target_id in seen,
            "other_repeated": trial.other_id in seen and trial.other_id in trial.shown,
        }
        connection.execute(_INSERT, trial._asdict() | row)
        seen.update(trial.shown)
    return Hand(answered - len(before), dealt[answered:])


def _positions(trials: list[Dealt]) -> int:
    return sum(trial.kind != "attention" for trial in trials)


def take_back(db: Session, participant: Participant, first: int = 1) -> list[Trial]:
    """Delete the unanswered trials from this number on. An answer on its way is waited for."""
    answered = exists().where(
        Answer.participant_id == Trial.participant_id, Answer.number == Trial.number
    )
    waiting = (Trial.participant_id == participant.id) & (Trial.number >= first) & ~answered
    trials = db.scalars(select(Trial).where(waiting).order_by(Trial.number).with_for_update()).all()
    db.execute(delete(Trial).where(waiting), execution_options={"synchronize_session": False})
    for trial in trials:
        db.expunge(trial)
    return list(trials)
