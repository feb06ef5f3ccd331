"""Simulated pair studies for the benchmarks, made apart from the product's own simulation."""

from dataclasses import dataclass
from functools import cached_property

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
        return np.polyfit(self._log, self._curve(self._centres), 1)[0]

    @property
    def _log(self) -> np.ndarray:
        log = np.log(np.arange(self.trials) + 1)
        return log - log.mean()

    @property
    def _levels(self) -> tuple[float, float, float]:
        """The mean, and the spreads of people and of pictures."""
        return (1.4, 0.6, 0.9) if self.logistic else (0.68, 0.06, 0.08)

    def _chance(self, score: np.ndarray) -> np.ndarray:
        return special.expit(score) if self.logistic else np.clip(score, 0, 1)

    def _curve(self, centres: np.ndarray) -> np.ndarray:
        slopes = np.hypot(self.people_slopes, self.picture_slopes)
        spreads = np.hypot(np.hypot(*self._levels[1:]), slopes * self._log)
        quantiles = special.ndtri((np.arange(4000) + 0.5) / 4000)[:, None]
        return self._chance(centres + spreads * quantiles).mean(axis=0)

    @cached_property
    def _centres(self) -> np.ndarray:
        """Slopes that differ bend the mean of bounded chances. Without a rate, that is undone."""
        centres = self._levels[0] + self.rate * self._log
        for _ in range(0 if self.rate else 30):
            curve = self._curve(centres)
            centres += (curve.mean() - curve) * (4 if self.logistic else 1)
        return centres

    def _chances(self, rng: np.random.Generator, shown: np.ndarray) -> np.ndarray:
        def varying(people: float, pictures: float) -> np.ndarray:
            of_people = rng.normal(0, people, (self.people, 1))
            return of_people + rng.normal(0, pictures, self.pictures)[shown]

        slopes = varying(self.people_slopes, self.picture_slopes)
        return self._chance(self._centres + varying(*self._levels[1:]) + slopes * self._log)
