"""The gallery, a visitor's offers, and the moderation queue."""

from typing import Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.accounts.access import admin
from app.erase.service import all_owned, as_shown
from app.gallery import service
from app.media import store
from app.web.pages import PageNumber, Ticked, page, picture, redirect
from app.web.transactions import Db
from app.web.versions import Shown, ShownInQuery
from app.web.visitors import visitor_of

router = APIRouter()
api_router = APIRouter(prefix="/api/v1", tags=["Erase with AI"])
admin_router = APIRouter(prefix="/admin", dependencies=[Depends(admin)])

Side = Literal["before", "after"]


class Offer(BaseModel):
    may_show_original: bool = False
    may_train: bool = False


class Offered(BaseModel):
    id: UUID
    state: str


@api_router.post("/photos/{photo_id}/share", status_code=201)
def offer(
    request: Request, db: Db, photo_id: UUID, terms: Offer, shown: ShownInQuery = None
) -> Offered:
    """Offer the latest result to the experiment. Nothing is public until an admin approves it."""
    upload = as_shown(db, visitor_of(request), photo_id, shown)
    share = service.offer(db, upload, terms.may_show_original, terms.may_train)
    return Offered(id=share.id, state=share.state)


@router.post("/erase/{photo_id}/share")
def offer_by_form(
    request: Request,
    db: Db,
    photo_id: UUID,
    may_show_original: Ticked = False,
    may_train: Ticked = False,
    shown: Shown = None,
) -> Response:
    upload = as_shown(db, visitor_of(request), photo_id, shown)
    service.offer(db, upload, may_show_original, may_train)
    return redirect(f"/erase/{photo_id}#share")


@router.get("/yours")
def yours(request: Request, db: Db, deleted: bool = False) -> Response:
    visitor = visitor_of(request)
    photos, shares = all_owned(db, visitor), service.shares_by(db, visitor)
    return page(request, "erase/yours.html", photos=photos, shares=shares, deleted=deleted)


def _gallery_page(request: Request, db: Session, number: int, files: str) -> Response:
    found = service.ranked_shares(db, number)
    shown, more = found[: service.PAGE_SIZE], len(found) > service.PAGE_SIZE
    return page(
        request, "gallery/gallery.html", exhibits=shown, number=number, more=more, files=files
    )


@router.get("/gallery")
def gallery(request: Request, db: Db, number: PageNumber = 1) -> Response:
    return _gallery_page(request, db, number, "/gallery")


@router.get("/gallery/{share_id}/{side}.jpg")
def share_picture(request: Request, db: Db, share_id: UUID, side: Side) -> Response:
    key = service.picture_key(db, share_id, side == "before", visitor_of(request))
    return picture(store.get(key))


@admin_router.get("/gallery")
def gallery_for_admins(request: Request, db: Db, number: PageNumber = 1) -> Response:
    return _gallery_page(request, db, number, "/admin/moderation")


@admin_router.get("/moderation")
def moderation(request: Request, db: Db) -> Response:
    share, waiting = service.pending(db)
    return page(request, "gallery/moderation.html", share=share, waiting=waiting)


@admin_router.get("/moderation/{share_id}/{side}.jpg")
def picture_to_review(db: Db, share_id: UUID, side: Side) -> Response:
    key = service.picture_key(db, share_id, side == "before", None)
    return picture(store.get(key))
