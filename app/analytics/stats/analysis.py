"""The whole analysis of one set of trials."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from app.analytics.frames import About
from app.analytics.stats import checks, paper, summaries
from app.analytics.stats.estimator import Estimate, Fit


@dataclass(frozen=True)
class Results:
    usage: dict[str, float]
    main: list[paper.MainColumn]
    table3: dict[str, Fit]
    table3_pooled: dict[str, Fit]
    subgroups: dict[str, list[Fit]]
    arms: dict[str, Fit]
    models: dict[str, Fit]
    robustness: dict[str, Fit]
    quitting: Fit
    by_position: pd.DataFrame
    by_arm: pd.DataFrame
    attrition: pd.DataFrame
    pictures: pd.DataFrame
    by_device: pd.DataFrame
    about: About

    def as_json(self) -> dict[str, Any]:
        def each(fits: dict[str, Fit]) -> dict[str, Any]:
            return {name: _fit_as_json(fit) for name, fit in fits.items()}

        everything = {
            "about": asdict(self.about),
            "usage": self.usage,
            "table1": [_fit_as_json(column.table1) for column in self.main],
            "table2": [_fit_as_json(column.table2) for column in self.main],
            "accuracy": [{"first": c.first_accuracy, "tenth": c.tenth_accuracy} for c in self.main],
            "table3": each(self.table3),
            "table3_pooled": each(self.table3_pooled),
            "arms": each(self.arms),
            "models": each(self.models),
            "robustness": each(self.robustness),
            "quitting": _fit_as_json(self.quitting),
            "by_position": self.by_position.to_dict("records"),
        }
        return dict(_without_nan(everything))


def analyse(trials: pd.DataFrame) -> Results:
    """`trials` is as `app.analytics.frames.prepared` leaves it."""
    moderated = paper.with_moderators(trials)
    return Results(
        usage=summaries.usage(trials),
        main=paper.main_columns(trials),
        table3=paper.table3(moderated),
        table3_pooled=paper.table3(moderated, pooled=True),
        subgroups=paper.subgroup_curves(moderated),
        arms=checks.arm_effects(trials),
        models=checks.learning_by_model(trials),
        robustness=checks.robustness(trials),
        quitting=checks.quitting(trials),
        by_position=summaries.accuracy_by_position(trials),
        by_arm=summaries.accuracy_by_position(trials, "arm"),
        attrition=summaries.attrition(trials),
        pictures=summaries.pictures(trials, moderated),
        by_device=summaries.accuracy_by_device(moderated),
        about=About.of(trials),
    )


def _fit_as_json(fit: Fit) -> dict[str, Any]:
    terms = {
        name: {"coef": term.coef, "se": term.se} if isinstance(term, Estimate) else term
        for name, term in fit.terms.items()
    }
    return {"n": fit.n, "r2": fit.r2, "terms": terms} | (
        {"missing": fit.missing} if fit.missing else {}
    )


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_nan(inner) for inner in value]
    return None if isinstance(value, float) and math.isnan(value) else value
