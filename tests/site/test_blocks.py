"""Pages, questions, single pictures and the options of trials, through the participant's routes."""

import io
import re
from uuid import uuid4

import pandas as pd
import pytest

from app.ground.database import transaction
from app.studies import texts, words
from tests.helpers import Player, blotches, encoded, make_study, sql, target_side

HOME = "/research/studies/test"
PAGE = {"name": "intro", "type": "page", "text": "# Welcome\n<script>x</script> *read* me"}
CHECK = {
    "name": "task",
    "type": "choice",
    "text": "Task?",
    "options": ["yes", "no"],
    "accept": "yes",
}


def singles(name="judge", **options):
    return {"name": name, "type": "trials", "task": "single", "count": 2} | options


def questions(*asked, **options):
    return {"name": "form", "type": "questions", "questions": list(asked)} | options


def table(researcher, name="trials.csv"):
    return pd.read_csv(io.BytesIO(researcher.get(f"{HOME}/{name}").content))


def test_a_page_is_markdown_and_cannot_be_skipped_or_hurried(visitor):
    study = make_study(blocks=[PAGE | {"least_seconds": 60}, singles()])
    player = Player(visitor, study)
    assert "<h1>Welcome</h1>" in player.page() and "&lt;script&gt;" in player.page()
    assert player.pairs() == [] and "a little more time" in player.submit()
    sql("UPDATE participants SET page_shown_at = page_shown_at - interval '1 minute'")
    assert 'id="game"' in player.submit()
    again = visitor.post("/s/test/play", data={"version": "0"}, follow_redirects=True)
    assert "out of date" in again.text and sql("SELECT count(*) FROM page_visits") == [(1,)]


def test_a_pages_picture_is_served_only_at_the_address_that_the_page_gives(visitor, researcher):
    study = make_study(opened=False, blocks=[PAGE | {"text": "![A hand](<рука 1.png>)"}, singles()])
    assert "рука 1.png" in researcher.post(f"{HOME}/open").text
    with transaction() as db:
        texts.keep_picture(db, study, "рука 1.png", texts.for_a_page(encoded(blotches(5))))
    researcher.post(f"{HOME}/open")
    address = re.search(r'<img src="([^"]+)" alt="A hand"', Player(visitor, study).page())[1]
    assert visitor.get(address).headers["content-type"] == "image/jpeg"
    stimulus = sql("SELECT picture_key FROM renditions")[0].picture_key
    assert visitor.get(f"/s/test/pictures/{stimulus}.jpg").status_code == 404


def test_questions_are_checked_kept_when_wrong_and_exported(visitor, researcher):
    asked = (
        {"name": "age", "type": "number", "text": "Age?", "low": 18, "high": 120},
        {"name": "trust", "type": "scale", "text": "Trust?", "high": 7},
        {"name": "город", "type": "text", "text": "Town?"},
        {"name": "extra", "type": "text", "text": "More?", "required": False},
        CHECK,
    )
    player = Player(visitor, make_study(blocks=[questions(*asked), singles()]))
    refused = player.submit(q0="17", q1="2.5", q2="=Тверь", q4="maybe")
    assert "from 18 to 120" in refused and "from 1 to 7" in refused and ">=Тверь<" in refused
    assert sql("SELECT * FROM page_visits") == []
    player.submit(q0="30", q1="7", q2="=Тверь", q4="no")
    player.play(3)
    (row,) = table(researcher, "people/participants.csv").to_dict("records")
    assert [row[f"form: {name}"] for name in ("age", "trust", "город", "task")] == [
        30,
        7,
        "'=Тверь",
        "no",
    ]
    assert (row["outcome"], row["failed_attention"]) == ("completed", 1)
    assert set(table(researcher)["failed_attention"]) == {1}


def test_a_wrong_answer_repeats_the_page_and_then_ends_with_its_own_code(new_client):
    check = questions(CHECK | {"if_wrong": "repeat"}, completion_code="FAILED")
    study = make_study(blocks=[PAGE, check, singles()], completion_code="DONE")
    for second_try, outcome in (("yes", 'id="game"'), ("no", "complete?cc=FAILED")):
        player = Player(new_client(), study, PROLIFIC_PID=second_try)
        player.submit()
        assert "Please read this again" in player.submit(q0="no")
        player.submit()
        page = player.submit(q0=second_try)
        assert outcome in page and "DONE" not in page
    assert player.pairs() == []


def test_screening_ends_the_study_at_once_and_frees_the_place(new_client):
    age = {"name": "age", "type": "number", "text": "Age?", "accept_from": 18, "if_wrong": "end"}
    study = make_study(
        blocks=[questions(age), singles()], wanted_completions=1, completion_code="DONE"
    )
    page = Player(new_client(), study).submit(q0="12")
    assert "ends here for you" in page and "DONE" not in page
    assert 'id="game"' in Player(new_client(), study).submit(q0="18")


def test_blocks_split_a_pool_and_export_what_was_judged(visitor, researcher):
    blocks = [
        singles("before", count=6, phase="pre", confidence=5, why=True),
        singles("after", count=4, phase="post", held_out_share=1, feedback="rich"),
    ]
    player = Player(visitor, make_study(erased=0, generated=6, real=5, blocks=blocks))
    trial = player.pairs()[0]
    assert player.answer(trial, "left", confidence=3).status_code == 422
    assert [player.answer(trial, "real", confidence=n).status_code for n in (None, 6)] == [422, 422]
    before = player.play(9, right=lambda _: True, confidence=4, reason="-руки")
    after = player.play(9, confidence=4)
    assert {one["correct"] for one in before} == {None}
    assert sorted(str(one["source"]) for one in after) == ["None", "None", "beta", "beta"]

    trials = table(researcher)
    assert trials["picture"].is_unique and trials["other_picture"].isna().all()
    assert list(trials["position"]) == list(range(1, 11))
    assert list(trials["block_position"]) == [1, 2, 3, 4, 5, 6, 1, 2, 3, 4]
    first, second = (trials[trials["block"] == name] for name in ("before", "after"))
    assert sorted(first["source"].dropna()) == ["alpha"] * 3 and list(first["said_fake"]) == list(
        first["is_fake"]
    )
    assert set(zip(first["confidence"], first["reason"], first["task"], strict=True)) == {
        (4, "'-руки", "single")
    }
    assert second["confidence"].isna().all() and trials["tag_scene"].notna().all()


def test_a_timed_look_is_granted_once_and_the_picture_is_then_gone(visitor, researcher):
    player = Player(visitor, make_study(blocks=[singles(exposure_ms=500)]))
    trial = player.pairs()[0]
    assert visitor.get(trial["url"]).status_code == 200
    assert player.answer(trial, "real").status_code == 409
    mine, other = ({"trial": trial["trial"], "look": uuid4().hex} for _ in range(2))
    assert [
        visitor.post("/s/test/looks", json=one).json()["granted"] for one in (mine, mine, other)
    ] == [True, True, False]
    assert visitor.get(trial["url"]).status_code == 404 and player.pairs()[0]["state"]["look"]
    player.answer(trial, "real", shown_ms=517)
    assert list(table(researcher)["shown_ms"]) == [517]


@pytest.mark.parametrize("task", ["single", "pair"])
def test_advice_comes_only_after_a_first_answer_that_then_stands(visitor, researcher, task):
    study = make_study(opened=False, blocks=[singles(task=task, advice=True)])
    assert "still to score" in researcher.post(f"{HOME}/open").text
    sql(
        "UPDATE stimuli SET detector_chances = jsonb_build_object("
        "'erased', CASE kind WHEN 'erased' THEN 0.8 ELSE 0.2 END, 'generated', 0.99)"
    )
    researcher.post(f"{HOME}/open")
    player = Player(visitor, study)
    trial = player.pairs()[0]
    right = target_side(trial)
    wrong = {"left": "right", "right": "left", "real": "fake", "fake": "real"}[right]
    assert trial["state"] == {} and player.answer(trial, right).status_code == 409
    told = [
        visitor.post(
            "/s/test/advice", json={"trial": trial["trial"], "choice": choice, "response_ms": 9}
        ).json()
        for choice in (wrong, right)
    ]
    assert told[0] == told[1] == player.pairs()[0]["state"] and told[0]["advice"] == right
    player.answer(trial, right)
    columns = ["first_correct", "advice_correct", "correct", "advice_chance"]
    assert table(researcher)[columns].to_numpy().tolist() == [
        [0, 1, 1, 0.8 if task == "single" else 0.941]
    ]


def test_a_click_is_scored_against_the_erased_region(visitor, researcher):
    player = Player(visitor, make_study(blocks=[singles(count=3, fake_share=1, locate=True)]))
    assert player.answer(player.pairs()[0], "fake").status_code == 422
    # The region runs from 20 to 90 of 320 pixels across, and from 40 to 110 of 240 down.
    for choice, click in (("fake", (0.17, 0.3)), ("fake", (0.34, 0.3)), ("real", None)):
        player.answer(player.pairs()[0], choice, click=click).raise_for_status()
    trials = table(researcher)
    assert list(trials["click_hit"].fillna(-1)) == [1, 0, -1]
    assert trials["click_chance"][0] == pytest.approx(
        (70 / 320 + 0.04) * (70 / 240 + 0.04), abs=0.01
    )


def test_every_word_that_participants_see_can_be_replaced(visitor):
    replaced = {
        name: "كلمة " + " ".join(re.findall(r"{\w+}", text)) for name, text in words.STOCK.items()
    }
    asked = {"name": "n", "type": "number", "text": "عمر", "required": False}
    blocks = [PAGE | {"text": "نص"}, questions(asked), singles(count=None, minimum=1, confidence=3)]
    study = make_study(
        blocks=blocks,
        words=replaced,
        language="ar",
        consent="نعم",
        debrief="شكرا",
        completion_code="7",
    )
    pages = [
        visitor.get(f"/s/test{path}").text
        for path in ("", "?id=[]", "/declined?from_prolific=1", "/credits")
    ]
    player = Player(visitor, study)
    pages += [player.page(), player.submit(), player.submit(q0="x"), player.submit()]
    player.play(1, confidence=1)
    pages += [visitor.get(f"/s/test/{path}").text for path in ("results", "leave")]
    pages += [
        visitor.post(f"/s/test/{path}", follow_redirects=True).text for path in ("finish", "leave")
    ]
    for page in pages:
        labels = re.findall(r'(?:aria-label|alt)="([^"]*)"', page)
        assert 'lang="ar" dir="rtl"' in page
        assert re.findall("[A-Za-z]+", re.sub(r"<[^>]*>|&\w+;", "", page) + "".join(labels)) == []
