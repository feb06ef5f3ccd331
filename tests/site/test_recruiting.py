"""Links, completion codes, places in arms, withdrawing, and follow-ups."""

import csv
import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.acts import studies as study_acts
from app.experiment.links import TurnedAway, entry_from
from app.ground.database import transaction
from app.site.housekeeping import do_chores
from app.studies import service as studies
from tests.helpers import Player, make_study, sql

HOME = "/research/studies/test"
PROLIFIC = {"PROLIFIC_PID": "5f0a", "STUDY_ID": "s1", "SESSION_ID": "x1"}
THREE_ARMS = [{"name": name, "blocks": ["pairs"]} for name in ("a", "б", "丙")]


def rows_of(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    "text",
    [
        *("%SURVEY_CODE%", "[id]", "undefined", "{{%PROLIFIC_PID%}}", "${e://Field/id}", ""),
        *("<ID>", "NULL", "None", "your_id_here", "[object Object]", "…", "xxxxx", "*|UID|*"),
        *("__ID__", "PROLIFIC_PID", "ASSIGNMENT_ID_NOT_AVAILABLE", "\ufffdSE%", "n/a", "x" * 300),
    ],
)
def test_an_unfilled_placeholder_is_no_id(text):
    with pytest.raises(TurnedAway, match="where your participant ID should be"):
        entry_from({"id": text})


@pytest.mark.parametrize("name", ["id", "ID", "prolific_pid", "workerId", "amp;participantId"])
@pytest.mark.parametrize("text", ["-Nq3xK", "007", "Ярослав", "a b&c", "ann@example.org", "0"])
def test_an_id_is_found_under_its_usual_names(name, text):
    entry = entry_from({name: text, "wave": "2"})
    assert (entry.external_id, entry.others) == (text, {"wave": "2"})


def test_a_placeholder_enrols_nobody_and_says_why(visitor):
    make_study()
    for reply in (visitor.get("/s/test?id=%SURVEY_CODE%"), visitor.post("/s/test?id=undefined")):
        assert reply.status_code == 422 and "where your participant ID should be" in reply.text
    assert sql("SELECT * FROM participants") == []


def test_prolific_participants_resume_anywhere_and_get_their_code_at_the_end(new_client):
    study = make_study(count=3, completion_code="C0DE42")
    first = Player(new_client(), study, **PROLIFIC)
    first.play(2)
    assert "C0DE42" not in first.client.get("/s/test/results").text
    assert first.client.post("/s/test/finish").status_code == 409
    elsewhere = Player(new_client(), study, **PROLIFIC)
    assert elsewhere.pairs() == first.pairs()
    elsewhere.play(5)
    assert "https://app.prolific.com/submissions/complete?cc=C0DE42" in elsewhere.page()
    assert Player(first.client, study, PROLIFIC_PID="another").pairs()[0]["number"] == 1


def test_open_ended_play_says_its_minimum_and_holds_to_it(visitor):
    study = make_study(
        minimum=3, completion_code="C0DE", return_url="https://example.org/?who={id}"
    )
    assert "You can finish after 3 answers" in visitor.get("/s/test").text
    player = Player(visitor, study, id="a b&c")
    player.play(2)
    early = visitor.post("/s/test/finish").text + visitor.get("/s/test/results").text
    assert "given 3 answers" in early and "C0DE" not in early and "example.org" not in early
    player.play(1)
    in_another_tab = player.pairs()[0]
    assert [visitor.post("/s/test/finish").status_code for _ in range(2)] == [303, 303]
    assert player.answer(in_another_tab).status_code == 409
    assert "C0DE" in player.page() and "https://example.org/?who=a%20b%26c" in player.page()


@pytest.mark.parametrize("length", [{"count": 3}, {"minimum": 3}])
def test_closing_gives_the_code_only_to_those_who_had_done_enough(new_client, researcher, length):
    study = make_study(completion_code="C0DE", **length)
    early, done = Player(new_client(), study, id="early"), Player(new_client(), study, id="done")
    early.play(1)
    done.play(3)
    researcher.post(f"{HOME}/close")
    assert researcher.get(f"{HOME}/people/completed.txt").text == "done\n"
    assert "C0DE" in done.page()
    assert "C0DE" not in early.page() and "closed before you finished" in early.page()


def test_withdrawing_is_counted_final_and_possible_wherever_one_answered(new_client, researcher):
    study = make_study()
    first, staying = Player(new_client(), study, **PROLIFIC, age="31"), Player(new_client(), study)
    first.play(2)
    staying.play(3)
    elsewhere = Player(new_client(), study, **PROLIFIC)
    elsewhere.pairs()
    assert elsewhere.client.post("/s/test/leave").status_code == 403
    elsewhere.play(1)
    for _ in range(2):
        assert "return your submission" in elsewhere.client.post("/s/test/leave").text

    assert sql("SELECT count(*) FROM answers") == [(3,)]
    assert not {"5f0a", "x1", "s1", "31"} & set(
        map(str, sql("SELECT * FROM participants ORDER BY id")[0][3:])
    )
    for again in (first, Player(new_client(), study, **PROLIFIC)):
        assert again.pairs() == [] and "you have left this study" in again.page()
    people = rows_of(researcher.get(f"{HOME}/people/participants.csv"))
    assert [row["outcome"] for row in people] == ["withdrew", "did not finish"]

    assert (
        researcher.post(f"{HOME}/forget", data={"number": people[1]["participant"]}).status_code
        == 303
    )
    assert sql("SELECT * FROM trials") == [] and Player(staying.client, study).pairs() == []


def test_declining_tells_only_prolific_participants_to_return_their_submission(visitor):
    make_study()
    assert "/declined?from_prolific=1" in visitor.get("/s/test", params=PROLIFIC).text
    assert "return your submission" in visitor.get("/s/test/declined?from_prolific=1").text
    assert "Prolific" not in visitor.get("/s/test/declined").text


def test_the_debrief_comes_before_the_way_out_and_latecomers_are_sent_back(new_client, researcher):
    study = make_study(count=1, debrief="What it was for", completion_code="C0DE")
    done = Player(new_client(), study, **PROLIFIC)
    done.play(1)
    researcher.post(f"{HOME}/close")
    assert done.page().index("What it was for") < done.page().index("C0DE")
    assert "return your submission" in new_client().get("/s/test?PROLIFIC_PID=late").text
    assert "Prolific" not in new_client().get("/s/test?id=late").text


def test_exports_hold_no_ids_or_times_and_the_private_lists_are_exact(new_client, researcher):
    study, ids = make_study(count=1), ["-Nq3xK", "=1+1", "Ярослав", "unfinished"]
    for one in ids:
        Player(new_client(), study, id=one, panel="secret-panel").play(2 * (one != ids[-1]))
    for name in ("trials.csv", "people/participants.csv"):
        text = researcher.get(f"{HOME}/{name}").text
        assert not any(word in text for word in (*ids, "secret", ":")) and text.count("\n") > 3
    assert researcher.get(f"{HOME}/people/completed.txt").text.splitlines() == ids[:3]
    assert [row["id"] for row in researcher.get(f"{HOME}/people/key.json").json()] == ids
    key = rows_of(researcher.get(f"{HOME}/people/key.csv"))
    assert [row["id"] for row in key[:2]] == ["-Nq3xK", "'=1+1"] and key[0][
        "link_panel"
    ] == "secret-panel"
    assert key[0]["participant"] == rows_of(researcher.get(f"{HOME}/trials.csv"))[0]["participant"]


def test_arms_fill_in_permuted_blocks_even_when_people_arrive_at_once(new_client):
    study = make_study(arms=THREE_ARMS, wanted_completions=30)
    with ThreadPoolExecutor(12) as crowd:
        replies = list(
            crowd.map(
                lambda client: client.post(f"/s/{study.slug}"), [new_client() for _ in range(36)]
            )
        )
    assert Counter(reply.status_code for reply in replies) == {303: 30, 409: 6}
    arms = [row.arm for row in sql("SELECT arm FROM participants ORDER BY id")]
    blocks = [tuple(arms[start : start + 3]) for start in range(0, 30, 3)]
    assert all(len(set(block)) == 3 for block in blocks) and len(set(blocks)) > 1


def test_a_dropouts_place_goes_to_someone_else_and_the_study_stops_at_its_number(new_client):
    study = make_study(arms=THREE_ARMS, count=2, wanted_completions=3)
    away, slow, done = (Player(new_client(), study) for _ in range(3))
    slow.play(1)
    done.play(3)
    assert "all the participants that it needs" in new_client().get("/s/test").text
    sql("UPDATE participants SET active_at = now() - interval '31 minutes'")
    do_chores()
    Player(new_client(), study).play(3)
    arms = [row.arm for row in sql("SELECT arm FROM participants ORDER BY id")]
    assert arms[3] == arms[0] and "all the participants that it needs" in away.page()
    slow.play(3)
    assert sql("SELECT count(*) FROM participants WHERE outcome = 'completed'") == [(3,)]


def test_a_follow_up_admits_completers_in_their_arm_and_shows_only_new_pictures(
    new_client, researcher
):
    design = {"erased": 6, "real": 6, "arms": THREE_ARMS, "count": 3, "repeats": "never"}
    first = make_study("First", **design)
    later = make_study("Later", opened=False, **design)
    too_long = make_study("Too long", opened=False, **design | {"count": 4})
    with transaction() as db:
        for study in (later, too_long):
            study_acts.follow(db, studies.by_slug(db, study.slug), first)
    assert "may have seen 3" in researcher.post("/research/studies/too-long/open").text
    researcher.post("/research/studies/later/open")

    for who in "abc":
        Player(new_client(), first, id=who).play(4)
    Player(new_client(), first, id="quitter").play(1)
    for who in ("quitter", "stranger"):
        assert new_client().post("/s/later", params={"id": who}).status_code == 403
    for who in "cba":
        Player(new_client(), later, id=who).play(4)
    assert (
        sql(
            "SELECT count(DISTINCT p.arm), count(DISTINCT s.name) FROM participants p "
            "JOIN trials t ON t.participant_id = p.id "
            "JOIN stimuli s ON s.id IN (target_id, other_id) "
            "WHERE external_id <> 'quitter' GROUP BY external_id"
        )
        == [(1, 12)] * 3
    )
    researcher.post("/research/studies/first/forget", data={"external_id": "a"})
    assert sql("SELECT count(earlier_id) FROM participants") == [(2,)]


def test_whoever_gave_their_last_answer_gets_their_code_even_from_a_full_study(new_client):
    study = make_study(count=1, wanted_completions=1, completion_code="C0DE")
    cut_off = Player(new_client(), study)
    cut_off.play(1)
    sql("UPDATE participants SET holds_place = false")
    Player(new_client(), study).play(2)
    assert cut_off.pairs() == [] and "C0DE" in cut_off.page()
