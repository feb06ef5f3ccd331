"""Alembic's entry point. `app.servers.schema.migrate` hands it a connection."""

from alembic import context

from app.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
with context.begin_transaction():
    context.run_migrations()
