"""How long a visitor's erasure waits to start, and to end, while each kind of long job runs.

python benchmarks/erasure_wait.py [SECONDS]    # the longest to follow each kind; 40 by default

The site is new, so each kind loads its models during its turn. Its pictures and answers are
simulated. Erasures are sent one after another, with a random pause in which the long job goes on.
"""

import io
import random
import sys
import tempfile
import time
from collections.abc import Callable

import httpx2
import numpy as np
from every_page import signed_in
from fill_site import simulated_study
from PIL import Image
from sqlalchemy import select, update
from trial_speed import server

from app.ground.database import transaction
from app.jobs import service as jobs
from app.servers.embedded import services
from app.tables.jobs import Job
from deepangel.terminal import override_settings

SECONDS = float(sys.argv[1]) if sys.argv[1:] else 40
UNFINISHED = Job.finished_at.is_(None)


def pictures(field: str, count: int, size: tuple[int, int] = (1024, 768)) -> list:
    files, rng = [], np.random.default_rng(random.getrandbits(32))
    for number in range(count):
        blotches, file = Image.fromarray(rng.integers(0, 256, (12, 16, 3), np.uint8)), io.BytesIO()
        blotches.resize(size, Image.Resampling.BICUBIC).save(file, "JPEG")
        files.append((field, (f"{number}.jpg", file.getvalue())))
    return files


def ask(question: Callable) -> object:
    with transaction() as db:
        return question(db)


def erasure(client: httpx2.Client) -> tuple[float, float]:
    """Seconds from its being accepted until it starts, and until it ends."""
    reply = client.post("/api/v1/photos", data={"sample": "coffee", "object": "spoon"})
    url, began, times = f"/api/v1/photos/{reply.raise_for_status().json()['id']}", time.time(), []
    for passing in (("queued",), ("queued", "running")):
        while (job := client.get(url).json()["job"])["state"] in passing:
            time.sleep(0.03)
        times.append(time.time() - began)
    assert job["state"] == "done", job
    return times[0], times[1]


def measure(client: httpx2.Client, name: str) -> None:
    """Until the long job ends or its time is up."""
    times, deadline = [erasure(client)], time.time() + SECONDS
    while time.time() < deadline and ask(lambda db: db.scalar(select(Job.id).where(UNFINISHED))):
        time.sleep(random.uniform(0.5, 2.5))
        times.append(erasure(client))
    start, end = np.max(times, 0)
    print(f"{name:36} {len(times):8} {start:12.2f} s {end:12.2f} s", flush=True)
    stopped = update(Job).where(UNFINISHED).values(state="failed", finished_at=Job.created_at)
    ask(lambda db: db.execute(stopped.values(error=jobs.CANCELLED)))


def run(client: httpx2.Client) -> None:
    while not ask(jobs.live_workers):  # no erasure can start before the eraser is loaded
        time.sleep(0.05)
    print(f"{'Behind':36} Erasures  Longest wait  Longest in all")
    measure(client, "the first start's demo")
    measure(client, "nothing")
    slug = simulated_study("Large", 600, 500_000).slug
    home, empty = f"/research/studies/{slug}", simulated_study("Empty", 4).slug
    starts = {
        "a spirit": lambda: client.post("/api/v1/spirits", data={"sample": "rocket"}),
        "a pool check": lambda: client.post(f"{home}/pools/check"),
        "a map of spirits": lambda: client.post(f"{home}/spirits"),
        "an analysis": lambda: client.get(f"{home}/results"),
        "a build": lambda: client.post(
            f"/research/studies/{empty}/pools/upload", files=pictures("files", 20)
        ),
        "a lab run": lambda: client.post(
            "/research/lab/upload", files=pictures("first", 12) + pictures("second", 12)
        ),
        "a scan of a study, and its report": lambda: client.post(
            "/admin/forensics/studies", data={"study": simulated_study("Few", 8, 100_000).slug}
        ),
        "a scan of 12-megapixel photos": lambda: client.post(
            "/admin/forensics/upload", files=pictures("files", 3, (4000, 3000))
        ),
    }
    for name, start in starts.items():
        assert (reply := start()).status_code < 400, (name, reply.text)
        measure(client, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        override_settings(
            data_dir=folder, uploads_per_visitor_hour=9999, uploads_per_address_hour=9999
        )
        line = [sys.executable, "-m", "deepangel", "serve", "--port", "{port}"]
        with services(), server(line) as port:
            run(signed_in(port))
