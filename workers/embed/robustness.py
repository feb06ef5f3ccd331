"""Changes to the pictures, and what is left of the separation after each."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import pandas as pd

from app.media.photos import Pixels
from workers.arrays import Floats
from workers.detect.laundering import resampled, through_jpeg
from workers.embed.collection import LARGE_SIDE, SIDE, Collection, Steps, within
from workers.embed.encoders import Encoder
from workers.embed.separation import Separation, aucs


def _grey(view: Pixels) -> Pixels:
    return np.dstack([cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)] * 3)


def _normalised(view: Pixels) -> Pixels:
    scaled = (view - view.mean((0, 1))) / (view.std((0, 1)) + 1) * 55 + 120
    return np.asarray(scaled.clip(0, 255), np.uint8)


def _coarser(view: Pixels, side: int) -> Pixels:
    return resampled(resampled(view, (side, side)), (SIDE, SIDE))


def _crops(encoder: Encoder, large_views: Pixels) -> Floats:
    margins = (round(LARGE_SIDE * (100 - percent) / 200) for percent in CROPS)
    crops = ([resampled(view[m:-m, m:-m], (SIDE, SIDE)) for view in large_views] for m in margins)
    return np.stack([encoder.model.vectors(np.stack(views)) for views in crops], 1)


CROPS = (80, 60, 40, 20, 10)
CHANGES: dict[str, Callable[[Pixels], Pixels]] = {
    "Saved again as JPEG": partial(through_jpeg, quality=90),
    "Greyscale": _grey,
    "Intensity normalised": _normalised,
    **{f"Resolution {side} px": partial(_coarser, side=side) for side in (112, 56, 28)},
}
UNCHANGED = "Unchanged (crop 100%)"


def robustness(
    pictures: Collection, encoder: Encoder, vectors: Floats, found: Separation
) -> Steps[tuple[pd.DataFrame, dict[str, Floats]]]:
    """A row for each change, and the changed pictures' places in the original components."""
    embedded, share = {UNCHANGED: vectors}, 1 / (len(CHANGES) + len(CROPS))
    for number, (name, change) in enumerate(CHANGES.items()):
        steps = pictures.features(f"{encoder.label} {name}", partial(_embedded, encoder, change))
        embedded[name] = yield from within(number * share, share, steps)
    steps = pictures.features(f"{encoder.label} crops", partial(_crops, encoder), large=True)
    crops = yield from within(len(CHANGES) * share, len(CROPS) * share, steps)
    embedded |= {f"Crop {percent}%": crops[:, k] for k, percent in enumerate(CROPS)}
    places = {name: found.project(changed) for name, changed in embedded.items()}
    rows = []
    for name, changed in embedded.items():
        cosine, left = (changed * vectors).sum(1), aucs(places[name], pictures.second)
        rows.append(
            {"change": name, "cosine": cosine.mean(), "cosine_sd": cosine.std()}
            | {f"auc_pc{k + 1}": left[k] for k in found.studied}
        )
    return pd.DataFrame(rows), places


def _embedded(encoder: Encoder, change: Callable[[Pixels], Pixels], views: Pixels) -> Floats:
    return encoder.model.vectors(np.stack([change(view) for view in views]))
