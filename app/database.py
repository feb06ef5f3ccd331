"""The connection to PostgreSQL, and what all tables share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from typing import Annotated, Any, ClassVar, cast
from uuid import UUID, uuid4

import psycopg
from psycopg.rows import namedtuple_row
from sqlalchemy import (
    CheckConstraint,
    Column,
    DateTime,
    Engine,
    MetaData,
    Text,
    create_engine,
    func,
    make_url,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column

from app.settings import settings

Json = dict[str, Any]
SerialId = Annotated[int, mapped_column(primary_key=True)]
RandomId = Annotated[UUID, mapped_column(primary_key=True, default=uuid4)]
CreatedAt = Annotated[datetime, mapped_column(server_default=func.now())]

# The web server runs this many requests at once. Storing a file takes a second connection.
POOL_SIZE = 10


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        datetime: DateTime(timezone=True),
        Json: JSONB(none_as_null=True),
        list[Json]: JSONB(none_as_null=True),
    }


def one_of(column: str, values: tuple[str, ...]) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


def references_to(target: str, metadata: MetaData = Base.metadata) -> list[Column[Any]]:
    """The columns that keep a row alive. One that would be deleted along with it does not."""
    import app.tables  # noqa: F401  (every table must be known)

    return [
        reference.parent
        for table in metadata.tables.values()
        for reference in table.foreign_keys
        if reference.target_fullname == target and reference.ondelete != "CASCADE"
    ]


@cache
def engine() -> Engine:
    return _new_engine()


@cache
def _autocommit_engine() -> Engine:
    return _new_engine(isolation_level="AUTOCOMMIT", pool_reset_on_return=None)


def _new_engine(**options: Any) -> Engine:
    import app.tables  # noqa: F401  (a foreign key needs its table to be known)

    url = settings().database_url
    assert url is not None, "start the embedded services, or set DEEPANGEL_DATABASE_URL"
    return create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        pool_size=POOL_SIZE,
        max_overflow=POOL_SIZE + 4,
        connect_args={"options": "-c timezone=UTC", "connect_timeout": 5},
        hide_parameters=True,
        **options,
    )


@contextmanager
def transaction() -> Iterator[Session]:
    """Commits on leaving the block, then runs what `after_commit` collected."""
    with Session(engine(), expire_on_commit=False) as db:
        with db.begin():
            yield db
        for action in db.info.get("after_commit", ()):
            action()


def after_commit(db: Session, action: Callable[[], None]) -> None:
    db.info.setdefault("after_commit", []).append(action)


def one_statement(sql: str, parameters: Mapping[str, Any]) -> Any:
    """Run and commit one statement in one round trip, and give its first row by column name.

    For the routes that every trial calls, where the ORM would cost more than the database.
    """
    with closing(_autocommit_engine().raw_connection()) as pooled:
        connection = cast(psycopg.Connection, pooled.driver_connection)
        try:
            with connection.cursor(row_factory=namedtuple_row) as cursor:
                return cursor.execute(sql, parameters, prepare=True).fetchone()
        except psycopg.OperationalError:
            _autocommit_engine().dispose()  # the server went away, and took every connection along
            raise
