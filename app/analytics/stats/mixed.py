"""A logistic mixed model with crossed participants and pictures, by Laplace's approximation."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from app.analytics.stats.answers import Answers
from app.analytics.stats.effects import Column
from app.analytics.stats.estimator import MIN_CLUSTERS, Estimate, Fit
from app.analytics.stats.headline import QUESTIONS, question_of
from app.analytics.stats.two_way import VARY_TOO_LITTLE

# Crossed effects fill the smaller set's corner of the Cholesky factor, whose cost is cubic.
MOST_EFFECTS = 3000
UNSTABLE = "The mixed model did not settle: some answers are too nearly all alike."


@dataclass(frozen=True)
class Mixed:
    """`formula` is in lme4's words. `spreads` are the random effects' standard deviations."""

    fit: Fit
    formula: str = ""
    spreads: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class _Model:
    name: str
    outcome: Column
    terms: dict[str, Column]
    # The terms whose slopes vary.
    slopes: dict[str, list[str]]


def mixed_model(answers: Answers) -> Mixed:
    import gpboost

    tested = answers.tested()
    rows, model = _model(tested, question_of(tested))
    groups = np.column_stack([rows[name] for name in model.slopes])
    sizes = [len(np.unique(codes)) for codes in groups.T]
    if min(sizes) < MIN_CLUSTERS:
        needs = f"The mixed model needs {MIN_CLUSTERS} participants and {MIN_CLUSTERS} pictures."
        return Mixed(Fit(len(rows), missing=needs))
    fixed, outcome = _by_arm(rows, model.terms), model.outcome.astype(float)
    x = np.column_stack(list(fixed.values()))
    if not 0 < outcome.mean() < 1 or np.linalg.matrix_rank(x.T @ x) < len(fixed):
        return Mixed(Fit(len(rows), missing=VARY_TOO_LITTLE))

    slopes = [(name, term) for name, terms in model.slopes.items() for term in terms]
    effects = min(n * (1 + len(t)) for n, t in zip(sizes, model.slopes.values(), strict=True))
    if effects > MOST_EFFECTS:
        limit = (
            f"The mixed model takes up to {MOST_EFFECTS:,} random effects for the participants or "
            f"for the pictures, whichever have fewer. Here there are {effects:,}."
        )
        return Mixed(Fit(len(rows), missing=limit))
    fitted = gpboost.GPModel(
        likelihood="bernoulli_logit",
        group_data=groups,
        group_rand_coef_data=np.column_stack([model.terms[term] for _, term in slopes]),
        ind_effect_group_rand_coef=[1 + list(model.slopes).index(name) for name, _ in slopes],
        # GPBoost's default, iterative method gives the intercept an error that is far too small.
        matrix_inversion_method="cholesky",
        num_parallel_threads=1,
    )
    try:
        # At the default tolerance, a large study's intercept stops a quarter of an error short.
        fitted.fit(outcome, x, params={"delta_rel_conv": 1e-8})
        coefs, errors = fitted.get_coef(std_err=True, format_pandas=False)
    except gpboost.basic.GPBoostError:
        return Mixed(Fit(len(rows), missing=UNSTABLE))
    if not (errors < 10).all():
        return Mixed(Fit(len(rows), missing=UNSTABLE))
    terms = zip(fixed, coefs.tolist(), errors.tolist(), strict=True)
    names = [*model.slopes, *(f"{name}: {term}" for name, term in slopes)]
    spreads = np.sqrt(fitted.get_cov_pars(format_pandas=False)).tolist()
    return Mixed(
        Fit(len(rows), {name: Estimate(coef, se, math.inf) for name, coef, se in terms}),
        _formula(model, len(fixed) > len(model.terms) + 1),
        dict(zip(names, spreads, strict=True)),
    )


def _model(tested: Answers, question: str) -> tuple[Answers, _Model]:
    """Terms are centred, since each slope is taken to be independent of its intercept."""
    rows = QUESTIONS[question].rows(tested)
    if question == "gain_from_advice":
        # Only advice that goes against the first answer can be taken or left.
        rows = rows.where(rows["advice_correct"] + rows["first_correct"] == 1)
        terms = {"good_advice": rows["advice_correct"] - 0.5}
        took = rows["correct"] == rows["advice_correct"]
        return rows, _Model("took_advice", took, terms, {"participant": [*terms], "picture": []})
    if question == "clicks_above_chance":
        terms = {"chance": _centred(special.logit(rows["click_chance"].clip(0.001, 0.999)))}
        return rows, _Model(
            "click_hit", rows["click_hit"], terms, {"participant": ["chance"], "picture": []}
        )

    time = {}
    if question.startswith("learning"):
        time = {"log_position": _centred(np.log(rows["position"]))}
    elif question.startswith("change"):
        rows = rows.where(rows["phase=pre"] | rows["phase=post"])
        time = {"post": rows["phase=post"] - 0.5}
    if question in ("learning_rate", "change_in_accuracy"):
        return rows, _Model(
            "correct", rows["correct"], time, {"participant": [*time], "picture": [*time]}
        )
    fake = rows["is_fake"] - 0.5
    terms = {"fake": fake} | time | {f"fake:{name}": fake * term for name, term in time.items()}
    return rows, _Model(
        "said_fake", rows["said_fake"], terms, {"participant": [*terms], "picture": [*time]}
    )


def _centred(values: Column) -> Column:
    return np.asarray(values - values.sum(dtype=float) / max(len(values), 1), float)


def _by_arm(rows: Answers, terms: dict[str, Column]) -> dict[str, Column]:
    fixed = {"intercept": np.ones(len(rows))} | terms
    for code in np.unique(rows["arm"])[1:]:
        is_in, arm = rows["arm"] == code, f"arm {rows.arms[code]}"
        fixed |= {arm: is_in * 1.0} | {f"{arm}:{name}": is_in * t for name, t in terms.items()}
    return fixed


def _formula(model: _Model, has_arms: bool) -> str:
    fixed = " + ".join(model.terms)
    random = (
        f"(1 + {' + '.join(terms)} || {name})" if terms else f"(1 | {name})"
        for name, terms in model.slopes.items()
    )
    return f"{model.name} ~ {f'arm * ({fixed})' if has_arms else fixed} + {' + '.join(random)}"
