"""Content-addressed files, in a folder or in S3, deleted when the last holder lets go."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache
from typing import Any

from obstore.exceptions import BaseError as StoreError
from obstore.store import LocalStore, ObjectStore, from_url
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    MetaData,
    Text,
    any_,
    delete,
    exists,
    func,
    literal,
    or_,
    select,
    union,
    update,
)
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.ground.database import after_commit, transaction
from app.ground.errors import NotFound, Unavailable, reason_of
from app.ground.settings import settings
from app.tables.base import references_to
from app.tables.media import Media

log = logging.getLogger(__name__)

GRACE = timedelta(hours=1)
_PROBE = "probe"
_DELETING = func.hashtext("deleting files")


@cache
def _files() -> ObjectStore:
    if url := settings().media_url:
        # By default a dead store is tried for three minutes, which would tie up every thread.
        patience = timedelta(seconds=2)
        backoff = {"init_backoff": patience / 20, "max_backoff": patience / 4, "base": 2}
        retries: Any = {"max_retries": 3, "retry_timeout": patience, "backoff": backoff}
        return from_url(url, retry_config=retries)
    folder = settings().data_dir.resolve() / "media"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return LocalStore(folder)


def _path(key: str) -> str:
    return f"{key[:2]}/{key}"


def put(db: Session, content: bytes) -> str:
    """Store a file. Unless a row comes to hold the key, the file is deleted after `GRACE`."""
    return put_all(db, [content])[0]


def put_all(db: Session, contents: Sequence[bytes]) -> list[str]:
    """For the database, several files cost no more than one."""
    keys = [hashlib.sha256(content).hexdigest() for content in contents]
    # The lock keeps `collect` away until the caller's transaction ends.
    locked = select(Media.key).where(Media.key.in_(keys)).order_by(Media.key)
    locked = locked.with_for_update(read=True, key_share=True)
    while missing := sorted(set(keys) - set(db.scalars(locked))):
        # Committed on its own, so that no file is left unaccounted for if the caller rolls back.
        with transaction() as apart:
            rows = insert(Media).values(check_at=func.now() + GRACE).on_conflict_do_nothing()
            apart.connection().execute(rows, [{"key": key} for key in missing])
    for key, content in zip(keys, contents, strict=True):
        write(key, content)
    return keys


def write(key: str, content: bytes) -> None:
    with _reachable():
        _files().put(_path(key), content)


def check() -> None:
    with _reachable():
        _files().put(_PROBE, b"ok")
        _files().get(_PROBE).bytes()


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (StoreError, OSError) as error:
        log.warning("The picture store failed: %s", reason_of(error))
        raise Unavailable(
            "We cannot reach our pictures right now. Please try again soon."
        ) from error


def get(key: str | None) -> bytes:
    if key is not None:
        with _reachable(), suppress(FileNotFoundError):
            # obstore would cross to its own threads twice, which costs more than reading the file.
            if isinstance(files := _files(), LocalStore) and files.prefix:
                return (files.prefix / _path(key)).read_bytes()
            return bytes(files.get(_path(key)).bytes())
    raise NotFound("This picture is no longer here.")


def release(db: Session, *keys: str | None) -> None:
    """Delete these files once the transaction commits, unless something else holds them."""
    if wanted := [key for key in keys if key]:
        in_order = select(Media.key).where(Media.key == any_(literal(wanted, ARRAY(Text))))
        locked = in_order.order_by(Media.key).with_for_update(key_share=True)
        db.execute(update(Media).where(Media.key.in_(locked)).values(check_at=func.now()))
        after_commit(db, _collect_if_possible)


def _collect_if_possible() -> None:
    """What the caller asked for is committed, and housekeeping will try again."""
    with suppress(Unavailable, OperationalError):
        collect()


def _is_held() -> ColumnElement[bool]:
    return or_(*(exists().where(column == Media.key) for column in references_to("media.key")))


def held_keys(connection: Connection) -> Sequence[str]:
    """By the database's own account of its tables, which may be at an older schema."""
    found = MetaData()
    found.reflect(connection)
    holders = (
        select(column).where(column.is_not(None)) for column in references_to("media.key", found)
    )
    return connection.scalars(union(*holders)).all()


@contextmanager
def deletions_paused() -> Iterator[None]:
    """Files that lose their last holder meanwhile are deleted afterwards."""
    with transaction() as db:
        db.execute(select(func.pg_advisory_xact_lock(_DELETING)))
        yield


def collect() -> None:
    """Delete the files that are due for a check and that nothing holds."""
    while True:
        with transaction() as db:
            if not db.scalar(select(func.pg_try_advisory_xact_lock_shared(_DELETING))):
                return
            due = select(Media.key).where(Media.check_at <= func.now()).limit(500)
            keys = db.scalars(due.with_for_update(skip_locked=True)).all()
            if not keys:
                return
            unheld = delete(Media).where(Media.key.in_(keys) & ~_is_held())
            # The rows stay locked until the files are gone, so a `put` of the same content waits.
            for key in db.scalars(unheld.returning(Media.key)).all():
                with _reachable(), suppress(FileNotFoundError):
                    _files().delete(_path(key))
            db.execute(update(Media).where(Media.key.in_(keys)).values(check_at=None))
