import pytest

from app.ground.database import transaction
from app.ground.errors import Conflict
from app.site.housekeeping import do_chores
from app.studies import protocol_file
from app.studies import service as studies
from tests.helpers import Player, blotches, make_study, sql, with_patch
from workers.pools.rendering import add_erasure

HOME = "/research/studies/test"
FAILED_CHECK = (
    '{"pool_version": 0, "sizes": [20, 20], "auc": 0.99, "chance_limit": 0.7, "enlarged": [0, 0]}'
)


def protocol_text(**changes):
    protocol = protocol_file.template("deep-angel").model_copy(
        update={"picture_side": 480} | changes
    )
    return protocol_file.write(protocol)


def test_a_new_study_follows_the_paper_and_cannot_open_empty(researcher, visitor):
    reply = researcher.post("/research/studies/new", data={"title": "Café <1>"})
    assert reply.headers["location"] == "/research/studies/cafe-1"
    (block,) = sql("SELECT protocol FROM studies")[0].protocol["blocks"]
    assert [block[name] for name in ("task", "count", "repeats", "feedback")] == [
        "pair",
        None,
        "any",
        "plain",
    ]
    assert "needs more" in researcher.post("/research/studies/cafe-1/open").text
    assert visitor.get("/s/cafe-1").status_code == 404
    assert "Café &lt;1&gt;" in researcher.get("/research").text


def test_a_study_is_found_by_its_name_in_any_script(researcher):
    titles = ["Пилот", "Основное исследование", "new", "研究 1", "実験 1", "Café"]
    for title in titles:
        researcher.post("/research/studies/new", data={"title": title})
    assert researcher.post("/research/studies/new", data={"title": "ПИЛОТ"}).status_code == 409
    with transaction() as db:
        asked = ["пилот", "Основное  исследование", "New", "研究 1", "実験 1", "Cafe\u0301"]
        assert [studies.named(db, name).title for name in asked] == titles
        assert studies.named(db, "cafe").title == "Café"
        assert studies.named(db, "пилот").slug == "pilot" and studies.named(db, "Другое") is None


def test_a_preview_leaves_no_data(researcher):
    make_study(opened=False, feedback="rich")
    researcher.post(f"{HOME}/preview")
    pair = researcher.post("/s/test/pairs").json()["pairs"][0]
    guess = {"trial": pair["trial"], "choice": "left", "response_ms": 900}
    assert researcher.post("/s/test/answers", json=guess).json()["outline"]
    assert len(researcher.get(f"{HOME}/trials.csv").text.splitlines()) == 1
    sql("UPDATE participants SET consented_at = now() - interval '2 hours'")
    do_chores()
    assert sql("SELECT * FROM trials") == []


def test_protocol_and_models_freeze_with_the_first_participant(researcher, visitor):
    study = make_study()
    file, recruiting = f"{HOME}/design/file", f"{HOME}/design/recruiting"
    assert researcher.post(file, data={"protocol": protocol_text(debrief="Mine")}).is_redirect
    Player(visitor, study).play(1)
    assert researcher.post(file, data={"protocol": protocol_text()}).status_code == 409
    assert researcher.post(recruiting, data={"title": "Renamed"}).status_code == 303
    assert sql("SELECT title, protocol ->> 'debrief' FROM studies") == [("Renamed", "Mine")]
    photo = blotches(77)
    with pytest.raises(Conflict, match="models are frozen"), transaction() as db:
        add_erasure(db, study, photo, *with_patch(photo), name="new", inpainter="lama@12345678")


def test_nobody_is_enrolled_on_a_consent_text_that_has_since_changed(visitor):
    make_study()
    assert visitor.post("/s/test", data={"version": "older"}).status_code == 409
    assert sql("SELECT * FROM participants") == []


def test_a_failed_pool_check_is_shown_and_must_be_overruled(researcher):
    make_study(opened=False)
    sql("UPDATE studies SET pool_check = :check", check=FAILED_CHECK)
    assert researcher.post(f"{HOME}/open").status_code == 409
    assert researcher.post(f"{HOME}/open", data={"despite_pool_check": "true"}).status_code == 303
    assert "The pool check has failed" in researcher.get(HOME).text


def test_retiring_can_be_undone_and_cannot_strand_a_participant(researcher, visitor):
    player = Player(visitor, make_study(erased=2))
    player.pairs()
    retired = sql("SELECT target_id FROM trials WHERE number = 1")[0].target_id
    researcher.post(f"{HOME}/pools/pictures/{retired}/retire")
    player.play(15)
    (last,) = {row.target_id for row in sql("SELECT target_id FROM trials")}
    page = researcher.get(f"{HOME}/pools").text
    assert "UTC: 1 retired from the erased pool" in page and "measure memory" in page
    assert "could then not finish" in researcher.post(f"{HOME}/pools/pictures/{last}/retire").text
    researcher.post(f"{HOME}/pools/pictures/{retired}/bring-back")
    player.play(30)
    assert {row.target_id for row in sql("SELECT target_id FROM trials")} == {retired, last}


def test_when_pictures_are_withdrawn_those_under_way_finish_and_newcomers_wait(new_client):
    study = make_study(count=3, repeats="never", completion_code="C0DE")
    player = Player(new_client(), study)
    player.play(1)
    sql(
        "UPDATE stimuli SET retired_at = now() WHERE kind = 'erased' AND id NOT IN "
        "(SELECT target_id FROM trials WHERE number = 1)"
    )
    sql("UPDATE studies SET pool_version = pool_version + 1")
    assert player.pairs() == [] and "C0DE" in player.page()
    assert new_client().post("/s/test").status_code == 503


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
