import pytest

from app.ground.database import transaction
from app.ground.errors import Conflict
from app.site.housekeeping import do_chores
from app.studies.design import CONSENT, DEBRIEF
from tests.helpers import Player, blotches, make_study, sql, with_patch
from workers.pools.rendering import add_erasure

HOME = "/research/studies/test"
FORM = {
    "title": "Test",
    "arms": "reveal",
    "consent": CONSENT,
    "debrief": DEBRIEF,
    "picture_side": "480",
}


def test_a_new_study_follows_the_paper_and_cannot_open_empty(researcher, visitor):
    reply = researcher.post("/research/studies/new", data={"title": "Café <1>", "arms": "reveal"})
    assert reply.headers["location"] == "/research/studies/cafe-1/pools"
    assert sql("SELECT trials, with_replacement, arms, control_share FROM studies") == [
        (None, True, ["reveal"], 0)
    ]
    assert "needs more erasures" in researcher.post("/research/studies/cafe-1/open").text
    assert visitor.get("/s/cafe-1").status_code == 404
    assert "Café &lt;1&gt;" in researcher.get("/research").text


def test_a_mistake_in_the_form_keeps_what_was_typed(researcher):
    reply = researcher.post(
        "/research/studies/new", data=FORM | {"return_url": "javascript:x", "debrief": "Mine"}
    )
    assert reply.status_code == 422 and "Return url" in reply.text and ">Mine<" in reply.text


def test_a_preview_leaves_no_data(researcher):
    make_study(opened=False)
    researcher.post(f"{HOME}/preview", data={"arm": "rich"})
    pair = researcher.post("/s/test/pairs").json()["pairs"][0]
    guess = {"trial": pair["trial"], "choice": "left", "response_ms": 900}
    assert researcher.post("/s/test/answers", json=guess).json()["outline"]
    assert len(researcher.get(f"{HOME}/trials.csv").text.splitlines()) == 1
    assert researcher.post(f"{HOME}/design", data=FORM | {"trials": "5"}).status_code == 303
    sql("UPDATE participants SET consented_at = now() - interval '2 hours'")
    do_chores()
    assert sql("SELECT * FROM trials") == []


def test_design_and_models_freeze_with_the_first_participant(researcher, visitor):
    study = make_study()
    Player(visitor, study).play(1)
    assert researcher.post(f"{HOME}/design", data=FORM | {"trials": "5"}).status_code == 409
    assert researcher.post(f"{HOME}/design", data={"title": "Renamed"}).status_code == 303
    assert sql("SELECT title, trials, consent FROM studies") == [("Renamed", None, CONSENT)]
    photo = blotches(77)
    with pytest.raises(Conflict, match="models are frozen"), transaction() as db:
        add_erasure(db, study, photo, *with_patch(photo), name="new", inpainter="lama@12345678")


def test_a_retired_picture_is_dealt_no_more_and_the_change_is_dated(researcher, visitor):
    player = Player(visitor, make_study(erased=2))
    player.pairs()
    retired = sql("SELECT target_id FROM trials WHERE number = 1")[0].target_id
    researcher.post(f"{HOME}/pools/pictures/{retired}/retire")
    player.play(15)
    assert retired not in [row.target_id for row in sql("SELECT target_id FROM trials")]
    page = researcher.get(f"{HOME}/pools").text
    assert "UTC: 1 retired from the erased pool" in page and "measure memory" in page


def test_a_closed_study_takes_no_answers_and_stays_closed(researcher, visitor):
    player = Player(visitor, make_study())
    pair = player.pairs()[0]
    researcher.post(f"{HOME}/close")
    assert player.answer(pair).status_code == 409 and player.pairs() == []
    assert researcher.post(f"{HOME}/open").status_code == 409


def test_visitors_are_sent_only_to_a_study_that_asks_for_them(visitor):
    make_study("Private", erased=1, real=1)
    assert visitor.get("/detect").status_code == 200
    make_study("Public", erased=1, real=1, on_home_page=True)
    assert visitor.get("/detect").headers["location"] == "/s/public"


def test_adding_an_arm_later_also_fixes_the_length(researcher):
    make_study(opened=False)
    assert 'value="open" checked' not in researcher.get(f"{HOME}/design").text
    researcher.post(f"{HOME}/design", data=FORM | {"arms": ["none", "reveal"]})
    assert sql("SELECT trials FROM studies") == [(20,)]
