"""Brings a database up to date."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import OperationalError

from app.ground.database import engine
from app.ground.errors import Unavailable
from app.ground.paths import MIGRATIONS
from app.tables import metadata


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


@cache
def _revisions() -> list[str]:
    """The latest first."""
    return [one.revision for one in ScriptDirectory.from_config(alembic_config()).walk_revisions()]


def latest_revision() -> str:
    return _revisions()[0]


def knows(revision: str) -> bool:
    return revision in _revisions()


def table_names() -> list[str]:
    return list(metadata.tables)


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def upgrade(connection: Connection, revision: str = "head") -> None:
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("migrate"))))
    if (found := revision_of(connection)) and not knows(found):
        raise Unavailable("This database was last used by a later version. Upgrade first.")
    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def migrate() -> None:
    try:
        with engine().begin() as connection:
            upgrade(connection)
    except OperationalError as error:
        reason = str(error.orig).partition("\n")[0]
        raise Unavailable(f"The database cannot be reached: {reason}") from error
