"""Real PostgreSQL and Valkey, the site on a real port, and a worker's jobs run in this process."""

import os
import socket
import threading

import httpx2
import pytest
import uvicorn
from hypothesis import settings as hypothesis_settings
from sqlalchemy import text

from app.accounts import staff
from app.ground.database import transaction
from app.ground.priority import give_way
from app.ground.settings import settings
from app.jobs.delivery import redis
from app.servers.embedded import services
from app.site.application import create_site
from app.tables import metadata

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Or one test process would starve the workers and analyses of the other.
give_way()

# A developer's own settings must never point the tests at a real site.
for name in [name for name in os.environ if name.startswith("DEEPANGEL_")]:
    del os.environ[name]
os.environ["PYTHON_DOTENV_DISABLED"] = "1"
os.environ |= {"DEEPANGEL_SEGMENTER": "builtin", "DEEPANGEL_INPAINTER": "builtin"}
PLAIN_ENVIRONMENT = dict(os.environ)
PASSWORD = "a long enough password"


@pytest.fixture
def configure(monkeypatch):
    def set_settings(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"DEEPANGEL_{name.upper()}", str(value))
        settings.cache_clear()

    yield set_settings
    monkeypatch.undo()
    settings.cache_clear()


@pytest.fixture(scope="session")
def eraser():
    from workers.jobs.erasing import eraser

    return eraser


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    os.environ["DEEPANGEL_DATA_DIR"] = str(tmp_path_factory.mktemp("site"))
    settings.cache_clear()
    with services(), socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # With no lifespan there is no housekeeping, so each test decides when chores are done.
        server = uvicorn.Server(uvicorn.Config(create_site(), lifespan="off", log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def empty_site(address):
    tables = ", ".join(name for name in metadata.tables if name != "site_keys")
    with transaction() as db:  # the last test's analysis may still be drawing its figures
        db.execute(text("UPDATE jobs SET state = 'failed', finished_at = now()"))
    with transaction() as db:
        db.execute(text(f"TRUNCATE {tables}"))
    for file in (settings().data_dir / "media").glob("*/*"):
        file.unlink()
    redis().flushall()
    return address


@pytest.fixture
def new_client(empty_site):
    clients = []

    def make(role=None, **options):
        client = httpx2.Client(
            base_url=empty_site, timeout=120, trust_env=False, verify=False, **options
        )
        clients.append(client)
        if role:
            with transaction() as db:
                token = staff.invite(db, f"{role}{len(clients)}@example.org", role)
            client.post(f"/welcome/{token}", data={"password": PASSWORD})
        return client

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def visitor(new_client):
    return new_client()


@pytest.fixture
def researcher(new_client):
    return new_client("researcher")


@pytest.fixture
def admin(new_client):
    return new_client("admin")


@pytest.fixture
def work(empty_site):
    """Do a worker's jobs, visitors' first, until none is left."""
    from workers.jobs.worker import runners

    def until_idle():
        lanes = runners()
        while any(lane.turn() for lane in lanes):
            lanes[0].idle.set()

    return until_idle
