"""AUC and accuracy, with intervals that resample whole prompts and scenes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DRAWS = 300


def resampling_weights(groups: Array, fake: Array) -> Array:
    """Draws × pictures, the sample itself first. Real and fake pictures are drawn apart."""
    rng, weights = np.random.default_rng(0), np.ones((1 + DRAWS, len(groups)), np.float32)
    for part in (fake, ~fake):
        names, index = np.unique(groups[part], return_inverse=True)
        chances = np.full(len(names), 1 / len(names))
        weights[1:, part] = rng.multinomial(len(names), chances, DRAWS)[:, index]
    return weights


def auc(scores: Array, fake: Array, weights: Array | None = None) -> Array:
    """One AUC for each row of weights. A tie counts half."""
    weights = np.ones((1, len(scores))) if weights is None else weights
    order = np.argsort(scores[~fake])
    below = np.pad(weights[:, ~fake][:, order].cumsum(1), ((0, 0), (1, 0)))
    ranks = (
        np.searchsorted(scores[~fake][order], scores[fake], side) for side in ("left", "right")
    )
    beaten = sum(below[:, rank] for rank in ranks) / 2 / below[:, -1:]
    return np.asarray(np.average(beaten, axis=1, weights=weights[:, fake]))


def accuracy(scores: Array, fake: Array, weights: Array) -> Array:
    """At a probability of 0.5, with real and fake pictures weighing half each."""
    right = (scores > 0) == fake
    real, generated = (
        weights[:, part] @ right[part] / weights[:, part].sum(1) for part in (~fake, fake)
    )
    return np.asarray((real + generated) / 2)


def with_interval(draws: Array) -> tuple[float, float, float]:
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return float(draws[0]), float(low), float(high)
