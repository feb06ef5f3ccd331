"""The results page and the CSV of simulated studies, through a real server.

python benchmarks/results_speed.py DATA_DIR    # the studies are made once, and stay in DATA_DIR

“Cold” has nothing kept, on a new server whose researcher has looked at the study's overview.
“Unannounced” skips the overview, so it includes starting the child and its imports.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx2
import psutil
from every_page import signed_in
from fill_site import simulated_study
from sqlalchemy import select
from trial_speed import server

from app.ground.database import transaction
from app.jobs import results
from app.servers.embedded import services
from app.studies import service as studies
from app.tables.studies import Study
from deepangel.terminal import override_settings

SIZES, PICTURES, READING_SECONDS = (240_000, 2_400_000), 440, 6
SERVE = [sys.executable, "-m", "deepangel", "serve", "--no-worker", "--port", "{port}"]


def seconds(call: Callable[[], object]) -> str:
    began = time.perf_counter()
    call()
    return f"{time.perf_counter() - began:.2f} s"


def view(client: httpx2.Client, home: str) -> None:
    while 'id="guesses"' not in (page := client.get(f"{home}/results").text):
        assert "Working out the results" in page, page


def download(client: httpx2.Client, home: str) -> None:
    with client.stream("GET", f"{home}/trials.csv") as reply:
        for _ in reply.raise_for_status().iter_raw():
            pass


def peak_memory() -> str:
    """Of the server's largest process, as Linux reports it."""
    statuses = (
        Path(f"/proc/{one.pid}/status") for one in psutil.Process().children(recursive=True)
    )
    lines = (line for status in statuses for line in status.read_text().splitlines())
    return f"{max(int(line.split()[1]) for line in lines if line.startswith('VmHWM')) >> 10} MB"


def measure(size: int, *, announced: bool) -> dict[str, str]:
    with transaction() as db:
        study = studies.named(db, f"{size} answers")
    study = study or simulated_study(f"{size} answers", PICTURES, size)
    with transaction() as db:
        # Every study's, or the new server would take up an analysis that the last one left.
        for study_id in db.scalars(select(Study.id)).all():
            results.forget_answers(db, study_id)
    with server(SERVE) as port:
        client, home = signed_in(port), f"/research/studies/{study.slug}"
        page, csv = partial(view, client, home), partial(download, client, home)
        if not announced:
            return {"unannounced CSV": seconds(csv), "unannounced page": seconds(page)}
        client.get(home).raise_for_status()
        time.sleep(READING_SECONDS)
        found = {
            "CSV": seconds(csv),
            "peak after the CSV": peak_memory(),
            "cold page": seconds(page),
        }
        client.get(f"{home}/results/report.html").raise_for_status()  # the figures are drawn
        return found | {"second view": seconds(page), "peak after the page": peak_memory()}


if __name__ == "__main__":
    override_settings(data_dir=sys.argv[1])
    with services():
        for size in map(int, sys.argv[2:] or SIZES):
            print(f"{size:,} simulated answers")
            for announced in (True, False):
                for name, figure in measure(size, announced=announced).items():
                    print(f"  {name:22}{figure:>10}", flush=True)
