"""The pool check: can a simple probe tell the erasures' originals from the unaltered pool?

If it can, participants can too, and may learn that instead of learning to see erasures.
"""

import io
import math
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from app.ground.database import transaction
from app.ground.shapes import size_of_shape
from app.jobs.kinds import Step, Steps
from app.media import store
from app.media.photos import decode
from app.stimuli.service import least_cropped
from app.tables.pool_check import PoolCheck
from app.tables.stimuli import Stimulus
from app.tables.studies import Study
from workers import compute
from workers.inpaint.network import ResNetFeatures

MOST = 300
SIDE = 256


def check_pools(study_id: int) -> Steps:
    with transaction() as db:
        study = db.get_one(Study, study_id)
        sample = (
            select(Stimulus).filter_by(study_id=study_id, retired_at=None).order_by(func.random())
        )
        sample = sample.limit(MOST).options(selectinload(Stimulus.renditions))
        pools = [db.scalars(sample.filter_by(kind=kind)).all() for kind in ("erased", "real")]
    result = PoolCheck(pool_version=study.pool_version, sizes=list(map(len, pools)))
    if min(result.sizes) >= PoolCheck.FEWEST:
        features: list[list[NDArray[np.float32]]] = [[], []]
        for pool, found in zip(pools, features, strict=True):
            for stimulus in pool:
                yield Step("Checking the pools", sum(map(len, features)) / sum(result.sizes))
                found.append(_features(stimulus))
        result.auc, result.chance_limit = separation(*map(np.array, features))
        result.enlarged = [float(np.mean([_is_enlarged(s, study) for s in pool])) for pool in pools]
    with transaction() as db:
        stored = db.get_one(Study, study_id, with_for_update={"key_share": True})
        # Checks take turns, so one of older pools can be the last to end.
        if not stored.pool_check or stored.pool_check.pool_version <= result.pool_version:
            stored.pool_check = result


def separation(first: NDArray[Any], second: NDArray[Any]) -> tuple[float, float]:
    """The cross-validated AUC, and the AUC that two like pools of these sizes stay
    under 39 times in 40."""
    labels = np.repeat([1, 0], [len(first), len(second)])
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.02, class_weight="balanced"))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    auc = cross_val_score(
        probe, np.vstack([first, second]), labels, cv=folds, scoring="roc_auc"
    ).mean()
    # The Mann-Whitney spread, widened because the folds' training sets overlap.
    spread = 1.3 * math.sqrt((len(labels) + 1) / (12 * len(first) * len(second)))
    return round(float(auc), 3), round(min(1, 0.5 + 1.96 * spread), 3)


def _is_enlarged(stimulus: Stimulus, study: Study) -> bool:
    width, height = size_of_shape(least_cropped(stimulus).shape, study.picture_side)
    return max(width / stimulus.width, height / stimulus.height) > 1.25


@cache
def _encoder() -> ResNetFeatures:
    return compute.placed(ResNetFeatures())


@torch.no_grad()
def _features(stimulus: Stimulus) -> NDArray[np.float32]:
    rendition = least_cropped(stimulus)
    file = io.BytesIO(store.get(rendition.original_key or rendition.picture_key))
    with compute.autocast():
        maps = _encoder()(compute.as_tensor(decode(file, SIDE * SIDE).pixels) / 255)
    return torch.cat([level.float().mean((0, 2, 3)) for level in maps]).cpu().numpy()
