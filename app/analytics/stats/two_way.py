"""Estimates whose errors allow for both the participants and the pictures being a sample.

The variance is that of Cameron, Gelbach and Miller: clustered by participant, plus clustered by
picture, less what both have counted. Each part is corrected for its clusters' leverage and for the
dummies that are not nested in them. The degrees of freedom are one fewer than the smaller number of
clusters, where clusters of unequal weight count as fewer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from app.analytics.stats.answers import Answers
from app.analytics.stats.effects import Column, Floats
from app.analytics.stats.estimator import NO_ANSWERS, Estimate

FEWEST = 5
VARY_TOO_LITTLE = "The answers vary too little."


class NoEstimate(Exception):
    """Its message says why, for the reader of the results."""


@dataclass(frozen=True)
class Measured:
    """A value and each cluster's pull on it, so that sums and differences have errors too.

    `pulls` and `shares` hold the participants and then the pictures. A share is the variance that
    a cluster would add if answers were independent, and `both` is their total either way.
    """

    value: float
    pulls: Floats
    shares: Floats
    both: float
    people: int
    # Why the value stands without an error.
    doubt: str = ""

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            value=self.value + other.value,
            pulls=self.pulls + other.pulls,
            shares=self.shares + other.shares,
            both=self.both + other.both,
            doubt=self.doubt or other.doubt,
        )

    def __sub__(self, other: Self) -> Self:
        return self + other * -1

    def __mul__(self, factor: float) -> Self:
        return self.becoming(self.value * factor, factor)

    def becoming(self, value: float, slope: float = 1) -> Self:
        """A smooth function of this, by the delta method."""
        return replace(
            self,
            value=float(value),
            pulls=self.pulls * slope,
            shares=self.shares * slope**2,
            both=self.both * slope**2,
        )

    def estimate(self) -> Estimate:
        if self.doubt or self.both < 1e-18:
            raise NoEstimate(self.doubt or VARY_TOO_LITTLE)
        ways = slice(self.people), slice(self.people, None)
        parts = np.array([self.pulls[way] @ self.pulls[way] for way in ways])
        # The difference can fall to nothing by chance; the smaller part cannot.
        variance = max(parts.sum() - self.both, parts.min())
        if variance < 1e-18:
            raise NoEstimate(VARY_TOO_LITTLE)
        clusters = min(self.both**2 / (self.shares[way] @ self.shares[way]) for way in ways)
        return Estimate(self.value, math.sqrt(variance), max(float(clusters) - 1, 1))


def measured(
    value: float, rows: Answers, x: Floats, residuals: Floats, dummies: tuple[int, int] = (0, 0)
) -> Measured:
    """A least-squares coefficient, from its term and residuals. `dummies` counts the effects of
    participants and of pictures that both are free of."""
    n, squares = len(x), x * x
    total = squares.sum()
    pull = x * residuals
    both = float(pull @ pull) / total**2 * n / max(n - max(sum(dummies), 1), 1)
    pulls, shares, doubt = [], [], ""
    for name, size, crossing in (
        ("participant", rows.people, dummies[1]),
        ("picture", rows.pictures, dummies[0]),
    ):
        codes = rows[name].astype(np.intp)
        leverage = np.bincount(codes, squares, size) / total
        if (count := np.count_nonzero(leverage > 1e-15)) < FEWEST:
            doubt = f"An interval needs {FEWEST} {name}s with answers; so far there are {count}."
        left = np.maximum((1 - leverage) * (1 - crossing / n), 1e-9)
        pulls.append(np.bincount(codes, pull, size) / total / np.sqrt(left))
        shares.append(leverage * both)
    return Measured(
        float(value), np.concatenate(pulls), np.concatenate(shares), both, rows.people, doubt
    )


def mean(rows: Answers, values: Column) -> Measured:
    if not len(values):
        raise NoEstimate(NO_ANSWERS)
    centre = float(values.mean(dtype=float))
    return measured(centre, rows, np.ones(len(values)), values.astype(float) - centre)


def z_score(rows: Answers, truths: Column) -> Measured:
    """Of a share, with half an answer added each way so that 0 and 1 have one."""
    share = mean(rows, truths)
    z = special.ndtri((share.value * len(rows) + 0.5) / (len(rows) + 1))
    return share.becoming(z, 1 / float(density(z)))


def density(z: Floats) -> Floats:
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


def or_why_not(measure: Callable[..., Measured], *arguments: object) -> Estimate | str:
    try:
        return measure(*arguments).estimate()
    except NoEstimate as reason:
        return str(reason)
