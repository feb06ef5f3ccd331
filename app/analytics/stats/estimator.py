"""Least squares with fixed effects absorbed, and errors clustered by the paper's conventions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg, special

from app.analytics.stats.effects import NOTHING_LEFT, Column, Effects, Floats, Groups

# With fewer, clustered errors are far too small to trust.
MIN_CLUSTERS = 10
NO_ANSWERS = "There are no answers in this sample yet."
TOO_SHORT = (
    "The answers are too few to tell learning from the differences between participants and "
    "between pictures. More answers from each participant are needed."
)
FIXED_ORDER = (
    "Everyone saw the pictures in the same order, so learning cannot be told from how hard the "
    "pictures are. More answers will not help: shuffle the order for each participant."
)


@dataclass(frozen=True)
class Estimate:
    """Tests and intervals use Student's t."""

    coef: float
    se: float
    freedom: float

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.freedom, -abs(self.coef) / self.se))

    @property
    def interval(self) -> tuple[float, float]:
        half = float(special.stdtrit(self.freedom, 0.975)) * self.se
        return self.coef - half, self.coef + half


@dataclass(frozen=True)
class Fit:
    """A term without an estimate has the reason in its place. `missing` says why there are none."""

    n: int
    terms: dict[str, Estimate | str] = field(default_factory=dict)
    r2: float | None = None
    missing: str | None = None

    def estimate(self, term: str) -> Estimate | None:
        found = self.terms.get(term)
        return found if isinstance(found, Estimate) else None


def order_is_fixed(pictures: Groups, position: Column) -> bool:
    repeats = len(position) - len(pictures)
    usual = pictures.sums(position) / pictures.sizes
    is_fixed = (usual[pictures.codes] == position).all() and np.ptp(position) > 0
    return repeats >= MIN_CLUSTERS and bool(is_fixed)


class Sample:
    """Rows to fit models on. Models of one sample share the work on its fixed effects.

    Only the sums of a term are needed, and only where it is not zero, so dummies cost little.
    """

    def __init__(self, rows: pd.DataFrame, absorb: Sequence[str], outcome: str = "correct") -> None:
        self.rows, self.outcome = rows, rows[outcome].to_numpy()
        self._groups: dict[str, Groups] = {}
        self.effects = Effects([self.groups(name) for name in absorb])

    def groups(self, name: str) -> Groups:
        if name not in self._groups:
            self._groups[name] = Groups(self.rows[name])
        return self._groups[name]

    @cached_property
    def _outcome_within(self) -> Floats:
        return self.effects.within(self.outcome.astype(float))

    def fit(self, terms: Mapping[str, Column], cluster: str = "picture") -> Fit:
        n, sets, clusters = len(self.rows), self.effects.sets, self.groups(cluster)
        if not n:
            return Fit(0, missing=NO_ANSWERS)
        if len(clusters) < MIN_CLUSTERS:
            needs = f"Clustering the errors by {cluster} needs {MIN_CLUSTERS} {cluster}s"
            return Fit(n, missing=f"{needs} with answers; so far there are {len(clusters)}.")

        x = _Terms(list(terms.values()))
        sums = [x.sums(one) for one in sets]
        effects = self.effects.solve(sums)
        raw = np.array([x.times(column) for column in x.columns])
        gram = raw - sum(total.T @ effect for total, effect in zip(sums, effects, strict=True))
        kept = _identified(gram, np.diag(raw))
        # As statsmodels counts: a constant, and every dummy but one of each set.
        parameters = len(kept) + sum(len(one) - 1 for one in sets) + bool(sets)
        if not kept or n <= parameters:
            fixed = order_is_fixed(self.groups("picture"), self.rows["position"].to_numpy())
            return Fit(n, missing=FIXED_ORDER if fixed else TOO_SHORT)

        bread = np.zeros_like(gram)
        bread[np.ix_(kept, kept)] = linalg.inv(gram[np.ix_(kept, kept)])
        coefs = bread @ x.times(self._outcome_within)
        residuals = self._outcome_within - self.effects.less(
            x.combined(coefs), [effect @ coefs for effect in effects]
        )
        if (unexplained := float(residuals @ residuals)) <= NOTHING_LEFT * n:
            return Fit(
                n, missing="The answers vary too little: the fixed effects explain them all."
            )

        scores = x.sums(clusters, residuals)
        for one, effect in zip(sets, effects, strict=True):
            if one is not clusters:  # within an absorbed group the residuals sum to zero
                scores -= clusters.crossed(one, residuals) @ effect
        correction = len(clusters) / (len(clusters) - 1) * (n - 1) / (n - parameters)
        errors = np.sqrt(((scores @ bread) ** 2).sum(axis=0) * correction)
        found: dict[str, Estimate | str] = {}
        for k, name in enumerate(terms):
            if errors[k] > 1e-10:
                found[name] = Estimate(float(coefs[k]), float(errors[k]), len(clusters) - 1)
            else:
                found[name] = "too few" if k in kept else "absorbed" if raw[k, k] else "no data"
        return Fit(n, found, 1 - unexplained / (n * float(self.outcome.var())))


class _Terms:
    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns
        places = [np.flatnonzero(c) if c.dtype == bool else slice(None) for c in columns]
        self._parts = [
            (rows, column[rows].astype(float, copy=False))
            for rows, column in zip(places, columns, strict=True)
        ]

    def times(self, other: Column) -> Floats:
        return np.array([values @ other[rows] for rows, values in self._parts])

    def sums(self, groups: Groups, weights: Floats | None = None) -> Floats:
        return np.column_stack(
            [
                groups.sums(values if weights is None else values * weights[rows], rows)
                for rows, values in self._parts
            ]
        )

    def combined(self, coefs: Floats) -> Floats:
        total = np.zeros(len(self.columns[0]))
        for coef, (rows, values) in zip(coefs, self._parts, strict=True):
            total[rows] += coef * values
        return total


def _identified(gram: Floats, squares: Floats) -> list[int]:
    """The terms that add something to the effects and to the terms before them."""
    kept: list[int] = []
    for k in np.flatnonzero(squares):
        explained = gram[k, kept] @ np.linalg.solve(gram[np.ix_(kept, kept)], gram[k, kept])
        if gram[k, k] - explained > NOTHING_LEFT * squares[k]:
            kept.append(int(k))
    return kept
