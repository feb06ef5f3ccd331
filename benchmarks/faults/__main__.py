"""Plays a mixed protocol and uploads, on loopback, while each part of a deployment is killed.

    python -m benchmarks.faults [ANSWERS [JOBS]]

Needs `postgres`, `initdb`, `redis-server` and SeaweedFS's `weed` on the PATH. It ends within half
an hour, prints what it measured, and fails if any promise was broken.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
import psycopg
from redis import Redis

from benchmarks.faults.crowd import Crowd
from benchmarks.faults.stack import DEEPANGEL, JOB_SECONDS, Stack, wait_for
from benchmarks.faults.visitor import Visitor

PROTOCOL = Path(__file__).with_name("protocol.yaml")
LONGEST_RUN_SECONDS = 1800
JOB = (
    "SELECT j.state, j.attempts, j.worker, j.error FROM jobs j JOIN uploads u ON u.job_id = j.id "
    "WHERE u.id = %s"
)
MAX_GROWTH = 1.15


def answers_while_down(stack: Stack, crowd: Crowd, names: list[str], seconds: int) -> int:
    stack.kill(*names)
    before = len(crowd.acknowledged)
    time.sleep(seconds)
    answered = len(crowd.acknowledged) - before
    stack.start(*names)
    return answered


def held_job(stack: Stack, crowd: Crowd) -> tuple[str, psycopg.Connection]:
    """A job that cannot finish while the connection is open, as its upload's row is locked."""
    holder = psycopg.connect(stack.database_url)
    while True:
        photo = crowd.send_photo(Visitor(crowd))
        holder.execute("SELECT FROM uploads WHERE id = %s FOR UPDATE", [photo])
        if stack.sql(JOB, photo)[0][0] != "done":
            return photo, holder


def attempt(stack: Stack, photo: str, number: int) -> int:
    """Waits until the job runs for that time, and gives its worker's process."""
    running = lambda: next((x for x in stack.sql(JOB, photo) if x[:2] == ("running", number)), None)  # noqa: E731
    return int(wait_for(running, 120, f"attempt {number}")[2].rpartition(":")[2])


def failure(stack: Stack, photo: str) -> tuple:
    failed = lambda: next((x for x in stack.sql(JOB, photo) if x[0] == "failed"), None)  # noqa: E731
    return wait_for(failed, 120, "the job to fail")


def kill_a_jobs_workers(stack: Stack, crowd: Crowd) -> dict:
    photo, holder = held_job(stack, crowd)
    waits = []
    with holder:
        for number in (1, 2, 3):
            os.kill(attempt(stack, photo, number), signal.SIGKILL)
            killed = time.monotonic()
            if number < 3:
                attempt(stack, photo, number + 1)
                waits.append(round(time.monotonic() - killed, 1))
        _, attempts, _, reason = failure(stack, photo)
    return {"running_again_after_s": waits, "killer_attempts": attempts, "killer_reason": reason}


def hang_a_job(stack: Stack, crowd: Crowd) -> dict:
    photo, holder = held_job(stack, crowd)
    with holder:
        attempt(stack, photo, 1)
        began = time.monotonic()
        reason = failure(stack, photo)[3]
    return {"hung_job_ended_after_s": round(time.monotonic() - began, 1), "hung_reason": reason}


def inflict_faults(stack: Stack, crowd: Crowd) -> dict:
    found = {"answers_with_one_site_down": answers_while_down(stack, crowd, ["web0"], 5)}
    found |= kill_a_jobs_workers(stack, crowd)
    Redis.from_url(stack.environment["DEEPANGEL_REDIS_URL"]).flushall()
    found["answers_without_redis"] = answers_while_down(stack, crowd, ["redis"], 8)
    answers_while_down(stack, crowd, ["postgres"], 5)
    time.sleep(15)
    found["answers_without_workers"] = answers_while_down(stack, crowd, ["worker0", "worker1"], 5)
    answers_while_down(stack, crowd, ["s3"], 5)
    wait_for(lambda: all(readiness(stack).values()), 180, "every part to be back")
    return found | hang_a_job(stack, crowd)


def readiness(stack: Stack) -> dict:
    return httpx2.get(
        f"http://127.0.0.1:{stack.web_ports[1]}/readyz", trust_env=False, timeout=30
    ).json()


def losses(stack: Stack, crowd: Crowd) -> dict:
    rows = stack.sql(
        "SELECT t.token::text, coalesce(a.details, '{}') || jsonb_build_object('choice', a.choice) "
        "FROM answers a JOIN trials t USING (participant_id, number)"
    )
    visits = stack.sql(
        "SELECT p.external_id, v.move, v.step, v.answers ->> 'note' "
        "FROM page_visits v JOIN participants p ON p.id = v.participant_id"
    )
    stored, forms = dict(rows), {(who, move): note for who, move, _, note in visits}
    outcomes = dict(stack.sql("SELECT external_id, outcome FROM participants"))
    ends = [stack.sql(JOB, photo) for photo in crowd.accepted]
    return {
        "answers_acknowledged": len(crowd.acknowledged),
        "answers_lost": sum(
            not sent.items() <= stored.get(trial, {}).items()
            for trial, sent in crowd.acknowledged.items()
        ),
        "answers_doubled": len(rows) - len(stored),
        "forms_acknowledged": len(crowd.forms),
        "forms_lost": len(crowd.forms.items() - forms.items()),
        "forms_doubled": len(visits) - len({(who, step) for who, _, step, _ in visits}),
        "completions": len(crowd.completed),
        "completions_lost": sum(outcomes.get(who) != "completed" for who in crowd.completed),
        "arms": dict(stack.sql("SELECT arm, count(*) FROM participants GROUP BY arm")),
        "jobs_accepted": len(ends),
        "jobs_failed": sum(end[0][0] == "failed" for end in ends if end),
        "jobs_unaccounted": sum(not end or not (end[0][0] == "done" or end[0][3]) for end in ends),
        "unexpected_replies": crowd.surprises[:5],
    }


def backup_round_trip(stack: Stack) -> list[str]:
    """From the live external site to an embedded one, and on to another external database."""
    embedded = {k: v for k, v in os.environ.items() if not k.startswith("DEEPANGEL_")}
    embedded["DEEPANGEL_DATA_DIR"] = str(stack.folder / "embedded")
    with psycopg.connect(stack.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE again")
    again = os.environ | {
        "DEEPANGEL_DATABASE_URL": stack.database_url.removesuffix("postgres") + "again",
        "DEEPANGEL_MEDIA_URL": "s3://pictures/again",
    }
    steps = (
        ("backup a.zip", os.environ),
        ("restore a.zip", embedded),
        ("backup b.zip", embedded),
        ("restore b.zip", again),
    )
    return [
        subprocess.check_output(
            [*DEEPANGEL, *words.split()], env=where, cwd=stack.folder, text=True
        ).strip()
        for words, where in steps
    ]


def run(stack: Stack, answers: int, jobs: int) -> dict:
    stack.prepare()
    from app.studies import protocol_file
    from benchmarks.fill_site import simulated_study

    protocol = protocol_file.read(PROTOCOL.read_text(), PROTOCOL.name)
    study = simulated_study("Faults", 400, protocol=protocol)
    crowd = Crowd(stack.web_ports, study.slug, answers, jobs)
    stack.start("web0", "web1", "worker0", "worker1")
    wait_for(lambda: stack.sql("SELECT FROM studies WHERE slug = 'demo'"), 300, "the demo")
    for thread in crowd.threads:
        thread.start()
    wait_for(lambda: len(crowd.acknowledged) > answers / 20, 300, "the crowd")
    # This site is never killed. The workers are, so they are measured from the last fault on.
    memory = {"web": [stack.megabytes("web1")]}
    found = inflict_faults(stack, crowd)
    idle = lambda: not stack.sql("SELECT FROM jobs WHERE finished_at IS NULL")  # noqa: E731
    wait_for(idle, 600, "the queue to empty")
    heaviest = lambda: max(stack.megabytes(name) for name in ("worker0", "worker1"))  # noqa: E731
    memory["worker"] = [heaviest()]
    wait_for(lambda: crowd.has_done_enough, LONGEST_RUN_SECONDS, "the crowd")
    found["backups"] = backup_round_trip(stack)
    crowd.stopping.set()
    for thread in crowd.threads:
        thread.join()
    wait_for(idle, 600, "the queue to empty")
    memory["web"].append(stack.megabytes("web1"))
    memory["worker"].append(heaviest())
    return found | losses(stack, crowd) | {"megabytes_early_and_late": memory}


def broken_promises(found: dict) -> list[str]:
    counts = {"".join(filter(str.isdigit, line.partition(" in ")[0])) for line in found["backups"]}
    arms = found["arms"].values()
    kept = {
        "nothing lost": not any(
            found[k] for k in found if k.endswith(("_lost", "_doubled", "_unaccounted"))
        ),
        "people complete": found["completions"] > 0,
        "balanced arms": max(arms) - min(arms) <= 1,
        "only 503 as a failure": not found["unexpected_replies"],
        "running again within 30 s": max(found["running_again_after_s"]) <= 30,
        "a killer is given up": found["killer_attempts"] == 3,
        "a hung job ends": found["hung_job_ended_after_s"] <= JOB_SECONDS + 10,
        "play goes on": found["answers_without_redis"] and found["answers_without_workers"],
        "flat memory": all(
            late <= MAX_GROWTH * early for early, late in found["megabytes_early_and_late"].values()
        ),
        "backups are whole": len(counts) == 1,
    }
    return [promise for promise, holds in kept.items() if not holds]


if __name__ == "__main__":
    answers, jobs = [*map(int, sys.argv[1:]), *(100_000, 200)[len(sys.argv) - 1 :]]
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("The run took too long."))
    signal.alarm(LONGEST_RUN_SECONDS)
    with tempfile.TemporaryDirectory(prefix="deepangel-faults-") as folder:
        stack = Stack(Path(folder))
        try:
            found = run(stack, answers, jobs)
        except BaseException:
            for log in sorted(Path(folder).glob("*.log")):
                print(f"--- {log.name}", log.read_text()[-1500:], sep="\n", file=sys.stderr)
            raise
        finally:
            stack.kill(*list(stack.running))
    print(json.dumps(found, indent=1))
    if broken := broken_promises(found):
        sys.exit(f"Broken: {', '.join(broken)}.")
