"""Running the site and its workers."""

import signal
import socket
import sys
import threading
from typing import Annotated

import typer

from app.ground.errors import UserError
from deepangel.terminal import DataDir, log_as_a_server, override_settings


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    data_dir: DataDir = None,
    worker: Annotated[bool, typer.Option(help="Run a worker beside the site.")] = True,
) -> None:
    """Start the site, with its database, queue and worker. Ctrl-C stops everything."""
    override_settings(data_dir=data_dir)
    log_as_a_server()
    _stop_cleanly_on_signals()
    from deepangel.serving import run_site

    run_site(_listening(host, port), with_worker=worker)


def worker(data_dir: DataDir = None) -> None:
    """Run one more worker for a site."""
    override_settings(data_dir=data_dir)
    log_as_a_server()
    _stop_cleanly_on_signals()
    from app.servers.embedded import services
    from deepangel.supervisor import supervised_worker

    with services(), supervised_worker():
        threading.Event().wait()


def _stop_cleanly_on_signals() -> None:
    def leave(*_: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short
        sys.exit(0)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, leave)


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port."
        ) from error
    # Without this, each reply can wait 40 ms for the acknowledgement of its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
