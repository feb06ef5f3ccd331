"""The connection to PostgreSQL."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from typing import Any, cast

import psycopg
from psycopg.rows import namedtuple_row
from sqlalchemy import (
    Engine,
    create_engine,
    make_url,
)
from sqlalchemy.orm import Session

from app.ground.settings import settings

# The web server runs this many requests at once. Storing a file takes a second connection.
POOL_SIZE = 10
# For statements that find a few rows by their keys. Each is planned once, and on a new site that
# plan would read whole tables, long after they have ceased to be small.
_BY_KEY = "-c plan_cache_mode=force_generic_plan -c enable_seqscan=off -c jit=off"


@cache
def engine() -> Engine:
    return _new_engine()


@cache
def _keyed_engine() -> Engine:
    return _new_engine(_BY_KEY, isolation_level="AUTOCOMMIT", pool_reset_on_return=None)


@cache
def _keyed_transactions() -> Engine:
    return _keyed_engine().execution_options(isolation_level="READ COMMITTED")


def _new_engine(server_options: str = "", **options: Any) -> Engine:
    url = settings().database_url
    assert url is not None, "start the embedded services, or set DEEPANGEL_DATABASE_URL"
    return create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        pool_size=POOL_SIZE,
        max_overflow=POOL_SIZE + 4,
        connect_args={"options": f"-c timezone=UTC {server_options}", "connect_timeout": 5},
        hide_parameters=True,
        **options,
    )


@contextmanager
def transaction(*, by_key: bool = False) -> Iterator[Session]:
    """Commits on leaving the block, then runs what `after_commit` collected."""
    bind = _keyed_transactions() if by_key else engine()
    with Session(bind, expire_on_commit=False) as db:
        with db.begin():
            yield db
        for action in db.info.get("after_commit", ()):
            action()


@contextmanager
def snapshot() -> Iterator[Session]:
    """For reading only. Every query sees the database as it was at the first."""
    options: dict[str, Any] = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
    with Session(engine().execution_options(**options)) as db:
        yield db


def after_commit(db: Session, action: Callable[[], None]) -> None:
    db.info.setdefault("after_commit", []).append(action)


def one_statement(sql: str, parameters: Mapping[str, Any]) -> Any:
    """Run and commit one statement in one round trip, and give its first row by column name.

    For the routes that every trial calls, where the ORM would cost more than the database.
    """
    with closing(_keyed_engine().raw_connection()) as pooled:
        connection = cast(psycopg.Connection, pooled.driver_connection)
        try:
            with connection.cursor(row_factory=namedtuple_row) as cursor:
                return cursor.execute(sql, parameters, prepare=True).fetchone()
        except psycopg.OperationalError:
            _keyed_engine().dispose()  # the server went away, and took every connection along
            raise
