import pandas as pd
import pytest

from app.analytics.frames import About, prepared
from app.ground.errors import Unreadable


def test_an_infinite_number_is_refused_by_its_columns_name():
    row = {"participant": 1, "picture": 1, "position": 1, "correct": 1, "mask_share": float("inf")}
    with pytest.raises(Unreadable, match=r"mask_share.*infinite"):
        prepared(pd.DataFrame([row]))


def answers(**columns):
    return pd.DataFrame({"participant": 1, "picture": [7, 8, 9], "position": [1, 2, 3]} | columns)


def test_a_tasks_columns_are_carried_lean_and_only_when_present():
    rows = answers(
        correct=1,
        arm="Контроль",
        device=["Mobile", "iPad", "laptop"],
        said_fake=[1, None, 0],
        too_fast=[0, 1, None],
        tag_Light=["day", None, "night"],
        comment="unread",
    )
    trials = prepared(rows)
    assert list(trials["device"]) == ["phone", "tablet", "desktop"]
    assert list(trials["task"]) == ["single", "pair", "single"]
    assert list(trials["too_fast"]) == [False, True, False]
    assert trials["arm"][0] == "Контроль" and trials["tag_Light"].dtype == "category"
    assert trials["said_fake"].dtype == "float32"
    assert not {"comment", "confidence", "block", "same_side"} & set(trials)


def test_correct_follows_from_a_yes_or_no_and_gaps_are_counted():
    trials = prepared(answers(is_fake=[1, 0, 0], said_fake=[1, None, 1]))
    assert list(trials["correct"]) == [1, 0] and list(trials["kind"]) == ["erasure", "real"]
    assert About.of(trials).notes == ["Rows left out for having no answer or no picture: 1."]


def test_what_is_known_about_trials_survives_a_notebooks_parquet_file(tmp_path):
    about = About("Pilot", exclusions=["phones"])
    prepared(about.onto(answers(correct=1))).to_parquet(tmp_path / "t.parquet")
    assert About.of(pd.read_parquet(tmp_path / "t.parquet")) == about
