"""The embedded servers start from any folder, and each folder keeps to its own."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psycopg
import pytest
from redis import Redis

from app.ground.errors import Unavailable
from app.ground.settings import settings
from app.media import store
from app.servers.embedded import services
from app.servers.postgres import Postgres
from tests.conftest import PLAIN_ENVIRONMENT


@contextmanager
def running(folder):
    environment = PLAIN_ENVIRONMENT | {"DEEPANGEL_DATA_DIR": str(folder)}
    try:
        with mock.patch.dict(os.environ, environment, clear=True):
            settings.cache_clear()
            with (
                services(migrating=False),
                psycopg.connect(settings().database_url, autocommit=True) as database,
            ):
                yield database, Redis.from_url(settings().redis_url)
    finally:
        settings.cache_clear()


def notes_in(database):
    return [note for (note,) in database.execute("SELECT * FROM notes")]


@pytest.fixture(scope="module")
def stopped_site(tmp_path_factory):
    odd = 'Мой сайт, 研究 "2" it\'s $HOME `id` 50%20 #1 ?a=b&c\\\n'
    folder = tmp_path_factory.mktemp("start").joinpath(odd, *["long" * 60] * 5)
    with running(folder) as (database, _):
        database.execute("CREATE TABLE notes AS SELECT 'kept' AS note")
    return folder


def copy_of(folder, place):
    subprocess.run(["cp", "-r", folder, place], check=True)
    return place


def test_a_site_works_in_a_folder_of_any_name_and_leaves_nothing_running(stopped_site):
    with running(stopped_site) as (database, queue):
        assert notes_in(database) == ["kept"] and queue.ping()
        store._files.__wrapped__().put("picture", b"here")
        sockets = Path((stopped_site / "sockets").read_text())
    assert (stopped_site / "media/picture").read_bytes() == b"here"
    assert not sockets.exists() and not (stopped_site / "postgres/postmaster.pid").exists()


def test_a_copy_of_a_running_site_has_servers_of_its_own(stopped_site, tmp_path):
    with running(stopped_site) as (database, queue):
        queue.set("whose", "the original's")
        locks = sorted((stopped_site / "postgres").glob(".s.PGSQL*"))
        with running(copy_of(stopped_site, tmp_path / "a copy")) as (copied, its_queue):
            assert notes_in(copied) == ["kept"] and its_queue.get("whose") is None
            copied.execute("DELETE FROM notes")
        assert len(locks) == 2 and all(lock.exists() for lock in locks)
        with running(stopped_site) as (joined, same_queue):
            assert notes_in(joined) == ["kept"] and same_queue.get("whose") == b"the original's"
        assert notes_in(database) == ["kept"]


def test_a_folder_renamed_after_kill_9_takes_over_its_servers(stopped_site, tmp_path):
    before = copy_of(stopped_site, tmp_path / "before")
    code = (
        "import os; from app.servers.embedded import services\n"
        "with services(migrating=False): os.kill(os.getpid(), 9)"
    )
    environment = PLAIN_ENVIRONMENT | {"DEEPANGEL_DATA_DIR": str(before)}
    killed = subprocess.run([sys.executable, "-c", code], env=environment, check=False)
    assert killed.returncode == -signal.SIGKILL
    sockets = Path((before / "sockets").read_text())
    left = (before / "postgres/postmaster.pid").read_text(), (sockets / "valkey.pid").read_text()
    after = before.rename(tmp_path / "after")
    with running(after) as (database, queue):
        assert notes_in(database) == ["kept"] and queue.info()["process_id"] == int(left[1])
        assert (after / "postgres/postmaster.pid").read_text() == left[0]
    assert not sockets.exists() and not (after / "postgres/postmaster.pid").exists()


def test_a_running_site_outlasts_a_clearing_of_temporary_files(stopped_site):
    with running(stopped_site) as (database, _):
        link = Path((stopped_site / "sockets").read_text()) / "postgres"
        server = Postgres(stopped_site, link.parent)
        link.unlink()
        with psycopg.connect(server.start()) as again:
            assert notes_in(again) == notes_in(database) == ["kept"]


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("postgres/PG_VERSION", "PostgreSQL says: database files are incompat"),
        ("valkey/log/a", "log"),
    ],
)
def test_a_server_that_cannot_start_gives_its_reason(stopped_site, tmp_path, file, words, caplog):
    broken = copy_of(stopped_site, tmp_path / "broken")
    (broken / "valkey/log").unlink()
    (broken / file).parent.mkdir(exist_ok=True)
    (broken / file).write_text("12\n")
    with pytest.raises(Unavailable, match=f"broken cannot start.*{words}"), running(broken):
        pass
    assert not caplog.messages and not (broken / "postgres/postmaster.pid").exists()
