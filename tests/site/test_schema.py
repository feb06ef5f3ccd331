from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.ground.database import engine
from app.tables import metadata


def test_the_migrations_build_what_the_models_describe(address):
    with engine().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
