"""The absorbing estimator against statsmodels with every dummy written out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.discrete.conditional_models import ConditionalLogit

from app.analytics.frames import prepared
from app.analytics.stats import checks, learning, paper
from app.analytics.stats.answers import Answers
from app.analytics.stats.moderators import MODERATORS
from app.analytics.stats.scenario import Scenario
from app.analytics.stats.simulation import simulate

# Explicit dummies for disconnected groups are collinear, which statsmodels handles but mentions.
pytestmark = pytest.mark.filterwarnings("ignore:The design matrix is rank")


def panel(kind, seed):
    rows = simulate(Scenario(participants=110, pictures=60, control_share=0.07, seed=seed))
    if kind == "singletons":
        rows.loc[rows.index[::130], "picture"] = 1000 + np.arange(len(rows.index[::130]))
    if kind == "disconnected":
        rows["picture"] = rows["picture"] % 20 + 20 * (rows["participant"] % 3)
    if kind == "chained":
        rows["picture"] = rows["picture"] % 6 + rows["participant"] // 3
    traits = ["rating", "mask_share", "delentropy", "objects_removed", "object_class", "kind"]
    rows[traits] = rows.groupby("picture")[traits].transform("first")
    return prepared(rows)


def with_dummies(rows, terms, effects):
    dummies = [pd.get_dummies(rows[name], prefix=name, drop_first=True) for name in effects]
    design = pd.concat([pd.DataFrame(terms, rows.index), *dummies], axis=1).astype(float)
    model = sm.OLS(rows["correct"].astype(float), design.assign(constant=1.0))
    return model.fit(cov_type="cluster", cov_kwds={"groups": rows["picture"]})


def assert_same(fit, oracle, names):
    assert fit.n == oracle.nobs and fit.r2 == pytest.approx(oracle.rsquared, abs=1e-9)
    for name in names:
        assert fit.terms[name].coef == pytest.approx(oracle.params[name], abs=1e-8)
        assert fit.terms[name].se == pytest.approx(oracle.bse[name], rel=1e-6)


@pytest.mark.parametrize("kind", ["unbalanced", "singletons", "disconnected", "chained"])
@pytest.mark.parametrize("seed", [1, 2])
def test_tables_1_and_2(kind, seed):
    trials = panel(kind, seed)
    second = trials[
        (trials.groupby("participant")["position"].transform("size") >= 10)
        & (trials["kind"] == "erasure")
    ]
    third = second.drop_duplicates(["participant", "picture"])
    for rows, column in zip(
        (trials, second, third, third[third["rating"] <= 3]),
        paper.main_columns(trials),
        strict=True,
    ):
        steps = {f"position_{n}": rows["position"] == n for n in range(2, 11)}
        steps["position_over_10"] = rows["position"] > 10
        for fit, terms in (
            (column.table1, {"log_position": np.log(rows["position"])}),
            (column.table2, steps),
        ):
            assert_same(fit, with_dummies(rows, terms, ["participant", "picture"]), terms)
        assert column.tenth_accuracy == rows.query("position == 10")["correct"].mean()


def moderator_by_hand(trials, rows, name):
    def quarters(by, values):
        values = values.round(10)
        return rows[by].map(
            pd.Series(
                np.select(
                    [values < values.quantile(0.25), values > values.quantile(0.75)], [1, 0], np.nan
                ),
                values.index,
            )
        )

    of_pictures = {
        "low_accuracy": "correct",
        "small_mask": "mask_share",
        "low_entropy": "delentropy",
    }
    if name in of_pictures:
        return quarters("picture", rows.groupby("picture")[of_pictures[name]].mean())
    if name == "fast_completion":
        return quarters(
            "participant",
            trials.query("position == 10").set_index("participant")["elapsed_seconds"],
        )
    if name == "first_correct":
        first_hit = rows["participant"].map(
            trials.query("correct == 1").groupby("participant")["position"].min()
        )
        return first_hit.map({1: 1, 2: 0}).where(rows["position"] > 1)
    tests = {
        "high_quality": "rating <= 3",
        "one_object": "objects_removed == 1",
        "has_person": "object_class == 'person'",
    }
    tests |= {"mobile": "device == 'phone'", "right_placement": "target_side == 'right'"}
    return rows.eval(tests[name]).astype(float)


@pytest.mark.parametrize("kind", ["unbalanced", "singletons", "disconnected"])
def test_table_3_with_picture_effects_and_pooled(kind):
    trials = panel(kind, 3)
    second = trials.query("participant_trials >= 10 and kind == 'erasure'")
    moderated = paper.with_moderators(trials)
    absorbing, pooled = paper.table3(moderated)
    for name, moderator in MODERATORS.items():
        rows = (
            second.assign(group=moderator_by_hand(trials, second, name))
            .query("position <= 10")
            .dropna(subset="group")
        )
        log = np.log(rows["position"])
        terms = {
            "log_position": log,
            "moderator": rows["group"],
            "interaction": log * rows["group"],
        }
        assert_same(pooled[name], with_dummies(rows, terms, []), [*terms, "constant"])
        if moderator.of_picture:
            assert absorbing[name].terms["moderator"] == "absorbed"
            del terms["moderator"]
        assert_same(absorbing[name], with_dummies(rows, terms, ["picture"]), terms)


def test_the_headlines_slope_is_that_of_equation_1():
    trials = panel("unbalanced", 4)
    oracle = with_dummies(trials, paper.log_position(trials), paper.BOTH_EFFECTS)
    ours = learning.slope(Answers.of(trials), trials["correct"].to_numpy())
    assert ours.value == pytest.approx(oracle.params["log_position"], abs=1e-8)


@pytest.mark.filterwarnings("ignore")
def test_conditional_logit():
    rows = panel("unbalanced", 5).query("position <= 10 and kind == 'erasure'")
    model = ConditionalLogit(
        rows["correct"].to_numpy(int),
        np.log(rows[["position"]].to_numpy(float)),
        groups=rows["participant"].to_numpy(),
    )
    oracle, ours = (
        model.fit(method="newton"),
        checks.conditional_logit(Answers.of(rows)).terms["log_position"],
    )
    assert (ours.coef, ours.se) == pytest.approx((oracle.params[0], oracle.bse[0]), rel=1e-3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows[:0], "no answers"),
        (lambda rows: rows.assign(picture=rows["picture"] % 4), "needs 10 pictures"),
        (lambda rows: rows.query("position == 1"), "More answers from each participant"),
        (lambda rows: rows.assign(picture=rows["position"]), "in the same order"),
        (lambda rows: rows.assign(correct=1), "vary too little"),
    ],
)
def test_too_little_data_gives_a_sentence(change, words):
    column = paper.main_columns(change(panel("unbalanced", 6)))[0]
    assert words in column.table1.missing and not column.table1.terms
