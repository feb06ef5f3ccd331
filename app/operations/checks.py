"""Whether each thing that the site depends on is there. Readiness and `doctor` both ask."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

from redis import RedisError
from sqlalchemy import exists, select
from sqlalchemy.exc import DBAPIError

from app.ground.database import transaction
from app.ground.errors import Unavailable
from app.ground.settings import settings
from app.jobs import service as jobs
from app.jobs.delivery import redis
from app.media import store
from app.servers import schema
from app.tables.accounts import User

LOW_DISK_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Finding:
    """Without an `essential` part nobody can play, so the site should get no traffic."""

    part: str
    ok: bool
    essential: bool
    detail: str


def _database() -> str:
    with transaction() as db:
        found = schema.revision_of(db.connection())
    if found != schema.latest_revision():
        raise Unavailable(
            f"Its schema is at {found}, not {schema.latest_revision()}. Run `deepangel migrate`."
        )
    return f"Schema {found}."


def _storage() -> str:
    store.check()
    return "Pictures can be written and read."


def _queue() -> str:
    with redis() as connection:
        connection.ping()
    return "Redis answers."


def _workers() -> str:
    with transaction() as db:
        if not (count := len(jobs.live_workers(db))):
            raise Unavailable("None is running, so erasures wait. `serve` and `worker` start one.")
    return f"{count} running."


def _disk() -> str:
    free = shutil.disk_usage(settings().data_dir).free
    if free < LOW_DISK_BYTES:
        raise Unavailable(f"Only {free / 1e9:.1f} GB are free for the data folder.")
    return f"{free / 1e9:,.0f} GB free for the data folder."


def _admin() -> str:
    with transaction() as db:
        if not db.scalar(select(exists().where(User.role == "admin"))):
            raise Unavailable("There is none yet. Run `deepangel invite EMAIL --admin`.")
    return "There is one."


CHECKS: dict[str, Callable[[], str]] = {
    "database": _database,
    "storage": _storage,
    "queue": _queue,
    "workers": _workers,
    "disk": _disk,
    "admin": _admin,
}
ESSENTIAL = ("database", "storage")


def findings(*parts: str) -> list[Finding]:
    return [_finding(part) for part in parts or CHECKS]


def _finding(part: str) -> Finding:
    try:
        return Finding(part, True, part in ESSENTIAL, CHECKS[part]())
    except (Unavailable, DBAPIError, RedisError, OSError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        return Finding(part, False, part in ESSENTIAL, str(cause).partition("\n")[0])
