import os
import zipfile
from contextlib import contextmanager

import pytest
from sqlalchemy import create_engine, make_url, text

from app.ground import database
from app.ground.errors import Conflict, Unreadable
from app.ground.settings import settings
from app.media import store
from app.operations import backup
from app.servers import schema
from app.tables import metadata
from tests.helpers import Player, erased_photo, make_study, sql, stored_files


def untracked(items, _):
    return items


def contents():
    tables = {name: sorted(map(repr, sql(f"SELECT * FROM {name}"))) for name in metadata.tables}
    return tables, [file.name for file in stored_files()]


@pytest.fixture
def another_site(empty_site, tmp_path):
    """A second database and picture folder, which this process uses inside the block."""

    def reconnect(**values):
        database.engine().dispose()
        os.environ.update(values)
        for cached in (settings, database.engine, store._files):
            cached.cache_clear()

    @contextmanager
    def use(revision="head"):
        ours = {name: os.environ[name] for name in ("DEEPANGEL_DATABASE_URL", "DEEPANGEL_DATA_DIR")}
        with create_engine(database.engine().url, isolation_level="AUTOCOMMIT").connect() as server:
            server.execute(text("DROP DATABASE IF EXISTS other WITH (FORCE)"))
            server.execute(text("CREATE DATABASE other"))
        url = make_url(settings().database_url).set(database="other").render_as_string(False)
        reconnect(DEEPANGEL_DATABASE_URL=url, DEEPANGEL_DATA_DIR=str(tmp_path / revision))
        try:
            with database.engine().begin() as connection:
                schema.upgrade(connection, revision)
            yield
        finally:
            reconnect(**ours)

    return use


def test_a_live_site_is_saved_as_of_one_moment_and_restored_whole(
    admin, visitor, work, tmp_path, another_site
):
    study, photo = make_study(generated=1), erased_photo(visitor, work)
    sql("UPDATE studies SET title = :title", title="Tab\t\\N “ü”")
    player = Player(visitor, study)
    player.play(3)
    before = contents()

    def while_the_site_goes_on(items, what):
        if what == "Pictures":
            player.play(1)
            assert visitor.delete(photo).status_code == 204
        return items

    saved = backup.back_up(tmp_path / "site.zip", while_the_site_goes_on)
    assert saved.missing == [] and (tmp_path / "site.zip").stat().st_mode & 0o077 == 0
    with pytest.raises(Conflict):
        backup.restore(tmp_path / "site.zip", untracked)
    with another_site():
        assert backup.restore(tmp_path / "site.zip", untracked) == saved
        assert contents() == before
        assert make_study("A new one").id > study.id
        assert len(sql("SELECT FROM pg_constraint WHERE contype = 'f'")) == sum(
            len(table.foreign_key_constraints) for table in metadata.tables.values()
        )


def test_a_damaged_backup_changes_nothing(empty_site, tmp_path, another_site):
    make_study()
    backup.back_up(tmp_path / "site.zip", untracked)
    with zipfile.ZipFile(tmp_path / "site.zip", "a") as archive:
        archive.writestr("media/../../escape", b"not what its name says")
    with another_site():
        with pytest.raises(Unreadable, match="damaged"):
            backup.restore(tmp_path / "site.zip", untracked)
        assert sql("SELECT * FROM studies") == [] and not list(tmp_path.parent.rglob("escape"))


def test_a_backup_of_the_first_schema_is_brought_up_to_date(tmp_path, another_site):
    with another_site("0001"):
        sql(
            "INSERT INTO uploads (id, origin, width, height, scaled_down) VALUES "
            "(gen_random_uuid(), 'upload', 7, 7, false)"
        )
        backup.back_up(tmp_path / "old.zip", untracked)
    with another_site():
        backup.restore(tmp_path / "old.zip", untracked)
        assert sql("SELECT width, spirit_key FROM uploads") == [(7, None)]
