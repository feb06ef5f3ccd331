"""Draws the pairs. A participant always has the current pair and the next, so none has to wait."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import bindparam, delete, func, insert, select
from sqlalchemy.orm import Session

from app.ground.shapes import shape_for_pair
from app.tables.experiment import Answer, Participant, Trial
from app.tables.stimuli import KINDS, Rendition, Stimulus
from app.tables.studies import Study

AHEAD = 2

# From the operating system, so that earlier pairs cannot be used to predict later ones.
_random = random.SystemRandom()


class PoolEntry(NamedTuple):
    id: int
    aspect: float
    shapes: Sequence[str]
    owner: str | None


@dataclass(frozen=True)
class Pools:
    version: int
    cards: dict[str, list[PoolEntry]]
    ids: frozenset[int]


_pools: dict[int, Pools] = {}


def pools_of(db: Session, study: Study) -> Pools:
    """Kept in memory until the pools change, so that a draw costs the same in a pool of
    any size."""
    if (pools := _pools.get(study.id)) is None or pools.version < study.pool_version:
        columns = Stimulus.kind, Stimulus.id, Stimulus.width, Stimulus.height, Stimulus.owner
        in_play = select(*columns, func.array_agg(Rendition.shape)).join(Rendition)
        in_play = in_play.where(Stimulus.study_id == study.id, Stimulus.retired_at.is_(None))
        cards: dict[str, list[PoolEntry]] = {kind: [] for kind in KINDS}
        for kind, id_, width, height, owner, shapes in db.execute(in_play.group_by(Stimulus.id)):
            cards[kind].append(PoolEntry(id_, width / height, shapes, owner))
        ids = frozenset(card.id for pool in cards.values() for card in pool)
        pools = _pools[study.id] = Pools(study.pool_version, cards, ids)
    return pools


class Dealt(NamedTuple):
    number: int
    token: UUID
    shape: str
    target_id: int
    other_id: int


@dataclass(frozen=True)
class Hand:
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


def deal(db: Session, study: Study, participant: Participant, visitor: str) -> Hand:
    """The caller holds the participant's lock, so two tabs get the same pairs."""
    pools, connection = pools_of(db, study), db.connection()
    history = connection.execute(_HISTORY, {"participant": participant.id}).all()
    answered, dealt = sum(row[0] for row in history), [Dealt(*row[1:]) for row in history]
    for trial in dealt[answered:]:
        if not {trial.target_id, trial.other_id} <= pools.ids:
            # It has lost a picture, so it and the pair after it are drawn again.
            mine = delete(Trial).filter_by(participant_id=participant.id)
            connection.execute(mine.where(Trial.number >= trial.number))
            del dealt[trial.number - 1 :]
            break

    seen = {id_ for trial in dealt for id_ in (trial.target_id, trial.other_id)}
    for number in range(len(dealt) + 1, min(answered + AHEAD, length_of(study) or 2**31) + 1):
        if (drawn := _draw(study, pools, number, seen, {visitor, participant.visitor})) is None:
            break
        connection.execute(_INSERT, drawn | {"participant_id": participant.id})
        dealt.append(Dealt(*(drawn[name] for name in Dealt._fields)))
        seen |= {drawn["target_id"], drawn["other_id"]}
    return Hand(answered, dealt[answered:])


def length_of(study: Study) -> int | None:
    """How many pairs a participant sees, attention checks included. None of those comes last."""
    if study.trials is None or study.attention_every is None:
        return study.trials
    return study.trials + (study.trials - 1) // study.attention_every


def _draw(
    study: Study, pools: Pools, number: int, seen: set[int], owners: set[str]
) -> dict[str, Any] | None:
    checks, since_check = (
        divmod(number, study.attention_every + 1) if study.attention_every else (0, 1)
    )
    if since_check == 0:
        kind, source = "attention", pools.cards["real"]
    elif _random.random() < study.control_share:
        kind, source = "control", pools.cards["control"] or pools.cards["real"]
    else:
        kind, source = "erasure", pools.cards["erased"]

    def draw(pool: list[PoolEntry], *besides: int) -> PoolEntry | None:
        fresh = None if study.with_replacement else _uniform(pool, {*seen, *besides}, owners)
        # Only erasures are never repeated; running out of other pictures does not end the study.
        if fresh or (pool is pools.cards["erased"] and not study.with_replacement):
            return fresh
        return _uniform(pool, besides, owners)

    target = draw(source)
    other = draw(pools.cards["real"], target.id) if target else None
    if target is None or other is None:
        return None
    return {
        "number": number,
        "position": None if kind == "attention" else number - checks,
        "token": uuid4(),
        "kind": kind,
        "target_id": target.id,
        "other_id": other.id,
        "target_side": _random.choice(("left", "right")),
        "shape": shape_for_pair(target.shapes, target.aspect, other.aspect),
        "target_repeated": target.id in seen,
        "other_repeated": other.id in seen,
    }


def _uniform(
    pool: list[PoolEntry], excluded: Collection[int], owners: set[str]
) -> PoolEntry | None:
    def allowed(card: PoolEntry) -> bool:
        return card.id not in excluded and card.owner not in owners

    # A few blind draws nearly always succeed, and spare a pass over the whole pool.
    for card in _random.choices(pool, k=8) if pool else ():
        if allowed(card):
            return card
    left = list(filter(allowed, pool))
    return _random.choice(left) if left else None
