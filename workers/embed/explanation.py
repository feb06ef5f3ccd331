"""Runs every descriptor against the components under study."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import torch

from app.media.photos import Pixels
from workers.arrays import Floats
from workers.embed import scattering
from workers.embed.collection import Collection, Steps, in_the_background, waited_for, within
from workers.embed.descriptors import STATISTICS, hog_descriptors, hog_field
from workers.embed.regressors import cross_validated, fits_for, ridge

LABEL_ALONE = "Which set it is in"


def described(pictures: Collection) -> Steps[dict[str, Floats]]:
    """The statistics, the HOG fields and the scattering coefficients of every picture."""
    filters = in_the_background(scattering.transform)
    features = {}
    for number, (name, describe) in enumerate((STATISTICS | {"HOG": hog_field}).items()):
        steps = pictures.features(name, partial(_each, describe))
        features[name] = yield from within(0.06 * number, 0.06, steps)
    yield from within(0.3, 0, waited_for(filters))
    steps = pictures.features("Scattering", scattering.scattering_of)
    features["Scattering"] = yield from within(0.3, 0.7, steps)
    return features


def _each(describe: Callable[[Pixels], Floats], views: Pixels) -> Floats:
    return np.stack([describe(view) for view in views])


def descriptors_from(features: dict[str, Floats]) -> Iterator[tuple[str, Floats]]:
    yield from ((name, features[name]) for name in STATISTICS)
    yield "Those four together", np.hstack([features[name] for name in STATISTICS])
    yield from hog_descriptors(features["HOG"])
    patches = torch.from_numpy(features["Scattering"])
    for reach, coefficients in (("global", patches.mean(1)), ("by patch", patches)):
        for scale in scattering.SCALES:
            logged = scattering.logged(coefficients[..., scattering.below(scale)])
            yield f"Scattering, {reach}, J = {scale}", logged.numpy()


def explained(
    features: dict[str, Floats], pictures: Collection, coordinates: Floats, components: list[int]
) -> Steps[pd.DataFrame]:
    """One row for each descriptor and regressor. The sets' labels come first, as a yardstick."""
    second, twins = pictures.second, pictures.twins()
    descriptors = [(LABEL_ALONE, second[:, None].astype(np.float32)), *descriptors_from(features)]
    rows = []
    for number, (name, values) in enumerate(descriptors):
        for model, fit in ({"ridge": ridge} if name == LABEL_ALONE else fits_for(values)).items():
            steps = cross_validated(fit, values, coordinates[:, components], twins)
            scores = yield from within(number / len(descriptors), 0, steps)
            rows += [
                (name, values[0].size, model, component + 1, float(score))
                for component, score in zip(components, scores, strict=True)
            ]
    return pd.DataFrame(rows, columns=["descriptor", "features", "regressor", "component", "r2"])
