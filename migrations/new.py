"""Writes the migration that takes the schema to what the models now say.

python migrations/new.py "What changes"
"""

import os
import sys
import tempfile

from alembic import command

from app.ground.database import engine
from app.ground.paths import MIGRATIONS
from app.servers.embedded import services
from app.servers.schema import alembic_config

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DEEPANGEL_DATA_DIR"] = folder
        with services(), engine().connect() as connection:
            config = alembic_config()
            config.attributes["connection"] = connection
            number = len(list((MIGRATIONS / "versions").glob("*.py"))) + 1
            command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
