"""Calibration and the benchmark's figures, on simulated scores."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from app.forensics import versus
from app.forensics.labelled import Example, examples_among, number_from
from app.forensics.stats import metrics
from app.forensics.stats.benchmark import giveaways, results_of
from app.forensics.stats.calibration import probability, read, shipped_calibrations
from app.forensics.stats.fitting import calibrate, fit_platt
from app.forensics.stats.scored import Record, ScoredSet
from app.ground.errors import Unreadable, UserError
from app.media.uploaded import Uploaded

SKILLS = {"sharp@1": 3.0, "other@1": 2.5, "twin@1": 0.9, "blind@1": 0.0}
BUILT_IN = shipped_calibrations()["generated"]
score = st.floats(-50, 50)


def simulated(count, formats=("JPEG", "JPEG"), seed=0):
    rng, examples, records = np.random.default_rng(seed), [], []
    for number in range(count):
        fake = number % 2 == 1
        examples.append(Example(f"{number}.png", fake, f"source{number % 4}"))
        scores = {label: rng.normal(skill * fake - 6) for label, skill in SKILLS.items()}
        scores["twin@1"] = scores["sharp@1"] + rng.normal(0, 3)
        size = {"width": 300, "height": 200}
        records.append(Record(clean=scores, laundered=scores, format=formats[fake], **size))
    return ScoredSet("generated", examples, records)


@given(st.lists(st.integers(0, 5), min_size=4, max_size=30), st.integers(0, 99))
def test_weighted_auc_agrees_with_scikit_learn(values, seed):
    scores, fake = np.array(values, float), np.arange(len(values)) % 2 == 0
    weights = np.random.default_rng(seed).integers(1, 4, (1, len(values)))
    expected = roc_auc_score(fake, scores, sample_weight=weights[0])
    assert metrics.auc(scores, fake, weights)[0] == pytest.approx(expected)


@given(st.tuples(score, score, score, score))
def test_platt_on_two_and_two_keeps_the_ranking_and_is_never_certain(values):
    scores, fake = np.array(values), np.array([False, False, True, True])
    platt = fit_platt(scores, fake)
    assert 0 < platt.slope < 10
    assert all(0.01 < probability(platt(one)) < 0.99 for one in scores)
    if scores[:2].max() + 1 < scores[2:].min():
        assert platt(scores[:2].mean()) < 0 < platt(scores[2:].mean())


def test_platt_recovers_the_true_odds_from_unbalanced_classes():
    rng, fake = np.random.default_rng(0), np.arange(20_000) % 10 == 0
    platt = fit_platt(rng.normal(2 * fake), fake)
    assert (platt.slope, platt.offset) == pytest.approx((2, -2), abs=0.15)


def test_only_detectors_that_help_make_the_verdict_and_its_rates_hold_on_new_pictures():
    fitted = calibrate(simulated(2000), BUILT_IN, "simulated")
    assert fitted.counted == ["other@1", "sharp@1"]
    assert fitted.detectors["blind@1"].standing == "near chance"
    assert fitted.detectors["twin@1"].standing == "adds nothing"
    fresh = simulated(4000, seed=1)
    alarms = np.array([fitted.chance(row) >= fitted.alarm_at for row in fresh.under("clean")])
    assert alarms[~fresh.fake].mean() < 0.05
    assert alarms[fresh.fake].mean() == pytest.approx(
        fitted.rates.caught / fitted.rates.fakes, abs=0.03
    )


def test_the_pictures_that_measure_a_calibration_do_not_shape_it():
    scored = simulated(400)
    before = calibrate(scored, BUILT_IN, "")
    for example, record in zip(scored.examples, scored.records, strict=True):
        if number_from(example.group) % 2:
            record.clean = record.laundered = {k: -v for k, v in record.clean.items()}
    after = calibrate(scored, BUILT_IN, "")
    assert (after.fused, after.alarm_at) == (before.fused, before.alarm_at)
    assert after.rates.auc < 0.1


def test_a_retrained_detector_is_out_of_the_verdict_until_it_is_measured():
    reading = read({"dinov2@00000000": 9.0}, shipped_calibrations())
    assert (reading.generated, reading.verdict) == (None, "unsure")
    assert reading.opinions[0].standing == "not calibrated"
    with pytest.raises(UserError, match="never been measured"):
        calibrate(simulated(4), BUILT_IN, "")


def test_the_benchmark_shows_a_misplaced_threshold_and_its_repair_by_four_examples():
    results = results_of(simulated(400), BUILT_IN).set_index(["condition", "generator", "detector"])
    average = results.sort_index().loc["clean", "Average"]
    assert average.loc["sharp", "auc_low"] < 0.983 < average.loc["sharp", "auc_high"]
    assert average.loc["blind", "auc_low"] < 0.5 < average.loc["blind", "auc_high"]
    assert average.loc["fused", "accuracy"] < 0.55 < 0.75 < average.loc["fused, 2+2", "accuracy"]


def test_a_format_that_gives_the_label_away_is_warned_of():
    assert giveaways(simulated(60)) == []
    (warning,) = giveaways(simulated(60, formats=("JPEG", "PNG")))
    assert "file format" in warning


def test_a_labelled_set_is_read_as_people_zip_it():
    names = ["My Set/Real/a.JPG", "My Set/FAKE/gan/deep/x__1.png", "__MACOSX/._a.jpg", "notes.txt"]
    names.append("My Set/cover.jpg")
    (fake, real), skipped = examples_among(Uploaded((name, io.BytesIO()) for name in names), "It")
    assert (real.is_fake, real.source, fake.source, fake.group) == (False, "real", "gan", "x")
    assert [one.name for one in skipped] == ["notes.txt", "My Set/cover.jpg"]
    with pytest.raises(Unreadable, match=r"photos/a\.jpg: It is in neither real/ nor fake/"):
        examples_among(Uploaded([("photos/a.jpg", io.BytesIO())]), "It")


def test_machines_call_a_single_picture_fake_above_an_even_chance():
    known = shipped_calibrations()
    (label,) = known["generated"].counted
    platt = known["generated"].detectors[label].platt
    scores = {(n, "wide"): {label: (n - 1.5 - platt.offset) / platt.slope} for n in (1, 2)}
    rows = [(1, kind, n, "a", None, "wide", 1) for kind in ("real", "generated") for n in (1, 2)]
    trials = pd.DataFrame(rows, columns=versus.TRIAL_COLUMNS)
    right = versus.played(trials, scores, known)
    assert right[versus.champion_for(trials, right, known)].tolist() == [1, 0, 0, 1]


def test_machines_play_each_pair_in_the_shape_that_was_shown():
    rows = [(1, "erasure", 1, "a", 9, "wide", 0)] * 5 + [(2, "erasure", 1, "a", 9, "tall", 0)]
    rows += [(1, "erasure", 2, "b", 9, "wide", 1)] * 5 + [(3, "control", 2, "b", 9, "wide", 1)]
    scores = {(1, "wide"): 5, (1, "tall"): 0, (2, "wide"): -1, (9, "wide"): 0, (9, "tall"): 0}
    trials = pd.DataFrame(rows, columns=versus.TRIAL_COLUMNS)
    labelled = {key: {"localiser@1": value} for key, value in scores.items()}
    right = versus.played(trials, labelled, shipped_calibrations())
    assert right["localiser"].tolist() == [1] * 5 + [0.5] + [0] * 5
    fooling = versus.disagreements(right, "localiser")
    assert [fooling[who]["picture"].tolist() for who in ("people", "localiser")] == [[1], [2]]


def test_a_generator_with_two_pictures_is_measured_as_far_as_it_can_be():
    scored = simulated(60)
    scored.examples[1] = Example("rare.png", True, "rare")
    rare = results_of(scored, BUILT_IN).query("generator == 'rare'").set_index("detector")
    assert rare.loc["sharp", "auc"].min() > 0.5 and rare.loc["fused, 2+2", "accuracy"].isna().all()


def test_the_verdict_is_not_benchmarked_on_the_pictures_that_calibrated_it():
    scored = simulated(200)
    fitted = calibrate(scored, BUILT_IN, "")
    others = [Example(f"new{one.name}", one.is_fake, one.source) for one in scored.examples]
    assert "verdict" not in set(results_of(scored, fitted)["detector"])
    assert "verdict" in set(
        results_of(ScoredSet("generated", others, scored.records), fitted)["detector"]
    )
