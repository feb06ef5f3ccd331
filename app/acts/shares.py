"""Ending a share, which takes its pictures out of every study and report."""

from typing import Literal
from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.erase import service as erase
from app.ground.errors import NotFound
from app.lab import service as lab
from app.media import store
from app.stimuli import service as stimuli
from app.tables.gallery import Share
from app.web.versions import Stale, require_shown

Verdict = Literal["1", "2", "3", "4", "5", "reject", "take down"]


def withdraw(db: Session, visitor: str, share_id: UUID) -> None:
    share = db.scalar(select(Share).filter_by(id=share_id, visitor=visitor).with_for_update())
    if share is None:
        raise NotFound("This offer has been withdrawn already, or was made in another browser.")
    _end(db, share, "withdrawn")
    share.visitor = None


def delete_photo(db: Session, visitor: str, photo_id: UUID, shown: str | None = None) -> None:
    """`shown` is the offer that the visitor was told would go with it."""
    upload = erase.owned(db, visitor, photo_id, lock=True)
    require_shown(shown, upload.share.id if upload.share else "none", "This photo's offer")
    if upload.share:
        withdraw(db, visitor, upload.share.id)
    erase.delete(db, upload)


def _end(db: Session, share: Share, state: str) -> None:
    stimuli.forget_share(db, share.id)
    lab.forget_share(db, share.id)
    store.release(
        db, share.original_key, share.erased_key, share.mask_key, share.before_key, share.after_key
    )
    share.original_key = share.erased_key = share.mask_key = None
    share.before_key = share.after_key = None
    share.state = state


def review(db: Session, share_id: UUID, verdict: Verdict) -> None:
    """A rating approves. Of two admins who judge one offer, the first decides."""
    share = db.get(Share, share_id, with_for_update=True)
    if share is None or share.state != ("approved" if verdict == "take down" else "pending"):
        state = share.state if share else "deleted"
        raise Stale(f"This offer is now {state}, so your verdict was not applied.")
    share.reviewed_at = func.now()
    if verdict.isdigit():
        share.state, share.rating = "approved", int(verdict)
    else:
        _end(db, share, "rejected")
