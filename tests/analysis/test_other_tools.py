"""The same answers as jsPsych, oTree and a lab's own script would save them."""

import csv
import json

import pandas as pd
import pytest

import deepangel
from app.analytics.frames import About, prepared
from app.ground.errors import UserError
from tests.helpers import run_here

ANSWERS = [
    (who, arm, position, f"img/{(position + who) % 4}.jpg", (who + position) % 3 > 0)
    for who, arm, length in ((0, "control", 3), (1, "обучение", 2))
    for position in range(1, length + 1)
]
EXPECTED = [[who, position, picture, hit, arm] for who, arm, position, picture, hit in ANSWERS]


def read(path, **columns):
    trials = prepared(deepangel.read_trials(path, columns=columns))
    return trials.sort_values(["participant", "position"])


def core(trials):
    return trials[["participant", "position", "picture", "correct", "arm"]].to_numpy().tolist()


def saved(path, rows, **options):
    pd.DataFrame(rows, dtype=object).to_csv(path, index=False, **options)
    return path


def jspsych(who):
    for _, arm, position, picture, hit in (answer for answer in ANSWERS if answer[0] == who):
        common = {"subject_id": f"s{who}", "condition": arm, "time_elapsed": 900 * position}
        fixation = {"trial_type": "html-keyboard-response", "stimulus": '<p class="x">\n+</p>'}
        yield common | fixation | {"trial_index": 2 * position - 2, "rt": None, "response": {}}
        answer = {"trial_type": "image-button-response", "stimulus": picture, "correct": hit}
        yield common | answer | {"trial_index": 2 * position - 1, "rt": 812.5, "rating": 5}


@pytest.mark.parametrize("name", ["all.csv", "all.json", "one-line-a-person.json"])
def test_jspsych(tmp_path, name):
    people, path = [list(jspsych(0)), list(jspsych(1))], tmp_path / name
    if name == "all.csv":
        saved(path, people[0] + people[1], quoting=csv.QUOTE_ALL, lineterminator="\r\n")
    else:
        parts = [people[0] + people[1]] if name == "all.json" else people
        path.write_text("\n".join(map(json.dumps, parts)))
    trials = read(path, participant="subject_id", arm="Condition")
    assert core(trials) == EXPECTED and set(trials["response_ms"]) == {812.5}
    assert trials["rating"].isna().all()
    left_out, ignored = About.of(trials).notes
    assert left_out.endswith(": 5.") and "rating" in ignored and "--column" in ignored


def test_otree_for_one_app(tmp_path):
    rows = [
        {
            "participant.code": f"p{who}",
            "player.image": picture,
            "player.correct": int(hit),
            "player.treatment": arm,
            "subsession.round_number": position,
        }
        for who, arm, position, picture, hit in sorted(ANSWERS, key=lambda answer: answer[2])
    ]
    path = saved(tmp_path / "task.csv", rows, encoding="utf-8-sig")
    assert core(read(path, picture="player.image", arm="player.treatment")) == EXPECTED


def test_otree_wide_with_a_practice_app_and_an_unplayed_round(tmp_path):
    people = [{"participant.code": f"p{who}"} for who in (0, 1)]
    for who, arm, position, picture, hit in ANSWERS:
        people[who]["intro.1.player.arm"] = arm
        for app in ("practice", "main")[position > 1 :]:
            people[who] |= {
                f"{app}.{position}.player.image": picture,
                f"{app}.{position}.player.correct": int(hit),
                f"{app}.{position}.subsession.round_number": position,
            }
    path = saved(tmp_path / "all_apps_wide.csv", people)
    with pytest.raises(UserError, match=r"--column picture=\w+\.player\.image"):
        read(path, picture="player.image")
    assert core(read(path, picture="main.player.image", arm="intro.1.player.arm")) == EXPECTED
    with pytest.raises(UserError, match=r"no column “player\.arm”"):
        read(path, picture="main.player.image", arm="player.arm")


def yes_or_no(**more):
    return {
        "participant": 1,
        "picture": [*"abc"],
        "position": [6, 2, 4],
        "is_fake": [1, 0, 1],
    } | more


def test_yes_or_no_answers_count_when_they_explain_correct_or_are_named(tmp_path):
    path = tmp_path / "t.csv"
    trials = read(saved(path, yes_or_no(said_fake=[1, 1, 0], correct=[1, 0, 0])))
    assert list(trials["said_fake"]) == [1, 0, 1] and list(trials["position"]) == [1, 2, 3]
    assert "said_fake" not in read(saved(path, yes_or_no(said_fake=[1, 1, 0], correct=1)))
    trials = read(saved(path, yes_or_no(choice=["Fake", "fake", "real"])), said_fake="choice")
    assert list(trials["correct"]) == [0, 0, 1] and set(trials["task"]) == {"single"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--column participant=NAME. Its columns are subject_id"),
        (["participant=subject"], "no column “subject”"),
        (["subject_id=participant"], "Put the meaning first"),
        (["participant"], "MEANING=NAME"),
        (["participant=subject_id", "participant=rt"], "two columns"),
    ],
)
def test_the_command_says_how_to_name_columns(tmp_path, options, cause):
    path = saved(tmp_path / "t.csv", list(jspsych(0)))
    with pytest.raises(UserError, match=cause):
        run_here("analyze", path, *(f"--column={option}" for option in options))
