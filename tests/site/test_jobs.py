"""PostgreSQL holds the truth about a job, whatever happens to Redis or to a worker."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from itertools import groupby
from uuid import uuid4

import pytest
from redis import Redis
from rq import Queue

from app.erase.kinds import Erase
from app.ground.database import transaction
from app.jobs import delivery, runner
from app.jobs import service as jobs
from app.jobs.claims import Superseded, claim_next
from app.jobs.kinds import HANDLERS, KINDS, Step
from app.media import store
from app.site.housekeeping import do_chores
from app.stimuli.kinds import MakeDemo
from tests.browser.server import wait_until
from tests.helpers import blotches, encoded, make_study, send_photo, sql, stored_files
from workers.jobs import pools
from workers.jobs.worker import runners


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


def test_long_jobs_take_turns_and_each_is_one_row(researcher, work, monkeypatch):
    order, advance = [], pools.advance
    monkeypatch.setattr(runner, "TURN_SECONDS", 0)
    monkeypatch.setattr(pools, "advance", lambda *given: order.append(given[0]) or advance(*given))
    study = make_study(erased=0, real=0, opened=False)
    for start in (0, 10):
        files = [("files", (f"{n}.png", encoded(blotches(start + n)))) for n in range(4)]
        researcher.post(
            f"/research/studies/{study.slug}/pools/upload", files=files, data={"use": "real"}
        )
    work()
    assert sql("SELECT state, attempts FROM jobs WHERE kind = 'build'") == [("done", 1)] * 2
    assert len(list(groupby(order))) >= 7


def test_a_visitor_waits_for_no_background_step_and_the_next_waits_for_them(
    empty_site, monkeypatch
):
    steps, may_go_on = [], {name: threading.Event() for name in ("demo", "erase")}

    def held_up(claim, _):
        for number in (1, 2):
            steps.append(f"{claim.kind} {number}")
            may_go_on[claim.kind].wait(30)
            yield Step("Held up")

    lanes = runners()
    monkeypatch.setitem(HANDLERS, "demo", held_up)
    monkeypatch.setitem(HANDLERS, "erase", held_up)
    threads = [threading.Thread(target=serve_until_idle, args=(lane,)) for lane in lanes]
    for work, thread in ((MakeDemo(), threads[1]), (Erase(erasure_id=1), threads[0])):
        with transaction() as db:
            jobs.submit(db, work)
        thread.start()
        wait_until(lambda work=work: f"{work.name} 1" in steps, 10)
    may_go_on["demo"].set()
    wait_until(lambda: sql("SELECT FROM jobs WHERE stage = 'Held up'"), 10)
    may_go_on["erase"].set()
    for thread in threads:
        thread.join()
    assert steps == ["demo 1", "erase 1", "erase 2", "demo 2"]


def serve_until_idle(lane):
    with suppress(ZeroDivisionError):
        lane.serve(rest=lambda _: 1 / 0)


def test_a_hung_job_fails_and_ends_its_process(job_state):
    code = """
import time
from app.erase.kinds import FindObjects
from app.jobs import delivery, kinds, runner

kinds.handles(FindObjects)(lambda *_: time.sleep(600))
runner.serve([runner.Runner("visitors")], delivery.wait, lambda: None)
"""
    settings = os.environ | {"DEEPANGEL_JOB_SECONDS": "1"}
    worker = subprocess.run([sys.executable, "-c", code], env=settings, timeout=90, check=False)
    assert worker.returncode == 1 and "took too long" in job_state()["message"]


def test_a_delivery_wakes_one_worker_and_leaves_nothing_in_redis(job_state):
    assert delivery.redis().keys("rq:job:*")
    delivery.wait("visitors")
    assert delivery.redis().keys("rq:job:*") == delivery.redis().keys("rq:queue:*") == []


def test_without_redis_a_job_is_still_taken(visitor, monkeypatch, tmp_path):
    nowhere = Queue("visitors", connection=Redis(unix_socket_path=str(tmp_path / "none")))
    monkeypatch.setattr(delivery, "_queue", lambda *_: nowhere)
    url = send_photo(visitor, encoded(blotches(1)))
    delivery.wait("visitors")
    assert claim_next("visitors") and visitor.get(url).json()["job"]["state"] == "running"


def test_every_kind_has_a_handler_and_reads_what_the_first_release_queued(empty_site):
    runners()
    import_module("app.analytics.tasks")
    assert set(HANDLERS) == set(KINDS)
    photo = {"upload_id": str(uuid4())}
    queued = {
        **{"outline": photo, "summon": photo, "erase": {"erasure_id": 1}, "demo": {}},
        **{"build": {"build_id": 1}, "list_coco": {"build_id": 1, "count": 9, "step": "real"}},
        **{"check_pools": {"study_id": 1}, "map_spirits": {"study_id": 1}},
        **{"scan": {"scan_id": 1}, "lab": {"run_id": 1}, "place": {"picture_id": 1}},
    }
    with transaction() as db:
        for kind, arguments in queued.items():
            job = jobs.submit(db, KINDS[kind].model_validate(arguments))
            assert job.arguments == arguments
            assert jobs.subject_of(db, job) == ("Demo" if kind == "demo" else None)


def test_finished_jobs_are_deleted_once_nothing_needs_them(visitor):
    _, deleted = (send_photo(visitor, encoded(blotches(seed))) for seed in (1, 2))
    visitor.delete(deleted)
    with transaction() as db:
        jobs.submit(db, MakeDemo())
    sql("UPDATE jobs SET state = 'failed', error = coalesce(error, 'Oops'), finished_at = now()")
    left = []
    for days in (0, 2, 8):
        sql("UPDATE jobs SET finished_at = now() - make_interval(days => :days)", days=days)
        do_chores()
        left.append([kind for (kind,) in sql("SELECT kind FROM jobs ORDER BY id")])
    assert left == [["outline", "outline", "demo"], ["outline", "demo"], ["outline"]]
