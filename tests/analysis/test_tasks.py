"""Each task's measures against sums by hand, who is counted, and what the report shows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import deepangel
from app.analytics.frames import prepared
from app.analytics.report import document, methods
from app.analytics.report.outline import outline
from app.analytics.stats.analysis import analyse
from app.analytics.stats.flow import ArmFlow, StudyFacts
from app.analytics.stats.scenario import TEMPLATES
from app.ground.errors import UserError


def study(template, **design):
    return deepangel.simulate(template=template, participants=120, **design)


def estimates(table):
    return table.set_index(["arm", "group", "measure"])["estimate"]


def test_a_held_out_source_is_set_against_the_real_pictures_of_its_test():
    trials = study("training")
    tables = deepangel.analyze(trials)
    post = trials.query("arm == 'tutorial' and phase == 'post'")
    hits, alarms = (post[post["source"] == s]["said_fake"].mean() for s in ("held out", "camera"))
    found = estimates(tables["detection"]).sort_index()["tutorial", "Post-test, source: held out"]
    assert (found["hits"], found["false_alarms"]) == pytest.approx((hits, alarms))
    assert found["d_prime"] == pytest.approx(norm.ppf(hits) - norm.ppf(alarms), abs=0.02)
    assert found["criterion"] == pytest.approx(-norm.ppf([hits, alarms]).mean(), abs=0.02)
    assert not {"table1", "advice", "clicks", "calibration"} & set(tables)


def test_confidence_and_times():
    trials = study("real-or-generated", effect=1)
    tables = deepangel.analyze(trials)
    leaning = trials["confidence"] * (2 * trials["said_fake"] - 1)
    assert list(tables["roc"]["estimate"]) == pytest.approx(
        [
            roc_auc_score(trials["is_fake"], leaning),
            roc_auc_score(trials["correct"], trials["confidence"]),
        ]
    )
    by_level = trials.groupby("confidence")["correct"].mean()
    assert list(tables["calibration"]["estimate"]) == pytest.approx(list(by_level))
    seconds = np.exp(np.log(trials.query("correct == 1")["response_ms"] / 1000).mean())
    assert estimates(tables["times"])["main", "Right", "seconds"] == pytest.approx(seconds)


def test_advice_and_clicks():
    trials = study("advice")
    tables = deepangel.analyze(trials)
    found = tables["advice"].set_index("measure")["estimate"]
    assert found["misled"] == pytest.approx(trials.eval("first_correct > correct").mean())
    assert found["followed_wrong"] == pytest.approx(0.5, abs=0.08)
    assert tables["headline"]["estimate"][0] == pytest.approx(found["helped"] - found["misled"])
    trials = study("locate")
    beyond = (trials["click_hit"] - trials["click_chance"]).mean()
    assert deepangel.analyze(trials)["headline"]["estimate"][0] == pytest.approx(beyond)


def test_failed_attention_is_excluded_by_default_and_shown_both_ways():
    trials = study("deep-angel", trials=12, two_arms=True)
    trials["failed_attention"] = trials["participant"] <= 20
    results = analyse(prepared(trials))
    found, everyone = results.as_json(), analyse(prepared(trials), []).as_json()
    by_hand = analyse(prepared(trials.query("participant > 20"))).as_json()
    assert found["table1"] == by_hand["table1"]
    assert found["headline"][0] == pytest.approx(by_hand["headline"][0])
    assert found["without_exclusions"]["headline"] == everyone["headline"] != found["headline"]
    assert results.flow[["completed", "excluded", "analysed"]].sum().tolist() == [120, 20, 100]
    assert "Without exclusions" in outline(results)["cautions"][0]
    assert "failed an attention check (participants: 20;" in methods.analysis_sentences(results)
    with pytest.raises(UserError, match="too_fast"):
        deepangel.analyze(trials, exclude=["fast"])


def test_the_report_has_the_sites_facts_and_says_each_note_once(monkeypatch):
    monkeypatch.setattr(document, "render", lambda *_: b"")
    flow = {"<b>": ArmFlow(3, 3, 0, 0, 0), "reveal": ArmFlow(130, 2, 3, 5, 120)}
    facts = StudyFacts(flow, ["Twelve pairs."], "9.9", "The fakes are sharper.")
    results = analyse(prepared(study("deep-angel", trials=12)), study=facts)
    assert results.flow["analysed"].tolist() == [0, 120]
    page = document.html_report(results).partition("<main")[2]
    order = ("The fakes are sharper.", 'id="answer"', "Contents", "Screened out", "Twelve", "9.9")
    assert sorted(order, key=page.index) == list(order) and "<b>" not in page
    notes = re.findall(r"<(?:p|li id[^>]*)>([^<]{40,})<", page)
    assert len(notes) == len(set(notes)) > 10
    assert set(re.findall(r'href="#([^"]+)', page)) <= set(re.findall(r' id="([^"]+)', page))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("template", TEMPLATES)
def test_any_part_of_a_study_can_be_reported(template):
    trials = study(template, two_arms=True)
    alike = {name: 1 for name in ("correct", "said_fake") if name in trials}
    few = trials.query("participant <= 12")
    for rows in (
        trials[:0],
        trials[:1],
        trials[:45],
        few.query("position < 3"),
        few.assign(**alike),
    ):
        results = analyse(prepared(rows))
        assert outline(results)["answer"]
        json.dumps(results.as_json(), allow_nan=False)


def test_pairs_and_single_pictures_in_one_study_are_kept_apart():
    pairs, singles = study("deep-angel", trials=50), study("real-or-generated")
    later = singles.assign(position=singles["position"] + 50, arm="reveal")
    both = pd.concat([pairs, later]).drop(columns=["participant_trials", "planned_trials"])
    tables, alone = deepangel.analyze(both), deepangel.analyze(pairs)
    assert tables["table1"]["coef"].tolist() == alone["table1"]["coef"].tolist()
    assert tables["headline"]["estimate"][0] == pytest.approx(alone["headline"]["estimate"][0])
    assert set(tables["detection"]["n"]) == {len(singles)}
