"""Answers as plain arrays, which are cheap enough to analyse thousands of simulated studies."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from app.analytics.stats.effects import Column

# An arm with one of these names is the one that the others are compared with.
BASELINES = ("control", "none", "no feedback", "baseline")
EVERYONE = "all"


@dataclass(frozen=True)
class Answers:
    """`participant`, `picture` and `arm` are codes from 0. A column is fetched when first used."""

    fetch: Callable[[str], Column]
    people: int
    pictures: int
    arms: list[str]
    _fetched: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, trials: pd.DataFrame | Mapping[str, Any]) -> Self:
        """A column that the trials lack is all NaN; “phase=pre” tells where `phase` is `pre`."""
        count = len(trials["participant"])
        arm = pd.Categorical(trials["arm"] if "arm" in trials else np.full(count, np.nan))
        arm_of, used = pd.factorize(arm.codes)
        unnamed = EVERYONE if len(used) == 1 else "no arm"
        names = [str(arm.categories[code]) if code >= 0 else unnamed for code in used]
        arms = in_order(names)
        codes = {"arm": np.array([arms.index(name) for name in names], np.int16)[arm_of]}
        for name in ("participant", "picture"):
            codes[name] = pd.factorize(trials[name])[0].astype(np.int32)

        def fetch(asked: str) -> Column:
            name, _, label = asked.partition("=")
            if name not in trials:
                return np.broadcast_to(False if label else np.float32("nan"), count)
            return np.asarray(trials[name] == label if label else trials[name])

        people, pictures = (int(codes[n].max(initial=-1)) + 1 for n in ("participant", "picture"))
        return cls(fetch, people, pictures, arms, codes)

    def __getitem__(self, name: str) -> Column:
        if name not in self._fetched:
            self._fetched[name] = self.fetch(name)
        return self._fetched[name]

    def __len__(self) -> int:
        return len(self["participant"])

    def has(self, name: str) -> Column:
        return np.asarray(~np.isnan(self[name]))

    def where(self, chosen: Column) -> Self:
        if chosen.all():
            return self
        rows = np.flatnonzero(chosen).astype(np.int32)
        return replace(self, fetch=lambda name: self[name].take(rows), _fetched={})

    def by_arm(self) -> Iterator[tuple[str, Self]]:
        for code, arm in enumerate(self.arms):
            yield arm, self.where(self["arm"] == code)

    def is_tested(self) -> Column:
        """Not practice, and not a control pair, which has no right answer."""
        return np.asarray(~(self["kind=control"] | self["phase=practice"]))

    def tested(self) -> Self:
        return self.where(self.is_tested())

    def singles(self) -> Self:
        return self.where(self.has("said_fake") & self.has("is_fake"))

    def pairs(self) -> Self:
        return self.where(~self.has("said_fake"))


def in_order(arms: list[str]) -> list[str]:
    return sorted(arms, key=lambda arm: (arm.lower() not in BASELINES, arm))
