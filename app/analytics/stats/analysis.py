"""The whole analysis of one set of trials."""

import math
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from app.analytics.frames import About
from app.analytics.stats import breakdowns, checks, flow, measures, paper, summaries
from app.analytics.stats.answers import Answers
from app.analytics.stats.effects import Column
from app.analytics.stats.estimator import Estimate, Fit
from app.analytics.stats.flow import EXCLUDED_BY_DEFAULT, StudyFacts
from app.analytics.stats.headline import QUESTIONS, Comparison, compared, headline
from app.analytics.stats.mixed import Mixed, mixed_model
from app.analytics.stats.side_questions import Transfer, plain_accuracy, transfer


@dataclass(frozen=True)
class PairResults:
    """The paper's analysis, which is of pairs."""

    main: list[paper.MainColumn]
    table3: dict[str, Fit]
    table3_pooled: dict[str, Fit]
    subgroups: dict[str, list[Fit]]
    models: dict[str, Fit]
    robustness: dict[str, Fit]
    pictures: pd.DataFrame
    by_device: pd.DataFrame
    reached: "pd.Series[int]"


@dataclass(frozen=True)
class Results:
    about: About
    study: StudyFacts
    exclude: list[str]
    flow: pd.DataFrame
    usage: dict[str, float]
    headline: Comparison
    # None if the exclusions left nothing out.
    without_exclusions: Comparison | None
    # Where the design asks for them beside the headline.
    plain_accuracy: Comparison | None
    transfer: Transfer | None
    observed: dict[str, summaries.FirstToTenth]
    arms: dict[str, Fit]
    breakdowns: dict[str, pd.DataFrame]
    roc: dict[str, tuple[Column, Column]]
    pairs: PairResults | None
    quitting: Fit
    by_position: pd.DataFrame
    curves: dict[str, pd.DataFrame]
    attrition: dict[str, "pd.Series[int]"]
    # It takes far longer than the rest, so it is fitted only when asked for.
    mixed: Mixed | None = None

    def as_json(self) -> dict[str, Any]:
        def each(fits: dict[str, Fit]) -> dict[str, Any]:
            return {name: _fit_as_json(fit) for name, fit in fits.items()}

        pairs, unexcluded = self.pairs, self.without_exclusions or self.headline
        main = pairs.main if pairs else []
        everything = {
            "about": asdict(self.about),
            "study": asdict(self.study),
            "headline": self.headline.arm_rows(),
            "contrasts": self.headline.contrast_rows(),
            "observed": [{"arm": arm} | asdict(seen) for arm, seen in self.observed.items()],
            "exclude": self.exclude,
            "without_exclusions": {
                "headline": unexcluded.arm_rows(),
                "contrasts": unexcluded.contrast_rows(),
            },
            "flow": self.flow.to_dict("records"),
            "usage": self.usage,
            "table1": [_fit_as_json(column.table1) for column in main],
            "table2": [_fit_as_json(column.table2) for column in main],
            "accuracy": [{"first": c.first_accuracy, "tenth": c.tenth_accuracy} for c in main],
            **{
                name: each(getattr(pairs, name, {}))
                for name in ("table3", "table3_pooled", "models", "robustness")
            },
            "arms": each(self.arms),
            "quitting": _fit_as_json(self.quitting),
            "by_position": self.by_position.to_dict("records"),
            **{name: table.to_dict("records") for name, table in self.breakdowns.items()},
            "mixed": self.mixed and asdict(self.mixed) | {"fit": _fit_as_json(self.mixed.fit)},
        }
        return dict(_without_nan(everything))


def analyse(
    trials: pd.DataFrame,
    exclude: Collection[str] | None = None,
    study: StudyFacts | None = None,
    *,
    mixed: bool = False,
) -> Results:
    """`trials` is as `app.analytics.frames.prepared` leaves it; `exclude` names its flags."""
    exclude = EXCLUDED_BY_DEFAULT if exclude is None else exclude
    about, study, is_kept = About.of(trials), study or StudyFacts(), flow.kept(trials, exclude)
    answers = Answers.of(trials)
    counted, unexcluded = flow.flow(answers, is_kept, study), None
    if not is_kept.all():
        unexcluded, trials = headline(answers), trials[is_kept]
        answers = Answers.of(trials)
    found = headline(answers, unexcluded.measure if unexcluded else None)
    is_learning = found.measure.startswith("learning")
    carried_over = transfer(trials, answers, found)
    return Results(
        about=about,
        study=study,
        exclude=list(exclude),
        flow=counted,
        usage=summaries.usage(trials),
        headline=found,
        without_exclusions=unexcluded,
        plain_accuracy=plain_accuracy(answers.tested(), found),
        transfer=carried_over,
        observed=summaries.first_to_tenth(QUESTIONS[found.measure].rows(answers.tested()))
        if is_learning
        else {},
        arms=_between_arms(answers.tested(), found, carried_over),
        breakdowns=breakdowns.breakdowns(trials, answers, found.measure),
        roc=breakdowns.roc_curves(answers),
        curves=summaries.curves(answers.tested()),
        pairs=_of_pairs(trials, answers) if found.measure == "learning_rate" else None,
        quitting=checks.quitting(trials),
        by_position=summaries.accuracy_by_position(trials),
        attrition={arm: summaries.reached(rows) for arm, rows in answers.by_arm()},
        mixed=mixed_model(answers) if mixed else None,
    )


def analyse_mixed(trials: pd.DataFrame, exclude: Collection[str]) -> Mixed:
    return mixed_model(Answers.of(trials[flow.kept(trials, exclude)]))


def _between_arms(
    tested: Answers, found: Comparison, carried_over: Transfer | None
) -> dict[str, Fit]:
    if len(tested.arms) < 2:
        return {}
    after = tested.where(~tested["phase=pre"])
    overall = {"Accuracy": compared("accuracy", after, measures.accuracy)}
    if len(singles := after.singles()):
        overall["d′"] = compared("d_prime", singles, measures.sensitivity)
        overall["Criterion"] = compared("criterion", singles, measures.criterion)
    title = QUESTIONS[found.measure].title
    new = {f"{title}, new sources": carried_over.comparison} if carried_over else {}
    every = {title: found} | new | overall
    return {name: comparison.differences() for name, comparison in every.items()}


def _of_pairs(trials: pd.DataFrame, answers: Answers) -> PairResults:
    if (is_single := answers.has("said_fake")).any():
        trials = trials[~is_single]
    main = paper.main_columns(trials)
    models = sorted(map(str, trials["inpainter"].dropna().unique()))
    robustness = checks.robustness(answers.pairs())
    moderated = paper.with_moderators(trials)
    table3, table3_pooled = paper.table3(moderated)
    return PairResults(
        main=main,
        table3=table3,
        table3_pooled=table3_pooled,
        subgroups=paper.subgroup_curves(moderated),
        models=checks.learning_by_model(answers.pairs(), models),
        robustness=robustness,
        pictures=summaries.pictures(trials, moderated),
        by_device=summaries.accuracy_by_device(moderated),
        reached=summaries.reached(answers),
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
