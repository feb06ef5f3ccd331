"""The routes that end a share: its owner's, and the moderator's."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Form, Request, Response

from app.accounts.access import admin
from app.acts import shares
from app.web.pages import redirect
from app.web.transactions import Db
from app.web.versions import Shown
from app.web.visitors import visitor_of

router = APIRouter()
api_router = APIRouter(prefix="/api/v1", tags=["Erase with AI"])


@api_router.delete("/photos/{photo_id}", status_code=204)
def delete(request: Request, db: Db, photo_id: UUID) -> None:
    """Delete the photo and its results now, and withdraw anything shared from it."""
    shares.delete_photo(db, visitor_of(request), photo_id)


@api_router.delete("/shares/{share_id}", status_code=204)
def withdraw(request: Request, db: Db, share_id: UUID) -> None:
    """Withdraw an offer. Its pictures leave the gallery and every study."""
    shares.withdraw(db, visitor_of(request), share_id)


@router.post("/erase/{photo_id}/delete")
def delete_by_form(request: Request, db: Db, photo_id: UUID, shown: Shown = None) -> Response:
    shares.delete_photo(db, visitor_of(request), photo_id, shown)
    return redirect("/yours?deleted=1")


@router.post("/yours/{share_id}/withdraw")
def withdraw_by_form(request: Request, db: Db, share_id: UUID) -> Response:
    shares.withdraw(db, visitor_of(request), share_id)
    return redirect("/yours")


@router.post("/admin/moderation/{share_id}", dependencies=[Depends(admin)])
def review(
    request: Request, db: Db, share_id: UUID, verdict: Annotated[shares.Verdict, Form()]
) -> Response:
    judged = f"Approve with rating {verdict}" if verdict.isdigit() else verdict.capitalize()
    request.state.action = f"{judged}: offer {share_id.hex[:8]}"
    shares.review(db, share_id, verdict)
    return redirect("/admin/gallery" if verdict == "take down" else "/admin/moderation")
