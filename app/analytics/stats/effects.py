"""Up to two sets of fixed effects, solved for without writing their dummies out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

Column = NDArray[Any]
Floats = NDArray[np.float64]

# A column that keeps less than this share of its squares has nothing of its own left.
NOTHING_LEFT = 1e-9


class Groups:
    def __init__(self, labels: "Column | pd.Series[Any]") -> None:
        self.codes = pd.factorize(labels)[0]
        self.sizes = np.bincount(self.codes).astype(float)

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: Column, rows: Column | slice = slice(None)) -> Floats:
        return np.asarray(np.bincount(self.codes[rows], values, len(self)), float)

    def crossed(self, other: "Groups", values: Floats) -> sparse.coo_array:
        return sparse.coo_array((values, (self.codes, other.codes)), (len(self), len(other)))


class Effects:
    def __init__(self, sets: Sequence[Groups]) -> None:
        self.sets = sets
        if len(sets) == 2:
            self._counts = sets[0].crossed(sets[1], np.ones(len(sets[0].codes)))
            self._transposed = self._counts.T

    def solve(self, sums: Sequence[Floats]) -> list[Floats]:
        """Each set's effects on some columns, from their sums in it: one row a group."""
        means = [total / one.sizes[:, None] for one, total in zip(self.sets, sums, strict=True)]
        if len(self.sets) < 2:
            return means
        # With the first effects solved out, the second obey one small, well-conditioned system.
        first, second = (one.sizes[:, None] for one in self.sets)
        scale = 1 + np.linalg.norm(sums[1], axis=0)
        wanted = (sums[1] - self._transposed @ means[0]) / scale

        def operator(apply: Any) -> LinearOperator:
            return LinearOperator(
                (wanted.size, wanted.size),
                lambda flat: apply(flat.reshape(wanted.shape)).ravel(),
                dtype=float,
            )

        system = operator(lambda v: second * v - self._transposed @ (self._counts @ v / first))
        found, unfinished = cg(
            system, wanted.ravel(), rtol=0, atol=1e-11, M=operator(lambda v: v / second)
        )
        if unfinished:
            raise ArithmeticError("the fixed effects did not converge")
        found = found.reshape(wanted.shape) * scale
        return [means[0] - self._counts @ found / first, found]

    def within(self, column: Floats) -> Floats:
        """What is left of a column after its regression on every dummy."""
        return self.less(column, self.solve([one.sums(column)[:, None] for one in self.sets]))

    def less(self, column: Floats, effects: Sequence[Floats]) -> Floats:
        for one, values in zip(self.sets, effects, strict=True):
            column = column - values.ravel()[one.codes]
        return column
