"""Joint PCA with no labels, and how well each component tells the sets apart."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.decomposition import PCA

from app.forensics.stats.metrics import Array

COMPONENTS = 10
PERMUTATIONS = 2000
LEVEL = 0.05


@dataclass(frozen=True)
class Separation:
    """Each component points towards the second set, so every AUC is at least 0.5."""

    mean: Array
    directions: Array
    coordinates: Array
    explained: Array
    auc: Array
    p: Array
    chance_limit: float

    def project(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.mean) @ self.directions.T)

    @property
    def separating(self) -> list[int]:
        return [int(k) for k in np.argsort(-self.auc) if self.p[k] < LEVEL]

    @property
    def leading(self) -> int:
        """The component that separates best, or the first where none beats chance."""
        return (*self.separating, 0)[0]

    @property
    def studied(self) -> list[int]:
        return sorted({0, 1, self.leading})


def aucs(coordinates: Array, second: Array) -> Array:
    """Of each column, for one labelling or a stack of them."""
    count = second.sum(-1, keepdims=True)
    rank_sums = second.astype(float) @ rankdata(coordinates, axis=0)
    return np.asarray((rank_sums - count * (count + 1) / 2) / (count * (len(coordinates) - count)))


def separate(vectors: Array, second: Array) -> Separation:
    """The components never see the labels, so shuffling the labels is an exact test.

    Each shuffle counts its best component, which allows for having looked at ten.
    """
    pca = PCA(min(COMPONENTS, vectors.shape[1]), svd_solver="full").fit(vectors)
    signs = np.where(aucs(pca.transform(vectors), second) < 0.5, -1, 1)
    coordinates = pca.transform(vectors) * signs
    shuffled = np.random.default_rng(0).permuted(np.tile(second, (PERMUTATIONS, 1)), axis=1)
    best_by_chance = 0.5 + np.abs(aucs(coordinates, shuffled) - 0.5).max(1)
    found = aucs(coordinates, second)
    return Separation(
        mean=pca.mean_,
        directions=pca.components_ * signs[:, None],
        coordinates=coordinates,
        explained=pca.explained_variance_ratio_,
        auc=found,
        p=(1 + (best_by_chance >= found[:, None] - 1e-12).sum(1)) / (1 + PERMUTATIONS),
        chance_limit=float(np.quantile(best_by_chance, 1 - LEVEL)),
    )
