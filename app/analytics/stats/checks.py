"""Beyond the paper: eraser models, and checks on the main estimate."""

import math

import numpy as np
import pandas as pd
from scipy import optimize

from app.analytics.stats.answers import Answers
from app.analytics.stats.estimator import Estimate, Fit, Sample
from app.analytics.stats.learning import learning_rate, slope
from app.analytics.stats.measures import Measure
from app.analytics.stats.paper import ENOUGH_GUESSES
from app.analytics.stats.two_way import or_why_not

PLACEBO = "Placebo: controls"


def learning_by_model(pairs: Answers, models: list[str]) -> dict[str, Fit]:
    if len(models) < 2:
        return {}
    rows = pairs.tested()
    terms = {
        name: or_why_not(learning_rate, rows.where(rows[f"inpainter={name}"])) for name in models
    }
    return {"Learning rate": Fit(len(rows), terms)}


def robustness(pairs: Answers) -> dict[str, Fit]:
    def fit(rows: Answers, measure: Measure = lambda rows: slope(rows, rows["correct"])) -> Fit:
        found = or_why_not(measure, rows)
        if isinstance(found, str):
            return Fit(len(rows), missing=found)
        return Fit(len(rows), {"log_position": found})

    early = (pairs["position"] <= 10) & (pairs["participant_trials"] >= ENOUGH_GUESSES)
    first_ten = pairs.where(early).tested()
    return {
        "Two-way clusters": fit(pairs),
        "First ten of completers": fit(first_ten),
        "Conditional logit": conditional_logit(first_ten),
        PLACEBO: fit(pairs.where(pairs["kind=control"]), learning_rate),
    }


def quitting(trials: pd.DataFrame) -> Fit:
    """Is a participant likelier to stop after a miss than after a hit at the same position?"""
    position, total = trials["position"], trials["participant_trials"]
    could_go_on = (trials["kind"] != "control") & (position != trials["planned_trials"])
    columns = trials[["participant", "picture", "position", "correct"]]
    rows = columns.assign(stopped=position == total)[could_go_on & (position < total.max())]
    if len(rows) and not rows["stopped"].any():
        return Fit(len(rows), missing="Nobody stopped early.")
    missed = {"missed": rows["correct"].to_numpy() == 0}
    return Sample(rows, ("position",), "stopped").fit(missed, "participant")


def conditional_logit(rows: Answers) -> Fit:
    """Log-odds by log position over the first ten trials, given each participant's number right.

    Participants with the same positions and score share a denominator, which makes it quick.
    """
    correct, position = rows["correct"].astype(int), rows["position"].astype(int)
    who = pd.factorize(rows["participant"])[0]
    seen = np.bincount(who, 1 << (position - 1)).astype(int)
    score, answers = np.bincount(who, correct).astype(int), np.bincount(who)
    informative = (score > 0) & (score < answers)
    n = int(answers[informative].sum())
    if informative.sum() < 10:
        return Fit(
            n, missing="The conditional logit needs 10 participants with both hits and misses."
        )
    patterns, counts = np.unique(seen[informative] * 11 + score[informative], return_counts=True)
    observed = float((correct * np.log(position))[informative[who]].sum())

    def cost(slope: float) -> float:
        # ways[p, k] sums the odds of every way to get k right among pattern p's positions.
        ways = np.zeros((len(patterns), 11))
        ways[:, 0] = 1
        for at in range(1, 11):
            odds = ((patterns // 11 >> (at - 1)) & 1) * float(at) ** slope
            ways[:, 1:] += ways[:, :-1] * odds[:, None]
        return float(
            counts @ np.log(ways[np.arange(len(patterns)), patterns % 11]) - slope * observed
        )

    best = optimize.minimize_scalar(cost, bounds=(-10, 10), options={"xatol": 1e-9}).x
    curvature = (cost(best + 1e-3) - 2 * cost(best) + cost(best - 1e-3)) / 1e-6
    if abs(best) > 9.9 or curvature <= 1e-6:
        return Fit(
            n, missing="Hits and misses are perfectly ordered, so the logit has no finite slope."
        )
    return Fit(n, {"log_position": Estimate(float(best), 1 / math.sqrt(curvature), math.inf)})
