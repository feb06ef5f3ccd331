"""`deepangel serve`: the servers, the worker and the site, started and stopped together."""

import gc
import logging
import socket
import threading
from contextlib import ExitStack

import uvicorn
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.accounts.staff import first_admin_token
from app.ground.database import transaction
from app.ground.settings import settings
from app.jobs import service as jobs
from app.servers.embedded import services
from app.site.application import create_site
from app.site.housekeeping import repeatedly
from app.stimuli.kinds import MakeDemo
from app.studies import service as studies
from app.tables.jobs import Job
from app.tables.studies import DEMO_SLUG
from deepangel.supervisor import Supervisor, supervised_worker


def run_site(listener: socket.socket, *, with_worker: bool) -> None:
    with ExitStack() as running:
        running.enter_context(repeatedly(running.enter_context(services())))
        supervisor = running.enter_context(supervised_worker()) if with_worker else None
        with transaction() as db:
            token = first_admin_token(db)
            demo = _demo_job(db)
        announcement = (listener.getsockname()[:2], token, demo, supervisor)
        threading.Thread(target=_announce, args=announcement, daemon=True).start()
        # No access log: it would hold IP addresses, one-time links and recruiting IDs.
        config = uvicorn.Config(
            create_site(),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        gc.freeze()  # what is loaded by now stays, and need not be looked through again
        uvicorn.Server(config).run([listener])


def _demo_job(db: Session) -> int | None:
    """Several web processes may start at once, and one demo is enough."""
    return None if studies.find(db, DEMO_SLUG) else jobs.submit_once(db, MakeDemo()).id


def _announce(
    address: tuple[str, int], token: str | None, demo: int | None, worker: Supervisor | None
) -> None:
    """On a first start the address waits for the demo, so that it leads to a full site."""
    if demo and worker:
        print("First start: fetching the models and making the demo study…", flush=True)
        while not worker.has_failed.wait(0.25):
            with transaction() as db:
                if db.scalar(select(exists().where(Job.id == demo, Job.finished_at.is_not(None)))):
                    break
    host, port = address
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    url = str(settings().public_url or url).rstrip("/")
    lines = [f"Deep Angel is running at {url}"]
    if token:
        lines.append(f"Create the first admin (the link works once): {url}/welcome/{token}")
    lines.append(f"Data is kept in {settings().data_dir.resolve()}. Press Ctrl-C to stop.")
    if settings().log_format == "json":
        logging.getLogger(__name__).info(" ".join(lines))
    else:
        print("", *lines, "", sep="\n", flush=True)
