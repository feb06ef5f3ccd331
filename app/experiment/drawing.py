"""Draws one trial's pictures. It knows nothing of the database."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from app.ground.shapes import shape_for_pair
from app.stimuli.supply import PoolEntry, Supply
from app.tables.experiment import SIDES

# From the operating system, so that earlier trials cannot be used to predict later ones.
_random = random.SystemRandom()
_TRIAL_KINDS = {"erased": "erasure", "generated": "generated"}


class Drawn(NamedTuple):
    kind: str
    target_id: int
    other_id: int
    target_side: str
    shape: str


class Earlier(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def target_id(self) -> int: ...


@dataclass(frozen=True)
class Deck:
    """A block's supply, as it stands for one participant."""

    supply: Supply
    # Sets of pictures, and how many of each their later blocks need.
    reserves: Sequence[tuple[frozenset[int], int]]
    seen: set[int]
    owners: set[str]

    def draw(self, earlier: Sequence[Earlier]) -> Drawn | None:
        """The trial after these of the block. None if the pictures have run out."""
        block = self.supply.block
        is_check = bool(
            block.attention_every and (len(earlier) + 1) % (block.attention_every + 1) == 0
        )
        if block.task == "single":
            return self._single(earlier, is_check)
        if is_check:
            return self._pair("attention", self._real(self.supply.reals.entries))
        if _random.random() < block.control_share:
            control = self._real(self.supply.controls.entries or self.supply.reals.entries)
            if control and (drawn := self._pair("control", control)):
                return drawn
        fake = self._fake(earlier)
        return fake and self._pair(_TRIAL_KINDS[fake.kind], fake)

    def _pair(self, kind: str, target: PoolEntry | None) -> Drawn | None:
        if target is None:
            return None
        matched = self.supply.block.matched and target.kind in _TRIAL_KINDS
        reals = self._same_scene(target) if matched else self.supply.reals.entries
        if (other := self._real(reals, besides=target)) is None:
            return None
        return Drawn(kind, target.id, other.id, _random.choice(SIDES), _shape(target, other))

    def _single(self, earlier: Sequence[Earlier], is_check: bool) -> Drawn | None:
        """Both kinds are drawn before the coin falls, so nothing else depends on how it fell."""
        supply, block = self.supply, self.supply.block
        fake, real = self._fake(earlier), self._real(supply.reals.entries)
        scored = [trial for trial in earlier if trial.kind != "attention"]
        fakes = sum(trial.kind != "real" for trial in scored)
        shows_fake = not is_check and _is_due(block.fake_share, block.count, len(scored), fakes)
        if (fake if shows_fake else real) is None:
            return None
        fake = fake or _uniform(supply.fakes.entries or supply.held_out.entries)
        real = real or _uniform(supply.reals.entries)
        if fake is None or real is None:
            return None
        if shows_fake:
            return Drawn(_TRIAL_KINDS[fake.kind], fake.id, real.id, "fake", _shape(fake, real))
        answer = _random.choice(("real", "fake")) if is_check else "real"
        return Drawn(
            "attention" if is_check else "real", real.id, fake.id, answer, _shape(fake, real)
        )

    def _fake(self, earlier: Sequence[Earlier]) -> PoolEntry | None:
        supply, block = self.supply, self.supply.block
        fakes = [trial.target_id for trial in earlier if trial.kind in _TRIAL_KINDS.values()]
        held = sum(fake in supply.held_out.ids for fake in fakes)
        due = _is_due(supply.held_out_share, block.count and block.fake_count, len(fakes), held)
        allowed = self._allowed(again=block.repeats == "any")

        def can_be_paired(fake: PoolEntry) -> bool:
            return allowed(fake) and bool(self._real(self._same_scene(fake)))

        pool = supply.held_out if due else supply.fakes
        return _uniform(pool.entries, can_be_paired if block.matched else allowed)

    def _same_scene(self, fake: PoolEntry) -> list[PoolEntry]:
        return self.supply.reals_by_scene[fake.tags["scene"]]

    def _real(self, pool: list[PoolEntry], besides: PoolEntry | None = None) -> PoolEntry | None:
        repeats = self.supply.block.repeats
        found = _uniform(pool, self._allowed(besides, again=repeats == "any"))
        if found is None and repeats == "unaltered":
            return _uniform(pool, self._allowed(besides, again=True))
        return found

    def _allowed(
        self, besides: PoolEntry | None = None, *, again: bool
    ) -> Callable[[PoolEntry], bool]:
        taken = self.seen | {besides.id} if besides else self.seen
        kept = [among for among, need in self.reserves if len(among) - len(among & taken) <= need]

        def allowed(one: PoolEntry) -> bool:
            if one is besides or one.owner in self.owners:
                return False
            return again if one.id in self.seen else not any(one.id in among for among in kept)

        return allowed


def _is_due(share: float, total: int | None, done: int, had: int) -> bool:
    """Of a known total, exactly the share, in random order. Otherwise each by chance."""
    if total is None:
        return _random.random() < share
    return _random.random() * (total - done) < round(total * share) - had


def _shape(target: PoolEntry, other: PoolEntry) -> str:
    return shape_for_pair(target.shapes, target.aspect, other.aspect)


def _uniform(
    pool: list[PoolEntry], allowed: Callable[[PoolEntry], bool] = lambda _: True
) -> PoolEntry | None:
    # A few blind draws nearly always succeed, and spare a pass over the whole pool.
    for _ in range(8 if pool else 0):
        if allowed(one := _random.choice(pool)):
            return one
    left = list(filter(allowed, pool))
    return _random.choice(left) if left else None
