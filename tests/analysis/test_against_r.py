"""Our estimates against R's: two stored results from oracles.R, and the deposit's script."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deepangel
from app.analytics.frames import prepared
from app.analytics.report.methods import r_script
from app.analytics.stats.analysis import analyse

# From lme4 1.1.31 and fixest 0.14.2.
LME4 = {
    "intercept": (0.857291, 0.202598),
    "arm reveal": (0.063073, 0.184991),
    "log_position": (-0.159968, 0.138119),
    "arm reveal:log_position": (0.580221, 0.172524),
}
FIXEST = [0.02573769416, 0.0186745864, 0.1759913426]


def trials():
    rng = np.random.RandomState(1)  # its stream never changes
    who, position = np.repeat(np.arange(80), 20), np.tile(np.arange(1, 21), 80)
    picture, log = rng.randint(40, size=1600), np.log(position) - 2
    people, pictures = rng.normal(0, [0.6, 0.4], (80, 2)), rng.normal(0, [0.9, 0.3], (40, 2))
    level, slope = (people[who] + pictures[picture]).T
    correct = rng.rand(1600) < expit(1 + level + (0.4 * (who % 2) + slope) * log)
    columns = {"participant": who, "picture": picture, "position": position, "correct": 1 * correct}
    return pd.DataFrame(columns | {"arm": np.where(who % 2, "reveal", "none")})


def test_the_mixed_model_is_lme4s_and_table_1_is_fixests():
    tables = deepangel.analyze(trials(), mixed=True)
    ours = tables["mixed"].set_index("term")
    for term, (coef, se) in LME4.items():
        assert ours.loc[term, "coef"] == pytest.approx(coef, abs=se / 10)
        assert ours.loc[term, "se"] == pytest.approx(se, rel=0.05)
    assert list(tables["table1"].loc[0, ["coef", "se", "p"]]) == pytest.approx(FIXEST, rel=1e-6)


@pytest.mark.parametrize(
    ("template", "term"),
    [
        ("real-or-generated", "fake"),
        ("training", "fake"),
        ("advice", "good_advice"),
        ("locate", "chance"),
    ],
)
def test_each_task_has_a_mixed_model(template, term):
    rows = deepangel.simulate(template=template, participants=60, trials=10, pictures=40)
    assert 0 < deepangel.analyze(rows, mixed=True)["mixed"].set_index("term").loc[term, "se"] < 1


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize(
    ("design", "without"),
    [
        ({"pictures": 30, "quit_after_miss": 0.15, "control_share": 0.1}, []),
        ({"template": "real-or-generated"}, []),
        ({"template": "real-or-generated", "bias_shift": 0.5}, ["feedback"]),
        ({"template": "training"}, []),
        ({"template": "training"}, ["said_fake", "is_fake"]),
        ({"template": "advice"}, []),
        ({"template": "locate"}, []),
    ],
)
def test_the_r_script_reproduces_the_headline(design, without, tmp_path):
    rows = deepangel.simulate(participants=100, two_arms=True, **design).drop(columns=without)
    rows["arm"] = rows["arm"].cat.rename_categories(["Control", 'A, "урок"'])
    rows["failed_attention"] = 1 * (rows["participant"] % 9 == 0)
    rows.to_csv(tmp_path / "trials.csv", index=False, encoding="utf-8-sig")
    results = analyse(prepared(rows))
    (tmp_path / "headline.R").write_text(r_script(results), "utf-8")
    printed = subprocess.check_output(["Rscript", "headline.R"], cwd=tmp_path)
    ours = pd.DataFrame(results.headline.arm_rows() + results.headline.contrast_rows())
    columns = ["estimate", "low", "high", "p"]
    np.testing.assert_allclose(pd.read_csv(io.BytesIO(printed))[columns], ours[columns], atol=1e-6)
