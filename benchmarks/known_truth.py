"""Simulated pair studies for the benchmarks, made apart from the product's own simulation."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special


@dataclass(frozen=True)
class World:
    """Spreads are standard deviations, in accuracy or, if `logistic`, in log-odds."""

    people: int
    trials: int
    pictures: int
    rate: float = 0
    people_slopes: float = 0
    picture_slopes: float = 0
    logistic: bool = False
    # After a hit and after a miss.
    quitting: tuple[float, float] = (0, 0)

    def study(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Small studies never show anyone a picture twice, and large ones may."""
        shape = self.people, self.trials
        shown = rng.integers(self.pictures, size=shape)
        if self.trials <= self.pictures and self.people < 50:
            shown = rng.random((self.people, self.pictures)).argsort()[:, : self.trials]
        hit = rng.random(shape) < self._chances(rng, shown)
        leaves = rng.random(shape) < np.where(hit, *self.quitting)
        who, at = np.nonzero(leaves.cumsum(axis=1) - leaves == 0)
        return {
            "participant": who,
            "picture": shown[who, at],
            "position": at + 1,
            "correct": hit[who, at].astype(int),
            "participant_trials": np.bincount(who)[who],
        }

    def truth(self) -> float:
        """The slope of everybody's mean chance on log position."""
        if not self.rate:
            return 0
        everybody = replace(self, people=50_000, pictures=1_000_000)
        rng = np.random.default_rng(0)
        shown = np.tile(rng.integers(everybody.pictures, size=(everybody.people, 1)), self.trials)
        curve = everybody._chances(rng, shown).mean(axis=0)
        return np.polyfit(np.log(np.arange(self.trials) + 1), curve, 1)[0]

    def _chances(self, rng: np.random.Generator, shown: np.ndarray) -> np.ndarray:
        def varying(people: float, pictures: float) -> np.ndarray:
            of_people = rng.normal(0, people, (self.people, 1))
            return of_people + rng.normal(0, pictures, self.pictures)[shown]

        # Centred, so that without a mean rate the curve is flat even where chances are bounded.
        log = np.log(np.arange(self.trials) + 1)
        learned = (self.rate + varying(self.people_slopes, self.picture_slopes)) * (
            log - log.mean()
        )
        if self.logistic:
            return special.expit(1.4 + varying(0.6, 0.9) + learned)
        return np.clip(0.68 + varying(0.06, 0.08) + learned, 0, 1)
