"""Detect Fakes: what is dealt, and what is recorded."""

import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import groupby

import numpy as np
import pytest
from sqlalchemy.exc import IntegrityError

from app.experiment.flags import same_side
from app.ground.database import POOL_SIZE
from tests.helpers import Player, make_study, sql, target_side

PHONE = {"user-agent": "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Mobile/15E148"}


def test_consent_comes_first(visitor):
    study = make_study(consent="<b>Read me</b>")
    assert "&lt;b&gt;Read me" in visitor.get("/s/test").text
    assert visitor.post("/s/test/pairs").status_code == 403
    assert sql("SELECT * FROM participants") == []
    assert len(Player(visitor, study).pairs()) == 2


def test_an_answer_is_stored_whole_and_without_the_address(new_client):
    player = Player(new_client(headers=PHONE), make_study())
    pair = player.pairs()[0]
    side = target_side(pair)
    more = {"hidden_ms": 40, "zoomed": True, "viewport_width": 390, "correct": False}
    assert player.answer(pair, side, **more).json()["correct"] is True
    columns = "position, choice, correct, response_ms, hidden_ms, zoomed, viewport_width, device"
    stored = sql(f"SELECT {columns} FROM answers JOIN trials USING (participant_id, number)")
    assert stored == [(1, side, True, 1500, 40, True, 390, "phone")]
    assert "127.0.0.1" not in str(sql("SELECT * FROM participants"))


def test_a_reload_shows_the_same_pair_and_a_retry_gets_the_first_answer(visitor):
    player = Player(visitor, make_study())
    first, second = player.pairs()
    assert player.pairs() == [first, second]
    assert player.answer(second).status_code == 409
    assert player.answer(first, "left").json() == player.answer(first, "right").json()
    assert player.pairs()[0] == second


def test_nobody_can_answer_for_another(new_client):
    study = make_study()
    first, second = Player(new_client(), study), Player(new_client(), study)
    assert second.answer(first.pairs()[0]).status_code == 409


def test_many_tabs_at_once_give_one_answer_a_trial_and_no_gap(visitor):
    player = Player(visitor, make_study(count=30))

    def tab(number):
        heard = set()
        while pairs := player.pairs():
            for pair in reversed(pairs):
                reply = player.answer(pair, ("left", "right")[number % 2])
                assert reply.status_code in (200, 409)
                if reply.status_code == 200:
                    heard.add((pair["number"], reply.json()["choice"]))
        return heard

    with ThreadPoolExecutor(6) as tabs:
        acknowledged = set().union(*tabs.map(tab, range(6)))
    stored = sql("SELECT number, choice FROM answers ORDER BY number")
    assert [row.number for row in stored] == list(range(1, 31))
    assert acknowledged == set(map(tuple, stored))


def test_the_database_itself_refuses_a_gap(visitor):
    Player(visitor, make_study()).play(3)
    with pytest.raises(IntegrityError):
        sql("DELETE FROM answers WHERE number = 2")


def test_draws_are_uniform_with_replacement_on_a_random_side(visitor):
    Player(visitor, make_study()).play(300)
    trials = sql("SELECT * FROM trials WHERE number <= 300 ORDER BY number")
    for column in ("target_id", "other_id"):
        counts = Counter(getattr(trial, column) for trial in trials)
        assert len(counts) == 3 and min(counts.values()) > 60
    assert 108 < sum(trial.target_side == "left" for trial in trials) < 192
    earlier = [{t.target_id for t in trials[:index]} for index in range(300)]
    assert [t.target_repeated for t in trials] == [
        t.target_id in seen for t, seen in zip(trials, earlier, strict=True)
    ]


def test_without_replacement_play_ends_with_the_pool(visitor):
    player = Player(visitor, make_study(erased=4, real=4, repeats="never", minimum=4))
    assert len(player.play(10)) == 4
    assert sql("SELECT count(DISTINCT target_id), count(DISTINCT other_id) FROM trials") == [(4, 4)]
    assert visitor.get("/s/test/play").headers["location"] == "/s/test/results"


def test_each_arm_is_assigned_and_learns_only_its_own_feedback(new_client):
    levels = {"none": "none", "reveal": "plain", "rich": "rich"}
    study = make_study(
        arms=[{"name": arm, "blocks": [arm]} for arm in levels],
        blocks=[
            {"name": arm, "type": "trials", "count": 3, "feedback": level}
            for arm, level in levels.items()
        ],
    )
    heard = {}
    for _ in range(3):
        player = Player(new_client(), study)
        pair = player.pairs()[0]
        original = f"/pairs/{pair['trial']}/original.jpg"
        assert player.client.get(original).status_code == 404
        told = {name for name, value in player.answer(pair).json().items() if value is not None}
        arm = sql("SELECT arm FROM participants ORDER BY id DESC")[0].arm
        midway = player.client.get("/s/test/results").text + player.page()
        heard[arm] = told, player.client.get(original).status_code, "of 1 right" in midway
        player.play(5)
        assert "of 3 right" in player.page()
    reveal = {"choice", "kind", "correct", "target_side"}
    assert heard == {
        "none": ({"choice"}, 404, False),
        "reveal": (reveal, 404, True),
        "rich": (reveal | {"original_url", "outline", "object"}, 200, True),
    }


def test_attention_checks_are_marked_and_take_no_position(visitor):
    player = Player(visitor, make_study(count=6, attention_every=3))
    player.play(3)
    check = player.pairs()[0]
    assert check["attention"] == target_side(check)
    assert len(player.play(10)) == 4
    assert [row.position for row in sql("SELECT position FROM trials ORDER BY number")] == [
        1,
        2,
        3,
        None,
        4,
        5,
        6,
    ]


def test_control_pairs_hold_no_erasure_and_say_so(visitor):
    feedback = Player(visitor, make_study(control_share=0.5)).play(40)
    controls = [one for one in feedback if one["kind"] == "control"]
    assert 5 < len(controls) < 35 and all(one["correct"] is None for one in controls)
    shown = sql("SELECT DISTINCT t.kind, s.kind FROM trials t JOIN stimuli s ON s.id = t.target_id")
    assert set(map(tuple, shown)) == {("control", "real"), ("erasure", "erased")}


def test_consent_the_game_and_the_end_count_alike(visitor):
    study = make_study(count=12, attention_every=10, control_share=0.3)
    assert "You will see 13 pairs" in visitor.get("/s/test").text
    player = Player(visitor, study)
    assert visitor.post("/s/test/pairs").json()["total"] == 13
    assert len(player.play(20)) == 13 and "You gave 13 answers" in player.page()


def test_a_run_on_one_side_flags_few_honest_people_at_any_length():
    rng = np.random.default_rng(0)
    for length in (10, 20, 50, 128, 400):
        sides = np.vstack([rng.integers(2, size=(3000, length)), np.zeros(length)])
        longest = [max(len(list(run)) for _, run in groupby(row)) for row in sides]
        *honest, lazy = same_side(length, np.array(longest))
        assert np.mean(honest) < 0.015 and lazy


def test_answers_after_seeing_the_curve_are_marked(visitor):
    player = Player(visitor, make_study())
    player.play(2, right=lambda number: number == 1)
    assert "You got 1 of 2 right" in visitor.get("/s/test/results").text
    player.play(1)
    assert [row[0] for row in sql("SELECT after_results FROM answers ORDER BY number")] == [
        False,
        False,
        True,
    ]


def test_forms_that_arrive_slowly_hold_up_nobody(visitor):
    make_study()
    head = "POST /s/test HTTP/1.1\r\nhost: a\r\ncontent-length: 9\r\n"
    head += "content-type: application/x-www-form-urlencoded\r\n\r\nid="
    with ExitStack() as slow:
        for _ in range(3 * POOL_SIZE):
            address = visitor.base_url.host, visitor.base_url.port
            slow.enter_context(socket.create_connection(address)).sendall(head.encode())
        assert [visitor.get("/s/test", timeout=20).status_code for _ in range(3)] == [200] * 3
