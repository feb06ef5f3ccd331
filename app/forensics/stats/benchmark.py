"""The paper's benchmark: each generator against all real pictures, clean and laundered."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from app.forensics.stats import metrics
from app.forensics.stats.calibration import Calibration, name_of
from app.forensics.stats.fitting import fit_platt
from app.forensics.stats.metrics import Array
from app.forensics.stats.scored import CONDITIONS, ScoredSet

FUSED, FEW_SHOT, VERDICT, AVERAGE = "fused", "fused, 2+2", "verdict", "Average"
FEW_SHOT_DRAWS = 40
GIVEAWAY_AUC = 0.7


def was_fitted_on(scored: ScoredSet, calibration: Calibration) -> bool:
    return not set(calibration.fitted_on).isdisjoint(one.mark for one in scored.examples)


def columns_of(scored: ScoredSet, condition: str, calibration: Calibration) -> dict[str, Array]:
    """Log-odds of each detector, of their plain average, and of the calibrated verdict."""
    rows = scored.under(condition)
    columns = {name_of(label): np.array([row[label] for row in rows]) for label in scored.labels}
    columns[FUSED] = np.mean(list(columns.values()), 0)
    averages = [calibration.average(row) for row in rows]
    if None not in averages and not was_fitted_on(scored, calibration):
        columns[VERDICT] = np.array([calibration.fused(x) for x in averages if x is not None])
    return columns


def results_of(scored: ScoredSet, calibration: Calibration) -> pd.DataFrame:
    """One row for each condition, generator and detector, with 95% intervals."""
    fake, sources, groups, rows = scored.fake, scored.sources, scored.groups, []
    parts = {source: ~fake | (sources == source) for source in np.unique(sources[fake])}
    weights = np.ones((1 + metrics.DRAWS, len(fake)), np.float32)
    for part in parts.values():
        weights[:, part] = metrics.resampling_weights(groups[part], fake[part])
    for condition in CONDITIONS:
        columns = columns_of(scored, condition, calibration)
        for detector, scores in (columns | {FEW_SHOT: columns[FUSED]}).items():
            draws = {}
            for source, part in parts.items():
                chosen = scores[part], fake[part]
                if detector == FEW_SHOT:
                    right = _few_shot_accuracy(*chosen, groups[part])
                else:
                    right = metrics.accuracy(*chosen, weights[:, part])
                draws[source] = right, metrics.auc(*chosen, weights[:, part])
            means = [np.mean(measure, 0) for measure in zip(*draws.values(), strict=True)]
            for source, (right, area) in [*draws.items(), (AVERAGE, means)]:
                count = (fake & parts.get(source, fake)).sum()
                figures = *metrics.with_interval(right), *metrics.with_interval(area)
                rows.append((condition, str(source), count, detector, *figures))
    measures = [f"{name}{end}" for name in ("accuracy", "auc") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["condition", "generator", "pictures", "detector", *measures])


def _few_shot_accuracy(scores: Array, fake: Array, groups: Array) -> Array:
    """Calibrated on two real and two fake pictures, and tested on other prompts and scenes.

    The mean over many such choices comes first, then each choice.
    """
    rng, found = np.random.default_rng(0), []
    _, groups = np.unique(groups, return_inverse=True)
    for _ in range(FEW_SHOT_DRAWS if min(fake.sum(), (~fake).sum()) > 2 else 0):
        shown = np.concatenate([rng.choice(np.flatnonzero(x), 2, False) for x in (fake, ~fake)])
        platt, unseen = fit_platt(scores[shown], fake[shown]), ~np.isin(groups, groups[shown])
        if fake[unseen].any() and not fake[unseen].all():
            scaled = platt.slope * scores + platt.offset
            found.append(metrics.accuracy(scaled, fake, unseen[None].astype(float))[0])
    # Every generator gives as many draws, so that they can be averaged.
    return np.array(
        [np.mean(found), *np.resize(found, FEW_SHOT_DRAWS)]
        if found
        else [np.nan] * (1 + FEW_SHOT_DRAWS)
    )


def giveaways(scored: ScoredSet) -> list[str]:
    """Says where the files alone tell real from fake, which flatters any detector."""
    fake, records = scored.fake, scored.records
    if (fewest := min(fake.sum(), (~fake).sum())) < 2:
        return []
    traits = {
        "file format": pd.get_dummies([one.format for one in records]).to_numpy(),
        "picture size": np.array(
            [(one.width, one.height, one.width / one.height) for one in records]
        ),
    }
    tree = DecisionTreeClassifier(max_depth=4, class_weight="balanced", random_state=0)
    folds = StratifiedKFold(min(5, fewest), shuffle=True, random_state=0)
    warnings = []
    for name, values in traits.items():
        area = cross_val_score(tree, values, fake, cv=folds, scoring="roc_auc").mean()
        if area >= GIVEAWAY_AUC:
            warnings.append(
                f"The {name} alone tells real from fake here (AUC {area:.2f}). A detector may be "
                "reading that, so trust the laundered results over the clean ones."
            )
    return warnings
