"""PostgreSQL holds the truth about a job, whatever happens to Redis or to a worker."""

import pytest

from app.ground.database import transaction
from app.jobs import service as jobs
from app.jobs.claims import Superseded, claim_next
from app.media import store
from app.site.housekeeping import do_chores
from tests.helpers import blotches, encoded, send_photo, sql, stored_files


@pytest.fixture
def job_state(visitor):
    url = send_photo(visitor, encoded(blotches(1)))
    return lambda: visitor.get(url).json()["job"]


def let_a_worker_die():
    claim = claim_next("visitors")
    sql("UPDATE jobs SET alive_at = now() - interval '1 minute'")
    do_chores()
    return claim


def test_a_dead_workers_job_runs_again_and_its_old_claim_is_void(job_state, work):
    old = let_a_worker_die()
    work()
    assert job_state()["state"] == "done"
    with pytest.raises(Superseded):
        old.fail("too late")


def test_a_job_that_kills_its_workers_is_given_up(job_state):
    for _ in range(jobs.MAX_ATTEMPTS):
        let_a_worker_die()
    assert job_state()["state"] == "failed" and "gave up" in job_state()["message"]


def test_an_unexpected_error_fails_the_job_without_showing_its_details(
    job_state, work, eraser, monkeypatch
):
    monkeypatch.setattr(eraser, "survey", lambda *_: 1 / 0)
    work()
    assert job_state()["state"] == "failed" and "division" not in job_state()["message"]


def test_a_file_whose_transaction_rolled_back_is_collected(empty_site):
    with pytest.raises(ZeroDivisionError), transaction() as db:
        store.put(db, b"orphan")
        raise ZeroDivisionError
    sql("UPDATE media SET check_at = check_at - interval '2 hours'")
    assert len(stored_files()) == 1
    do_chores()
    assert stored_files() == []
