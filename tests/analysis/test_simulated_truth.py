"""The headline against simulated participants, whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import deepangel
from app.analytics.frames import prepared
from app.analytics.report import words
from app.analytics.stats import power
from app.analytics.stats.analysis import analyse
from app.analytics.stats.answers import Answers
from app.analytics.stats.flow import ArmFlow, StudyFacts
from app.analytics.stats.headline import headline
from app.analytics.stats.scenario import Scenario, scenario_from
from app.analytics.stats.simulation import played
from app.ground.errors import UserError
from tests.helpers import run_here


def leads(runs, measure=None, **design):
    scenario, rng = Scenario(**design), np.random.default_rng(7)
    for _ in range(runs):
        found = headline(Answers.of(played(scenario, rng)), measure)
        yield next(iter((found.contrasts or found.arms).values()))


def analysed(**design):
    return analyse(prepared(deepangel.simulate(**design)))


@pytest.mark.parametrize(
    "design",
    [
        {"participants": 20, "trials": 10, "effect": 0.026},
        {"participants": 30, "trials": 30, "pictures": 40, "effect": 0, "slope_spread": 0.1},
        {"template": "training", "participants": 30, "effect": 0, "bias_shift": 0.4},
        {"template": "real-or-generated", "participants": 100, "pictures": 40, "effect": 1},
    ],
    ids=["tiny", "slopes that differ", "bias alone", "few pictures"],
)
def test_95_percent_intervals_cover_the_truth_about_95_times_in_100(design):
    intervals = (lead.interval for lead in leads(300, **design))
    assert 0.92 <= np.mean([low < design["effect"] < high for low, high in intervals]) <= 0.98


def test_the_advised_number_has_the_promised_power(monkeypatch):
    monkeypatch.setattr(power, "WORK_OF_A_STEP", 200_000)
    monkeypatch.setattr(power, "WORK_OF_THE_CHECK", 3_000_000)
    design = {"trials": 20, "first_accuracy": 0.78, "learning_rate": 0.048}
    advice = power.advise(Scenario(**design))
    tests = leads(400, participants=advice.participants, **design)
    assert 0.73 < np.mean([lead.p < 0.05 for lead in tests]) < 0.88
    assert list(advice.curve.values()) == sorted(advice.curve.values())


def test_a_pool_too_small_for_any_number_of_people_is_named(monkeypatch):
    monkeypatch.setattr(power, "MOST_ANSWERS", 20_000)
    monkeypatch.setattr(power, "WORK_OF_A_STEP", 100_000)
    with pytest.raises(UserError, match="more pictures"):
        deepangel.participants_needed(template="real-or-generated", pictures=20, effect=0.1)


def test_an_option_of_another_template_is_refused():
    with pytest.raises(UserError, match="does not apply to training"):
        scenario_from({"template": "training", "learning_rate": 0.03})


@pytest.mark.parametrize("rate", [0, 0.04])
def test_quitting_after_a_miss_biases_table_1_but_not_the_headline(rate):
    results = analysed(
        participants=15_000,
        learning_rate=rate,
        first_accuracy=0.65,
        quit_after_hit=0.05,
        quit_after_miss=0.2,
    )
    assert results.quitting.terms["missed"].coef == pytest.approx(0.15, abs=0.01)
    assert results.pairs.main[0].table1.terms["log_position"].coef < rate - 0.02
    assert results.headline.arms["reveal"].coef == pytest.approx(rate, abs=0.005)
    assert "more likely to stop after a miss" in words.cautions(results)[0]


def test_quitting_that_starts_late_does_not_bias_the_headline():
    trials = deepangel.simulate(participants=10_000, trials=20, learning_rate=0)
    chance = np.where(trials["correct"], 0.08, 0.25) * (trials["position"] >= 8)
    leaves = pd.Series(np.random.default_rng(0).random(len(trials)) < chance)
    stayed = trials[leaves.groupby(trials["participant"]).cumsum() - leaves == 0]
    found = headline(Answers.of(prepared(stayed.drop(columns="participant_trials"))))
    assert found.arms["reveal"].coef == pytest.approx(0, abs=0.005)


def test_arms_are_never_pooled_and_the_sentence_gives_what_was_observed():
    trials = deepangel.simulate(participants=2000, trials=12, two_arms=True, learning_rate=0.04)
    trials["arm"] = trials["arm"].map({"none": "Control", "reveal": "A подсказка"})
    results = analyse(prepared(trials))
    flat, rising = results.as_json()["headline"]
    assert flat["arm"] == "Control" and flat["low"] < 0 < flat["high"]
    assert rising["low"] < 0.04 < rising["high"] and rising["p"] < 0.001
    seen = trials[trials["arm"] == "A подсказка"].groupby("position")["correct"].mean()
    first, second, contrast = words.answer(results)
    assert "no clear sign" in first and "78% to 88%" in second
    assert f"rise of {100 * (seen[10] - seen[1]):.1f} points" in second
    assert "higher in the arm “A подсказка” than in the arm “Control”" in contrast


def test_hard_pictures_that_come_first_are_not_taken_for_learning():
    rng, at = np.random.default_rng(0), np.tile(np.arange(1, 21), 100)
    trials = pd.DataFrame({"participant": np.repeat(np.arange(100), 20), "position": at})
    trials["correct"] = rng.random(2000) < np.where(at > 10, 0.9, 0.6)
    in_blocks = trials.assign(picture=rng.integers(300, size=2000) + 300 * (at > 10))
    assert deepangel.analyze(in_blocks)["headline"]["p"][0] > 0.05
    assert "same order" in deepangel.analyze(trials.assign(picture=at))["headline"]["note"][0]


def test_a_shift_in_bias_is_never_called_learning():
    trials = deepangel.simulate(template="real-or-generated", effect=1.5, bias_shift=-1.6)
    results = analyse(prepared(trials.drop(columns="feedback")))
    seen = results.observed["main"]
    assert seen.tenth > seen.first + 0.05
    assert words.answer(results)[0].startswith("There is no clear sign of learning")
    assert "more ready to say “fake”" in words.cautions(results)[0]
    assert results.as_json()["table1"] == []


def test_a_rise_in_d_prime_is_learning():
    parts = [
        deepangel.simulate(template="real-or-generated", effect=effect, participants=200)
        for effect in (0.5, 1.5)
    ]
    trials = parts[0].where(parts[0]["position"] < 10, parts[1]).assign(feedback="plain")
    assert words.answer(analyse(prepared(trials)))[0].startswith("Participants got better")


def test_controls_show_no_learning_and_models_get_their_own_slopes():
    slow, fast = (
        deepangel.simulate(
            participants=3000, trials=15, learning_rate=rate, control_share=0.2, seed=seed
        )
        for seed, rate in enumerate((0, 0.05))
    )
    fast = fast.assign(participant=fast["participant"] + 3000, picture=fast["picture"] + 440)
    both = pd.concat([slow.assign(inpainter="a"), fast.assign(inpainter="b=c")])
    tables = deepangel.analyze(both)
    assert list(tables["models"]["coef"]) == pytest.approx([0, 0.05], abs=0.01)
    assert abs(tables["robustness"].set_index("model").loc["Placebo: controls", "coef"]) < 0.015


def test_a_notebook_gives_a_data_frame_and_gets_data_frames():
    trials = deepangel.simulate(participants=4000, learning_rate=0.04)
    tables = deepangel.analyze(trials[["participant", "picture", "position", "correct"]])
    first, lead = tables["table1"].iloc[0], tables["headline"].iloc[0]
    assert first["low"] < 0.04 < first["high"] and first["n"] == len(trials)
    assert lead["arm"] == "all" and lead["low"] < 0.04 < lead["high"]
    assert "both of its groups" in tables["table3"].set_index("model").loc["mobile", "note"]


def test_the_commands_simulate_a_template_and_lead_with_its_answer(tmp_path):
    file = tmp_path / "trials.csv"
    run_here("simulate", "--template", "training", "--participants", 200, "--out", file)
    run = run_here("analyze", file)
    assert run.stdout.startswith("The change in d′") and "Table 1" not in run.stdout
    assert "simulated" in run.stderr


def test_pairs_without_feedback_are_first_compared_on_accuracy():
    parts = {
        arm: deepangel.simulate(participants=80, trials=10, first_accuracy=share, learning_rate=0)
        for arm, share in (("brief", 0.6), ("long", 0.8))
    }
    parts["long"]["participant"] += 1000
    trials = pd.concat([part.assign(arm=arm, feedback="none") for arm, part in parts.items()])
    first = words.answer(analyse(prepared(trials)))[0]
    right = parts["long"].query("kind != 'control'")["correct"].mean()
    assert f"“long”, {right:.1%} of the answers were right" in first
    assert "Accuracy is higher in the arm “long” than in the arm “brief”" in first


def test_an_arm_without_advice_is_compared_on_accuracy():
    trials = deepangel.simulate(template="advice", participants=300, effect=0.08)
    alone = trials["participant"] % 2 == 0
    trials["correct"] = trials["correct"].mask(alone, trials["first_correct"])
    trials["first_correct"] = trials["first_correct"].mask(alone)
    trials["arm"] = np.where(alone, "control", "advised")
    assert "higher in the arm “advised”" in words.answer(analyse(prepared(trials)))[0]


def test_a_lesson_that_does_not_reach_a_new_source_is_not_said_to():
    trials = deepangel.simulate(template="training", participants=300, effect=1.5)
    is_fake = trials["is_fake"] == 1
    is_new = is_fake & (trials["phase"] == "post") & (trials["position"] % 2 == 0)
    trials["source"] = np.select([is_new, is_fake], ["новый", "old"], "camera")
    # In either arm, the new fakes are called fake as often as the real pictures are.
    alarms = trials[~is_fake & (trials["phase"] == "post")].groupby("arm")["said_fake"].mean()
    guess = np.random.default_rng(0).random(len(trials)) < trials["arm"].map(alarms).astype(float)
    for column in ("said_fake", "correct"):
        trials[column] = trials[column].mask(is_new, guess.astype(int))
    overall, new, *_ = words.answer(analyse(prepared(trials)))
    assert "is higher in the arm" in overall
    assert "fakes from “новый”" in new and "is not clearly" in new


def test_a_tag_that_names_pictures_gets_no_rows():
    trials = deepangel.simulate(participants=30, trials=10)
    number = pd.factorize(trials["picture"])[0] % 12
    trials = trials.assign(
        picture=number, tag_scene=number.astype(str), tag_odd=(number % 2).astype(str)
    )
    groups = analyse(prepared(trials)).breakdowns["pair_accuracy"]["group"]
    assert list(groups) == ["All", "Odd: 0", "Odd: 1"]


def test_an_arm_without_answers_still_has_the_whole_flow():
    trials = prepared(deepangel.simulate(participants=10))
    waiting = ArmFlow(consented=2, screened_out=0, withdrew=0, did_not_finish=2, completed=0)
    (row,) = analyse(trials[:0], study=StudyFacts(flow={"a": waiting})).as_json()["flow"]
    assert (row["consented"], row["answered"], row["analysed"]) == (2, 0, 0)
