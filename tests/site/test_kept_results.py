"""Results are kept until their data change, and go with anyone whom they count."""

import json
import re
import threading
from collections import Counter

import pytest
from sqlalchemy import select

from app.analytics import service, tasks
from app.analytics.report import document
from app.experiment.withdrawal import withdraw
from app.ground.database import transaction
from app.jobs import results, runner, site_lane
from app.site.housekeeping import do_chores
from app.tables.experiment import Participant
from app.tables.studies import Study
from tests.browser.server import wait_until
from tests.helpers import Player, make_study, sql, stored_files

PAGE = "/research/studies/test/results"


@pytest.fixture
def lane(empty_site, monkeypatch):
    """The test takes the analyses' turns itself, a step each, and a page never waits."""
    if site_lane._child:
        site_lane._child.kill()
    monkeypatch.setattr(site_lane, "start", lambda: None)
    monkeypatch.setattr(service, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(runner, "TURN_SECONDS", 0)
    monkeypatch.setattr(document, "render", lambda found, *_: b"%d" % found.usage["guesses"])
    return runner.Runner("site")


@pytest.fixture
def players(new_client):
    study = make_study()
    playing = [Player(new_client(), study) for _ in range(2)]
    for player, count in zip(playing, (2, 3), strict=True):
        player.play(count)
    return playing


def finish(lane):
    while lane.turn():
        pass


def guesses(page):
    return int(re.search(r'id="guesses">(\d+)', page)[1])


def figure(page):
    return re.search(r'src="([^"]+accuracy.svg)"', page)[1]


def delete(db, count):
    for one in db.scalars(select(Participant).order_by(Participant.id).limit(count)).all():
        withdraw(db, db.get(Study, one.study_id), one)


def test_slow_results_show_a_waiting_page_and_are_worked_out_once(lane, players, researcher):
    for _ in "12":
        page = researcher.get(PAGE).text
        assert "Working out the results" in page and "data-live" in page
    finish(lane)
    for _ in "12":
        page = researcher.get(PAGE).text
        assert guesses(page) == 5 and "outdated" not in page
    assert sql("SELECT kind, state FROM jobs") == [("analyse", "done")]
    assert researcher.get(f"{PAGE}/absent.csv").status_code == 404


def test_changed_data_are_never_passed_off_as_current(lane, players, researcher):
    changes = (
        lambda: players[0].play(1),
        lambda: sql("UPDATE stimuli SET rating = 5 WHERE name = 'e0'"),
        lambda: sql("UPDATE stimuli SET retired_at = now() WHERE name = 'e1'"),
        lambda: sql("UPDATE studies SET title = 'Пилот'"),
    )
    researcher.get(PAGE)
    for change in changes:
        finish(lane)
        assert "outdated" not in researcher.get(PAGE).text
        change()
        assert "The data have changed since" in researcher.get(PAGE).text
    finish(lane)
    assert "Пилот" in researcher.get(f"{PAGE}/report.html").text

    sql("UPDATE kept_results SET created_at = created_at - interval '2 hours'")
    do_chores()
    assert len(sql("SELECT * FROM kept_results")) == 1


def test_a_page_and_its_figures_agree_while_answers_arrive(lane, players, researcher):
    for _ in range(3):
        researcher.get(PAGE)
        players[0].play(1)
    assert len(sql("SELECT * FROM jobs")) == 1
    finish(lane)
    players[0].play(1)
    page = researcher.get(PAGE).text
    finish(lane)
    assert guesses(page) == int(researcher.get(figure(page)).text) == 8
    assert guesses(researcher.get(PAGE).text) == 9


@pytest.mark.parametrize("turns", [1, 3, 1000], ids=["reading", "drawing", "done"])
def test_a_deleted_participant_is_in_nothing_served_or_stored(lane, players, researcher, turns):
    pictures = stored_files()
    researcher.get(PAGE)
    ((result,),) = sql("SELECT id FROM kept_results")
    for _ in range(turns):
        if not lane.turn():
            break
    with transaction() as db:
        delete(db, 1)
    finish(lane)
    assert stored_files() == pictures
    assert researcher.get(f"{PAGE}/{result}/results.json").status_code == 404
    assert "Working out the results" in researcher.get(PAGE).text
    finish(lane)
    assert guesses(researcher.get(PAGE).text) == 3


def test_results_asked_for_during_a_deletion_wait_for_it(lane, players, researcher):
    asking = threading.Thread(target=researcher.get, args=(PAGE,))
    with transaction() as db:
        delete(db, 2)
        asking.start()
        wait_until(lambda: sql("SELECT FROM pg_locks WHERE NOT granted"))
        assert not lane.turn()
    asking.join()
    finish(lane)
    assert guesses(researcher.get(PAGE).text) == 0


def test_results_are_read_and_written_only_by_the_code_that_asked(
    lane, players, researcher, monkeypatch
):
    researcher.get(PAGE)
    finish(lane)
    monkeypatch.setattr(results, "_code", lambda: b"a later version")
    assert "Working out the results" in researcher.get(PAGE).text
    monkeypatch.setattr(results, "_code", lambda: b"one later still")
    finish(lane)
    assert Counter(sql("SELECT state FROM jobs")) == {("done",): 1, ("failed",): 1}


def test_a_failed_analysis_says_so_and_can_be_tried_again(lane, players, admin, monkeypatch):
    admin.get(PAGE)
    with monkeypatch.context() as patch:
        patch.setattr(tasks, "analyse", lambda *_: 1 / 0)
        finish(lane)
    page = admin.get(PAGE).text
    assert "Try again" in page and "data-live" not in page
    assert "It was for “Test”" in admin.get("/admin/system").text
    admin.post(PAGE)
    finish(lane)
    assert json.loads(admin.get(f"{PAGE}/results.json").text)["usage"]["guesses"] == 5
