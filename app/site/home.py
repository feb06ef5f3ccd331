"""The pages that belong to no feature."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from app.ground.database import transaction
from app.media import store
from app.tables.stimuli import Rendition, Stimulus
from app.tables.studies import DEMO_SLUG, Study
from app.web.pages import page, picture

router = APIRouter()


def _example() -> Rendition | None:
    """The demo's first erasure, which this site's own eraser made."""
    demo = select(Rendition).join(Stimulus).join(Study).where(Study.slug == DEMO_SLUG)
    with transaction() as db:
        first = demo.where(Stimulus.kind == "erased", Rendition.shape == "landscape")
        return db.scalar(first.order_by(Stimulus.id).limit(1))


@router.get("/")
def home(request: Request) -> Response:
    return page(request, "home.html", has_example=_example() is not None)


@router.get("/example/{side}.jpg")
def example(side: Literal["before", "after"]) -> Response:
    found = _example() or Rendition()
    return picture(store.get(found.original_key if side == "before" else found.picture_key))


@router.get("/privacy")
def privacy(request: Request) -> Response:
    return page(request, "privacy.html")
