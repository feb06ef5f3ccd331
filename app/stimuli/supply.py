"""Which pictures each block of trials may draw, and how many it needs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Float, cast, func, select
from sqlalchemy.orm import Session

from app.studies.blocks import Trials
from app.studies.protocol import Protocol
from app.studies.service import protocol_of
from app.tables.stimuli import FAKE_KINDS, Rendition, Stimulus
from app.tables.studies import Study

MOST_UNIONS = 200


class PoolEntry(NamedTuple):
    id: int
    kind: str
    aspect: float
    shapes: Sequence[str]
    owner: str | None
    tags: Mapping[str, str]
    is_scored: bool


class Pool:
    def __init__(self, entries: Iterable[PoolEntry]) -> None:
        self.entries = list(entries)
        self.ids = frozenset(entry.id for entry in self.entries)


class Need(NamedTuple):
    """So many different pictures out of these."""

    block: str
    noun: str
    among: frozenset[int]
    pictures: int


class Supply:
    def __init__(self, block: Trials, entries: list[PoolEntry], held_out: str | None) -> None:
        def pool(kinds: Sequence[str], tags: Mapping[str, list[str]]) -> list[PoolEntry]:
            tests = [
                (name.casefold(), set(map(str.casefold, values)))
                for name, values in (*block.tags.items(), *tags.items())
            ]
            return [
                one
                for one in entries
                if one.kind in kinds
                and (one.is_scored or not block.advice)
                and all(one.tags.get(name, "").casefold() in values for name, values in tests)
            ]

        wanted = "erased" if block.locate else block.fakes
        fakes = pool(FAKE_KINDS if wanted == "any" else [wanted], block.fake_tags)
        self.block, self.reals = block, Pool(pool(["real"], block.real_tags))
        self.controls = Pool(pool(["control"], {}))
        self.reals_by_scene: dict[str | None, list[PoolEntry]] = defaultdict(list)
        if block.matched:
            for one in self.reals.entries:
                self.reals_by_scene[one.tags.get("scene")].append(one)
            self.reals_by_scene.pop(None, None)
            fakes = [one for one in fakes if one.tags.get("scene") in self.reals_by_scene]

        def is_held_out(one: PoolEntry) -> bool:
            return one.tags.get("source", "").casefold() == (held_out or "\0").casefold()

        self.held_out_share = block.held_out_share if held_out else 0
        self.held_out = Pool(filter(is_held_out, fakes) if self.held_out_share else ())
        self.fakes = Pool(one for one in fakes if not is_held_out(one))
        self.fake_kinds = {one.kind for one in (*self.fakes.entries, *self.held_out.entries)}
        self.needs = self._needs(wanted, held_out)

    def _needs(self, wanted: str, held_out: str | None) -> list[Need]:
        block, trials = self.block, self.block.count or self.block.minimum
        checks, held = block.least_length - trials, round(block.fake_count * self.held_out_share)
        if block.task == "single":
            reals, at_once = trials - block.fake_count + checks, 1
        else:
            real_controls = block.control_share and not self.controls.entries
            reals = trials * (2 if real_controls else 1) + 2 * checks
            at_once = 2 if real_controls or block.attention_every else 1
        nouns = {"any": "fakes", "erased": "erasures", "generated": "generated pictures"}
        noun = nouns[wanted] + " that have a real picture of their scene" * block.matched
        most = 1 if block.repeats == "any" else block.fake_count or 1
        needs = [
            (noun, self.fakes, min(most, max(block.fake_count - held, self.held_out_share < 1))),
            (
                f"{noun} from “{held_out}”",
                self.held_out,
                min(most, max(held, self.held_out_share > 0)),
            ),
            ("real pictures", self.reals, max(reals * (block.repeats == "never"), at_once)),
        ]
        return [
            Need(block.name, noun, pool.ids, int(count)) for noun, pool, count in needs if count
        ]


def tight_spots(needs: Sequence[Need]) -> dict[frozenset[int], list[Need]]:
    """Each set of pictures that several needs may compete for, with the needs that it must meet.

    By Hall's theorem, all needs can be met if every such set is as large as its needs together.
    """
    sets = newest = {need.among for need in needs}
    while newest and len(sets) < MOST_UNIONS:
        newest = {a | need.among for a in newest for need in needs if a & need.among} - sets
        sets = sets | newest
    return {
        among: [need for need in needs if need.among <= among and bool(need.among) == bool(among)]
        for among in sorted(sets, key=len)
    }


@dataclass(frozen=True)
class Pools:
    protocol: Protocol
    entries: list[PoolEntry]
    ids: frozenset[int]
    held_out_source: str | None
    by_block: dict[str, Supply]
    # By arm and block: sets of pictures, and how many of each must be left for later blocks.
    reserves: dict[tuple[str, str], list[tuple[frozenset[int], int]]]


def pools_for(protocol: Protocol, entries: list[PoolEntry]) -> Pools:
    held_out = protocol.held_out_source
    if held_out is None and any(block.held_out_share for block in protocol.trial_blocks):
        sizes = Counter(one.tags.get("source") for one in entries if one.kind in FAKE_KINDS)
        largest = sorted(filter(None, sizes), key=lambda source: (-sizes[source], source))
        held_out = largest[1] if len(largest) > 1 else None
    by_block = {block.name: Supply(block, entries, held_out) for block in protocol.trial_blocks}
    reserves = {}
    for arm in protocol.arm_names:
        later: list[Need] = []
        for block in reversed(protocol.trials_of(arm)):
            reserves[arm, block.name] = [
                (among, sum(need.pictures for need in needs))
                for among, needs in tight_spots(later).items()
            ]
            later += by_block[block.name].needs
    return Pools(
        protocol, entries, frozenset(one.id for one in entries), held_out, by_block, reserves
    )


def read_pools(db: Session, study: Study) -> Pools:
    in_play = select(
        Stimulus.id,
        Stimulus.kind,
        cast(Stimulus.width, Float) / Stimulus.height,
        func.array_agg(Rendition.shape),
        Stimulus.owner,
        Stimulus.tags,
        Stimulus.detector_chances.is_not(None),
    ).join(Rendition)
    in_play = in_play.where(Stimulus.study_id == study.id, Stimulus.retired_at.is_(None))
    entries = [PoolEntry(*row) for row in db.execute(in_play.group_by(Stimulus.id))]
    return pools_for(protocol_of(study), entries)


_kept: dict[int, tuple[tuple[int, str], Pools]] = {}


def pools_of(db: Session, study: Study) -> Pools:
    """Kept until the pools or the protocol change, so a draw costs the same in any pool.

    A transaction that has changed the pools calls `read_pools`, as it may yet roll back.
    """
    version = study.pool_version, study.protocol_hash
    if (kept := _kept.get(study.id)) is None or kept[0] != version:
        kept = _kept[study.id] = version, read_pools(db, study)
    return kept[1]
