"""Trials a second beside oTree, answers beside a bare route, and latency in a large study.

Everything runs on loopback, on one PostgreSQL, with one process for each server.

    python -m venv OTREE && OTREE/bin/pip install otree psycopg2-binary
    python benchmarks/trial_speed.py OTREE [DATA_DIR]

A trial of single pictures also sends a confidence. An enrolment is the consent page, the consent,
and the first block's page.
"""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from fill_site import simulated_study
from sqlalchemy import text

from app.ground.database import engine
from app.ground.settings import settings
from app.servers.embedded import services
from app.studies.protocol import Protocol

HERE = Path(__file__).parent
PLAYERS, TRIALS, ROUNDS = 8, 38, 3
PICTURES, ANSWERS, PARTICIPANTS = 50_000, 2_400_000, 100_000
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


class Browser:
    """A light client, so that the server is what gets measured."""

    def __init__(self, port: int) -> None:
        self.connection, self.cookies = http.client.HTTPConnection("127.0.0.1", port), {}

    def ask(
        self, path: str, body: str | None = None, kind: str = JSON, follow: bool = True
    ) -> bytes:
        headers = {"content-type": kind, "cookie": "; ".join(self.cookies.values())}
        self.connection.request("GET" if body is None else "POST", path, body, headers)
        reply = self.connection.getresponse()
        content, self.path = reply.read(), path
        assert reply.status < 400, (path, content[:300])
        for cookie in reply.headers.get_all("set-cookie", ()):
            self.cookies[cookie.split("=")[0]] = cookie.split(";")[0]
        target = reply.headers["location"]
        return self.ask(urlsplit(target).path) if target and follow else content


@contextmanager
def server(line: list[Any], folder: Path = HERE, **environment: str) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [str(word).format(port=port) for word in line]
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        words, cwd=folder, env=os.environ | environment, stdout=quiet, stderr=quiet
    )
    try:
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield port
    finally:
        process.terminate()
        process.wait()


def measure(new_player: Callable[[], Callable[[], object]]) -> dict[str, float]:
    """The median over rounds, after one to warm up, of each player taking its steps in turn."""

    def play(step: Callable[[], object]) -> list[float]:
        times = [time.perf_counter()]
        for _ in range(TRIALS):
            step()
            times.append(time.perf_counter())
        return list(np.diff(times))

    rounds = []
    for _ in range(1 + ROUNDS):
        players = [new_player() for _ in range(PLAYERS)]
        with ThreadPoolExecutor(PLAYERS) as pool:
            started = time.perf_counter()
            seconds = np.concatenate(list(pool.map(play, players)))
        rounds.append(
            (len(seconds) / (time.perf_counter() - started), 1000 * np.quantile(seconds, 0.95))
        )
    return dict(
        zip(("a_second", "p95_ms"), np.median(rounds[1:], axis=0).round(1).tolist(), strict=True)
    )


def guess(trial: object, **more: object) -> str:
    return json.dumps({"trial": str(trial), "choice": "left", "response_ms": 1000} | more)


def one_block(*arms: str, **options: object) -> Protocol:
    block = {"name": "trials", "type": "trials", **options}
    return Protocol(arms=[{"name": arm, "blocks": ["trials"]} for arm in arms], blocks=[block])


def joined(port: int, slug: str) -> Browser:
    browser = Browser(port)
    browser.ask(f"/s/{slug}", "", FORM)
    browser.pairs = json.loads(browser.ask(f"/s/{slug}/pairs", ""))["pairs"]
    return browser


def our_trials(port: int, slug: str, **answer: object) -> Callable[[], object]:
    browser = joined(port, slug)

    def step() -> None:
        browser.ask(f"/s/{slug}/answers", guess(browser.pairs[0]["trial"], **answer))
        browser.pairs = json.loads(browser.ask(f"/s/{slug}/pairs", ""))["pairs"]
        for url in filter(None, map(browser.pairs[1].get, ("left_url", "right_url", "url"))):
            browser.ask(url)

    return step


def enrolments(port: int, slug: str) -> Callable[[], object]:
    browser = Browser(port)

    def step() -> None:
        browser.cookies.clear()
        action = re.findall(r'action="(.+?)"', browser.ask(f"/s/{slug}").decode())[0]
        browser.ask(f"/s/{slug}{action}", "", FORM)

    return step


def our_answers(port: int, slug: str) -> Callable[[], object]:
    """The pairs are dealt beforehand, so that the answer route alone is timed."""
    browser = joined(port, slug)
    more = """
        INSERT INTO trials SELECT participant_id, n, n, gen_random_uuid(), kind, target_id,
            other_id, target_side, shape, false, false
        FROM trials, generate_series(3, :last) n WHERE token = :first ORDER BY n RETURNING token"""
    with engine().begin() as connection:
        dealt = connection.scalars(text(more), {"last": TRIALS, "first": browser.pairs[0]["trial"]})
        tokens = iter([*(pair["trial"] for pair in browser.pairs), *dealt])
    return lambda: browser.ask(f"/s/{slug}/answers", guess(next(tokens)))


def bare_answers(port: int) -> Callable[[], object]:
    browser = Browser(port)
    return lambda: browser.ask("/answers", guess(""))


def otree_trials(port: int) -> Callable[[], object]:
    browser = Browser(port)
    made = browser.ask(
        "/api/sessions", json.dumps({"session_config_name": "detect", "num_participants": 1})
    )
    browser.ask(urlsplit(json.loads(made)["session_wide_url"]).path)

    def step() -> None:
        page = browser.ask(browser.path, "choice=left&response_ms=1000", FORM)
        here, (left, right) = browser.path, re.findall(r'class="pair" src="(.+?)"', page.decode())
        for picture in (left, right):
            browser.ask(picture)
        browser.path = here

    return step


def main(otree: Path, scratch: Path) -> None:
    url = settings().database_url
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("CREATE DATABASE otree"))
        connection.execute(
            text("CREATE TABLE bare (id serial PRIMARY KEY, choice text, response_ms int)")
        )
    ours = [sys.executable, "-m", "deepangel", "serve", "--no-worker", "--port", "{port}"]
    new, peer = (
        simulated_study("New", 440).slug,
        shutil.copytree(HERE / "otree_peer", scratch / "peer"),
    )
    (peer / "_static").mkdir()
    judging = one_block("all", task="single", count=TRIALS + 2, confidence=5)
    singles = simulated_study("Singles", 440, protocol=judging).slug

    with server(ours) as port:
        print("trials, new study", measure(lambda: our_trials(port, new)))
        sure = {"choice": "fake", "confidence": 3}
        print("trials, single pictures", measure(lambda: our_trials(port, singles, **sure)))
        print("answers alone", measure(lambda: our_answers(port, new)))
        browser = joined(port, new)
        for name, side in (("erased.jpg", "left_url"), ("real.jpg", "right_url")):
            (peer / "_static" / name).write_bytes(browser.ask(browser.pairs[0][side]))
    bare = [
        sys.executable,
        "-m",
        "uvicorn",
        "bare_route:site",
        "--no-access-log",
        "--port",
        "{port}",
    ]
    with server(bare, BARE_URL=url.replace("postgresql:", "postgresql+psycopg:")) as port:
        print("bare route", measure(lambda: bare_answers(port)))
    theirs = {"DATABASE_URL": url.replace("/postgres?", "/otree?"), "OTREE_PRODUCTION": "1"}
    with server(
        [otree / "bin/otree", "prodserver1of2", "127.0.0.1:{port}"],
        peer,
        PATH=f"{otree}/bin",
        **theirs,
    ) as port:
        print("trials, oTree", measure(lambda: otree_trials(port)), flush=True)

    large = simulated_study("Large", PICTURES, ANSWERS).slug
    arms = one_block("one", "other", count=20)
    empty = simulated_study("Empty", 440, protocol=arms).slug
    crowded = simulated_study("Crowded", 440, PARTICIPANTS, arms, each=1).slug
    with server(ours) as port:
        print(f"trials, {ANSWERS:,} stored", measure(lambda: our_trials(port, large)))
        print("enrolments, two arms", measure(lambda: enrolments(port, empty)))
        print(f"enrolments, after {PARTICIPANTS:,}", measure(lambda: enrolments(port, crowded)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DEEPANGEL_DATA_DIR"] = sys.argv[2] if sys.argv[2:] else f"{folder}/data"
        settings.cache_clear()
        with services():
            main(Path(sys.argv[1]).resolve(), Path(folder))
