"""Runs PostgreSQL and Valkey inside the data folder, unless settings name outside ones."""

import fcntl
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from app.ground.errors import Unavailable
from app.ground.settings import settings
from app.servers.postgres import Postgres
from app.servers.schema import migrate
from app.servers.valkey import Valkey

Server = Postgres | Valkey
SERVERS: dict[str, type[Server]] = {"database_url": Postgres, "redis_url": Valkey}


@contextmanager
def services(*, migrating: bool = True) -> Iterator[Callable[[], None]]:
    """Start what is missing, migrate, and point this process and its children at the servers.

    Several commands may share one folder. Each holds a shared lock, and the last to leave stops the
    servers. A killed process loses its lock, so the next one simply takes over what still runs.

    Gives a function that starts again whichever embedded server has died.
    """
    folder = settings().data_dir.resolve()
    if folder.is_file():
        raise Unavailable(f"{folder} is a file. The site needs a folder for its data.")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stoppers, (folder / "in-use.lock").open("w") as in_use:
        fcntl.flock(in_use, fcntl.LOCK_SH)
        try:
            servers = []
            with _starting(folder):
                if missing := [name for name in SERVERS if getattr(settings(), name) is None]:
                    sockets = _socket_folder(folder)
                    stoppers.callback(_remove, folder, sockets)
                for name in missing:
                    servers.append(server := SERVERS[name](folder, sockets))
                    os.environ[f"DEEPANGEL_{name.upper()}"] = server.start()
                    settings.cache_clear()
                    stoppers.callback(server.stop)
            if migrating:
                migrate()
            yield partial(_revive, folder, servers)
        finally:
            try:
                fcntl.flock(in_use, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                stoppers.pop_all()
            stoppers.close()


@contextmanager
def _starting(folder: Path) -> Iterator[None]:
    """One process at a time."""
    with (folder / "starting.lock").open("w") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)
        try:
            yield
        except (OSError, Unavailable) as error:
            raise Unavailable(f"The site in {folder} cannot start. {error}") from error


def _revive(folder: Path, servers: list[Server]) -> None:
    with _starting(folder):
        for server in servers:
            _socket_folder(folder)
            server.start()


def _socket_folder(folder: Path) -> Path:
    """A socket's path must be short and plain, whatever the data folder's is.

    The name holds the data folder's identity on its disk. So a folder that was renamed finds the
    servers that it left running, and a copy never finds the original's.
    """
    note, identity = folder / "sockets", folder.stat()
    prefix = f"deepangel-{identity.st_dev:x}-{identity.st_ino:x}-"
    sockets = Path(note.read_text() if note.exists() else "")
    if not (sockets.name.startswith(prefix) and sockets.parent.is_dir()):
        usual = tempfile.gettempdir()
        parent = usual if re.fullmatch(r"[\w/.-]{1,30}", usual, re.ASCII) else "/tmp"
        sockets = Path(parent, prefix + secrets.token_hex(6))
        note.write_text(str(sockets))
    sockets.mkdir(mode=0o700, exist_ok=True)
    if sockets.lstat().st_uid != os.geteuid():
        raise Unavailable(f"It was started by {sockets.owner()}. Run this command as that user.")
    return sockets


def _remove(folder: Path, sockets: Path) -> None:
    shutil.rmtree(sockets, ignore_errors=True)
    (folder / "sockets").unlink(missing_ok=True)
