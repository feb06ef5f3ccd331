"""Platt scaling, and the choice of the detectors that make the verdict."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from app.forensics.labelled import number_from
from app.forensics.stats import metrics
from app.forensics.stats.calibration import (
    LIKELY_REAL_BELOW,
    Calibration,
    Measured,
    Platt,
    Rates,
    Scores,
    Standing,
)
from app.forensics.stats.metrics import Array
from app.forensics.stats.scored import CONDITIONS, ScoredSet
from app.ground.errors import UserError

FEWEST = 2
# With fewer of either kind in either half, an error rate would mean little.
FEWEST_TO_MEASURE = 20
NEAR_CHANCE = 0.6
WORTH_ADDING = 0.003
FALSE_ALARMS_AIMED_AT, LOWEST_ALARM = 0.03, 0.7


def fit_platt(scores: Array, fake: Array) -> Platt:
    """Platt's softened targets, with the classes weighing equally.

    The slope is positive and drawn towards a modest one, so a handful of examples can neither
    turn a detector upside down nor make it certain.
    """
    fakes, reals = fake.sum(), (~fake).sum()
    targets = np.where(fake, (fakes + 1) / (fakes + 2), 1 / (reals + 2))
    weights = np.where(fake, 1 / fakes, 1 / reals) * min(fakes, reals)
    centre, unit = np.average(scores, weights=weights), max(1, scores.std())

    def cost(values: Array) -> tuple[float, Array]:
        scaled = np.exp(values[0]) * (scores - centre) / unit
        logits = scaled + values[1]
        loss = weights @ (np.logaddexp(0, logits) - targets * logits) + values[0] ** 2 / 2
        error = weights * (expit(logits) - targets)
        return loss, np.array([error @ scaled + values[0], error.sum()])

    log_slope, offset = minimize(cost, [0, 0], jac=True, method="L-BFGS-B").x
    slope = np.exp(log_slope) / unit
    return Platt(slope=slope, offset=offset - slope * centre)


def calibrate(scored: ScoredSet, current: Calibration, about: str) -> Calibration:
    """Fits on half of the prompts and scenes, clean and laundered, and measures on the rest.

    A set too small for that only rescales the current verdict.
    """
    fake = scored.fake
    if min(fake.sum(), (~fake).sum()) < FEWEST:
        raise UserError(f"A calibration needs at least {FEWEST} real and {FEWEST} fake pictures.")
    fitting = np.array([number_from(group) % 2 == 0 for group in scored.groups])
    counts = [(half & kind).sum() for half in (fitting, ~fitting) for kind in (fake, ~fake)]
    if min(counts) < FEWEST_TO_MEASURE:
        result = _rescaled(current, scored.under("clean"), fake, about)
        result.fitted_on = sorted({*current.fitted_on, *(one.mark for one in scored.examples)})
        return result
    marks = sorted({one.mark for one in compress(scored.examples, fitting)})

    rows = [scores for condition in CONDITIONS for scores in scored.under(condition)]
    fake, fitting, groups = (np.tile(x, len(CONDITIONS)) for x in (fake, fitting, scored.groups))
    raw = {label: np.array([scores[label] for scores in rows]) for label in scored.labels}
    platts = {label: fit_platt(x[fitting], fake[fitting]) for label, x in raw.items()}
    scaled = {label: platts[label].slope * x + platts[label].offset for label, x in raw.items()}
    standings = _standings(
        {label: x[fitting] for label, x in scaled.items()}, fake[fitting], groups[fitting]
    )
    detectors = {
        label: Measured(
            platt=platts[label],
            standing=standings[label],
            auc=metrics.auc(x[~fitting], fake[~fitting])[0],
        )
        for label, x in raw.items()
    }
    result = Calibration(about=about, detectors=detectors, fused=Platt(), alarm_at=1, rates=None)
    result.fitted_on = marks
    if result.counted:
        average = np.array([result.average(scores) for scores in rows])
        result.fused = fit_platt(average[fitting], fake[fitting])
        chances = np.array([result.chance(scores) for scores in rows])
        highest_real = np.quantile(chances[fitting & ~fake], 1 - FALSE_ALARMS_AIMED_AT)
        result.alarm_at = max(LOWEST_ALARM, float(highest_real))
        result.rates = _rates(chances[~fitting], fake[~fitting], result.alarm_at)
    return result


def _rescaled(current: Calibration, rows: Sequence[Scores], fake: Array, about: str) -> Calibration:
    averages = [current.average(scores) for scores in rows]
    if None in averages:
        raise UserError(
            "These detectors have never been measured, which takes about "
            f"{3 * FEWEST_TO_MEASURE} real and as many fake pictures, of different scenes."
        )
    fused = fit_platt(np.array(averages), fake)
    changes = {"about": about, "fused": fused, "alarm_at": LOWEST_ALARM, "rates": None}
    return current.model_copy(update=changes)


def _standings(scaled: dict[str, Array], fake: Array, groups: Array) -> dict[str, Standing]:
    """Best first, a detector joins the average only if that raises the average's AUC."""
    weights = metrics.resampling_weights(groups, fake)
    aucs = {
        label: metrics.with_interval(metrics.auc(x, fake, weights)) for label, x in scaled.items()
    }
    standings: dict[str, Standing] = {}
    total, best = np.zeros(len(fake)), 0.0
    for label in sorted(aucs, key=aucs.__getitem__, reverse=True):
        joined = metrics.auc(total + scaled[label], fake)[0]
        if aucs[label][1] < NEAR_CHANCE:
            standings[label] = "near chance"
        elif joined < best + WORTH_ADDING:
            standings[label] = "adds nothing"
        else:
            standings[label], total, best = "in the verdict", total + scaled[label], joined
    return standings


def _rates(chances: Array, fake: Array, alarm_at: float) -> Rates:
    def pictures(which: Array) -> int:  # each was scored once under each condition
        return round(int(which.sum()) / len(CONDITIONS))

    return Rates(
        reals=pictures(~fake),
        fakes=pictures(fake),
        false_alarms=pictures(chances[~fake] >= alarm_at),
        caught=pictures(chances[fake] >= alarm_at),
        fakes_cleared=pictures(chances[fake] < LIKELY_REAL_BELOW),
        auc=metrics.auc(chances, fake)[0],
    )
