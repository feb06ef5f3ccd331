"""A whole site as one ZIP: every table as PostgreSQL's COPY text, and every picture.

Unlike `pg_dump`'s files, it moves between versions of PostgreSQL in either direction.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import psycopg
from psycopg import sql
from sqlalchemy import Connection, Integer, MetaData, Table, exists, func, select, text

from app.ground.database import engine
from app.ground.errors import Conflict, NotFound, Unreadable
from app.ground.writing import whole_file
from app.media import store
from app.servers import schema
from app.tables.accounts import User
from app.tables.erase import Upload
from app.tables.studies import DEMO_SLUG, Study

FORMAT = 1
MANIFEST = "manifest.json"
FILES_AT_ONCE = 8
# Heartbeats would make a restored site believe in workers that it does not have.
NOT_KEPT = ("alembic_version", "workers", "sent_forms")
Tracker = Callable[[Sequence[Any], str], Iterable[Any]]


@dataclass
class Summary:
    rows: int = 0
    pictures: int = 0
    missing: list[str] = field(default_factory=list)


def back_up(path: Path, track: Tracker) -> Summary:
    """As of one moment, while the site goes on. No file is deleted until this has ended."""
    summary = Summary()
    options: dict[str, Any] = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
    with (
        store.deletions_paused(),
        engine().connect().execution_options(**options) as connection,
        whole_file(path, permissions=0o600) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        tables = {table.name: _columns(table) for table in _tables(connection)}
        for name in track(list(tables), "Tables"):
            summary.rows += _copy_out(connection, name, tables[name], archive)
        for keys in _chunks(store.held_keys(connection), track):
            _add_pictures(keys, archive, summary)
        manifest = {"format": FORMAT, "schema": schema.revision_of(connection), "tables": tables}
        archive.writestr(MANIFEST, json.dumps(manifest))
    return summary


def restore(path: Path, track: Tracker) -> Summary:
    """All or nothing, and only into a site that nobody has used."""
    summary = Summary()
    with _opened(path) as archive, engine().begin() as connection:
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format"] != FORMAT or not schema.knows(manifest["schema"]):
            raise Unreadable("This backup is from a later version. Upgrade first.")
        _refuse_if_used(connection)
        current = MetaData()
        current.reflect(connection, only=[*schema.table_names(), "alembic_version"])
        current.drop_all(connection)
        schema.upgrade(connection, manifest["schema"])
        for table in track(_tables(connection), "Tables"):
            summary.rows += _copy_in(connection, table, manifest["tables"][table.name], archive)
        names = [name for name in archive.namelist() if name.startswith("media/")]
        for chunk in _chunks(names, track):
            _restore_pictures(chunk, archive)
        summary.pictures = len(names)
        schema.upgrade(connection)
        connection.execute(text("ANALYZE"))
    return summary


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError) as error:
        raise Unreadable(
            f"{path} is damaged, or is not a backup. The database is as it was."
        ) from error


def _refuse_if_used(connection: Connection) -> None:
    signs = exists(User.id), exists(Upload.id), exists().where(Study.slug != DEMO_SLUG)
    if any(connection.execute(select(*signs)).one()):
        raise Conflict("This site has data. Restore into a new data folder, or an empty database.")


def _tables(connection: Connection) -> list[Table]:
    """As the database has them, each after those that it refers to."""
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name not in NOT_KEPT]


def _columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.computed is None]


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) " + direction).format(sql.Identifier(table), names)


def _cursor(connection: Connection) -> psycopg.Cursor[Any]:
    return cast(psycopg.Connection, connection.connection.driver_connection).cursor()


def _copy_out(
    connection: Connection, table: str, columns: list[str], archive: zipfile.ZipFile
) -> int:
    cursor, waiting = _cursor(connection), bytearray()
    with (
        archive.open(f"tables/{table}", "w", force_zip64=True) as file,
        cursor.copy(_copy(table, columns, "TO STDOUT")) as rows,
    ):
        for row in rows:
            waiting += row
            if len(waiting) > 2**20:
                file.write(waiting)
                waiting.clear()
        file.write(waiting)
    return cursor.rowcount


def _copy_in(
    connection: Connection, table: Table, columns: list[str], archive: zipfile.ZipFile
) -> int:
    """Foreign keys are added after the rows: checking them all at once is many times faster."""
    cursor, name = _cursor(connection), sql.Identifier(table.name)
    keys = cursor.execute(
        "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint "
        "WHERE conrelid = %s::regclass AND contype = 'f'",
        [table.name],
    ).fetchall()
    for key, _ in keys:
        cursor.execute(
            sql.SQL("ALTER TABLE {} DROP CONSTRAINT {}").format(name, sql.Identifier(key))
        )
    with (
        archive.open(f"tables/{table.name}") as file,
        cursor.copy(_copy(table.name, columns, "FROM STDIN")) as rows,
    ):
        while block := file.read(2**20):
            rows.write(block)
    count = cursor.rowcount
    for key, definition in keys:
        adding = sql.SQL("ALTER TABLE {} ADD CONSTRAINT {} {}")
        cursor.execute(adding.format(name, sql.Identifier(key), sql.SQL(definition)))
    if "id" in table.c and isinstance(table.c.id.type, Integer):
        sequence = func.pg_get_serial_sequence(table.name, "id")
        connection.execute(select(func.setval(sequence, func.max(table.c.id))))
    return count


def _chunks(items: Sequence[str], track: Tracker) -> Iterator[Sequence[str]]:
    for start in track(range(0, len(items), 4 * FILES_AT_ONCE), "Pictures"):
        yield items[start : start + 4 * FILES_AT_ONCE]


def _add_pictures(keys: Sequence[str], archive: zipfile.ZipFile, summary: Summary) -> None:
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        for key, coming in [(key, pool.submit(store.get, key)) for key in keys]:
            try:
                archive.writestr(f"media/{key}", coming.result(), zipfile.ZIP_STORED)
                summary.pictures += 1
            except NotFound:
                summary.missing.append(key)


def _restore_pictures(names: Sequence[str], archive: zipfile.ZipFile) -> None:
    def write(name: str) -> None:
        content = archive.read(name)
        if name != f"media/{(key := hashlib.sha256(content).hexdigest())}":
            raise ValueError(name)
        store.write(key, content)

    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        list(pool.map(write, names))
