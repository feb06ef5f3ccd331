import csv
import io
import re
import time
from collections import Counter

import pytest
from sqlalchemy.exc import OperationalError

from app.ground.database import transaction
from app.ground.errors import Conflict
from app.rehearsal import tasks
from app.site.housekeeping import do_chores
from app.studies.service import has_data
from app.tables import metadata
from tests.helpers import make_study, run_here, sql, submit

CHECK = {"name": "task", "type": "choice", "text": "?", "options": ["a", "b"], "accept": "b"}
OPTIONS = {"exposure_ms": 500, "advice": True, "locate": True, "confidence": 4, "why": True}
BLOCKS = [
    {"name": "tutorial", "type": "page", "text": "Read", "least_seconds": 600},
    {
        "name": "quiz",
        "type": "questions",
        "questions": [
            CHECK | {"if_wrong": "repeat"},
            {"name": "age", "type": "number", "text": "?", "accept_from": 18.5, "if_wrong": "end"},
            {"name": "mood", "type": "scale", "text": "?"},
            {"name": "note", "type": "text", "text": "?", "required": False},
        ],
    },
    {"name": "singles", "type": "trials", "task": "single", "count": 4, "attention_every": 2}
    | OPTIONS,
    {"name": "pairs", "type": "trials", "minimum": 2, "feedback": "rich", "repeats": "any"},
]
ARMS = [
    {"name": "всё", "blocks": ["tutorial", "quiz", "singles"]},
    {"name": "short", "blocks": ["tutorial", "quiz", "singles", "pairs"]},
]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def everything():
    return {name: sorted(map(repr, sql(f"SELECT * FROM {name}"))) for name in metadata.tables}


def test_every_block_and_option_is_played_and_nothing_is_left(researcher, tmp_path):
    study = make_study("Репетиция", 4, 4, opened=False, blocks=BLOCKS, arms=ARMS)
    sql("""UPDATE stimuli SET detector_chances = '{"erased": 0.7, "generated": 0.2}'""")
    researcher.post(f"/research/studies/{study.slug}/preview")
    before = everything()
    run_here("study", "rehearse", "репетиция", "--participants", 14, "--out", tmp_path)
    assert everything() == before and len(before["participants"]) == 1

    trials, people = (
        rows_of((tmp_path / name).read_text("utf-8")) for name in ("trials.csv", "participants.csv")
    )
    assert {row["study"] for row in (*trials, *people)} == {"simulated"}
    assert Counter(row["arm"] for row in people) == {"всё": 7, "short": 7}
    outcomes = Counter(row["outcome"] for row in people)
    assert outcomes == {"completed": 12, "did not finish": 1, "screened out": 1}
    assert Counter(row["quiz: tries"] for row in people) == {"1": 13, "2": 1}
    assert sum(row["failed_attention"] == "1" for row in people) == 1
    assert min(float(row["tutorial: seconds"]) for row in people) >= 600
    assert sum(int(row["answers"]) for row in people) == len(trials)
    for column in ("confidence", "reason", "shown_ms", "click_x", "advice", "other_picture"):
        assert any(row[column] for row in trials), column
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "<h1>Simulated data</h1>" in report and "every effect is made up" in report
    assert "Screened out" in report and "In the arm “всё”, participants are given" in report


def test_a_pool_that_cannot_serve_is_named_and_no_file_is_written(empty_site, tmp_path):
    make_study(opened=False, count=5, repeats="never")
    with pytest.raises(Conflict, match=r"“pairs” needs more [\w ]+: at least 5"):
        run_here("study", "rehearse", "Test", "--out", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_one_that_is_cut_off_counts_nowhere_and_is_cleared_away(researcher):
    study = make_study(opened=False, count=2)
    researcher.post("/research/studies/test/preview")
    steps = tasks.rehearsing(study.id, 3, print)
    next(steps), next(steps)
    do_chores()
    assert len(sql("SELECT FROM participants")) == 4 and len(sql("SELECT FROM answers")) == 2
    with transaction() as db:
        assert not has_data(db, study)

    # A process that is killed loses its connection, and does nothing more.
    holder = "locktype = 'advisory' AND classid = hashtext('rehearsal')::oid"
    assert sql(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE {holder}") == [(True,)]
    do_chores()
    assert len(sql("SELECT FROM participants")) == 1 and sql("SELECT FROM trials") == []
    with pytest.raises(OperationalError):
        next(steps)


def test_opening_the_study_meanwhile_ends_it_with_that_reason(empty_site):
    steps = tasks.rehearsing(make_study(opened=False, count=2).id, 3, print)
    next(steps), next(steps)
    run_here("study", "open", "Test")
    with pytest.raises(Conflict, match="changed or opened meanwhile"):
        next(steps)
    assert sql("SELECT FROM participants") == []


def test_the_button_gives_the_files_and_says_when_they_are_out_of_date(researcher):
    make_study(opened=False, count=2)
    overview = researcher.get("/research/studies/test")
    address = submit(researcher, overview, "/rehearsal").headers["location"]
    researcher.post(address)
    while "data-live" in (page := researcher.get(address).text):
        time.sleep(0.2)
    links = re.findall(r'href="(/research/studies/test/results/\d+/[\w.]+)"', page)
    report, trials, people = (researcher.get(link).raise_for_status().text for link in links)
    assert "made up" in report and len(rows_of(people)) == 24 and len(rows_of(trials)) == 46
    assert sql("SELECT kind FROM jobs") == [("rehearse",)] and sql("SELECT FROM participants") == []
    assert "Rehearse again" not in page
    sql("UPDATE studies SET pool_version = pool_version + 1")
    assert "Rehearse again" in researcher.get(address).text
