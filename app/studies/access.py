"""The study in a route's address, as a dependency."""

from typing import Annotated

from fastapi import Depends

from app.studies import service
from app.tables.studies import Study
from app.web.pages import Slug
from app.web.transactions import Db


def _in_the_address(db: Db, slug: Slug) -> Study:
    return service.by_slug(db, slug)


TheStudy = Annotated[Study, Depends(_in_the_address)]
