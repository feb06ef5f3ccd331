"""The pool check: can the fakes be told from the real pictures by anything but being fake?

If they can, participants may learn that instead of learning to see fakes.
"""

import io
import math
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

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
from app.ground.errors import NotFound
from app.jobs.kinds import Step, Steps
from app.media import store
from app.media.photos import Pixels, decode
from app.stimuli import upkeep
from app.stimuli.readings import figures
from app.stimuli.service import least_cropped
from app.tables.pool_check import PoolCheck
from app.tables.stimuli import FAKE_KINDS, Stimulus
from app.tables.studies import Study
from workers import compute
from workers.arrays import Floats, resized, scaled_size
from workers.inpaint.network import ResNetFeatures
from workers.pools import cues

MOST = 300
SIDE = 256


class Seen(NamedTuple):
    traits: cues.Traits
    content: Floats


def check_pools(study_id: int) -> Steps:
    with transaction() as db:
        study = db.get_one(Study, study_id)
        result = PoolCheck(pool_version=study.pool_version, digest=upkeep.digest(db, study))
        # The same pools give the same sample, so checking again cannot turn a failure into a pass.
        sample = select(Stimulus).filter_by(study_id=study_id, retired_at=None).limit(MOST)
        sample = sample.order_by(func.md5(Stimulus.name), Stimulus.id)
        sample = sample.options(selectinload(Stimulus.renditions))
        stimuli = [
            one for kind in ("real", *FAKE_KINDS) for one in db.scalars(sample.filter_by(kind=kind))
        ]
    pools: dict[str, list[Seen]] = {kind: [] for kind in ("real", *FAKE_KINDS)}
    for number, stimulus in enumerate(stimuli):
        yield Step("Checking the pools", number / len(stimuli))
        with suppress(NotFound):  # withdrawn meanwhile
            pools[stimulus.kind].append(_seen(stimulus))
    for kind in FAKE_KINDS:
        if min(len(pools[kind]), len(pools["real"])) >= PoolCheck.FEWEST:
            _compare(result, kind, pools[kind], pools["real"])
    with transaction() as db:
        stored = db.get_one(Study, study_id, with_for_update={"key_share": True})
        # Checks take turns, so one of older pools can be the last to end.
        if not stored.pool_check or stored.pool_check.pool_version <= result.pool_version:
            stored.pool_check = result


def _compare(result: PoolCheck, kind: str, *pools: list[Seen]) -> None:
    visible, hidden = cues.compare(kind, *([one.traits for one in pool] for pool in pools))
    result.cues += visible
    result.notes += hidden
    auc, limit = separation(*(np.array([one.content for one in pool]) for pool in pools))
    if kind == "erased":
        result.auc, result.chance_limit = auc, limit
    elif auc > limit:
        # A generated picture has no original, so here the probe also sees what the study is about.
        result.notes.append(
            f"A simple probe tells the generated pictures from the real ones ({figures(auc, limit)}"
            "). It may be seeing that they are generated, so this does not fail the check. Look "
            "through both pools to see that their subjects and styles are alike."
        )
    else:
        result.notes.append(
            "A simple probe cannot tell the generated pictures from the real ones "
            f"({figures(auc, limit)})."
        )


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


def _seen(stimulus: Stimulus) -> Seen:
    """An erasure is judged by its original, so that the erasing itself is no difference."""
    rendition = least_cropped(stimulus)
    picture = decode(io.BytesIO(store.get(rendition.original_key or rendition.picture_key))).pixels
    return Seen(cues.traits_of(stimulus, picture), _content(picture))


@cache
def _encoder() -> ResNetFeatures:
    return compute.placed(ResNetFeatures())


@torch.no_grad()
def _content(picture: Pixels) -> Floats:
    small = resized(picture, scaled_size(picture, SIDE / math.sqrt(picture[..., 0].size)))
    with compute.autocast():
        maps = _encoder()(compute.as_tensor(small) / 255)
    return torch.cat([level.float().mean((0, 2, 3)) for level in maps]).cpu().numpy()
