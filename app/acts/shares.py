"""Ending a share, which takes its pictures out of every study and report."""

from uuid import UUID

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.erase import service as erase
from app.ground.errors import Conflict, NotFound
from app.lab import service as lab
from app.media import store
from app.stimuli import service as stimuli
from app.tables.gallery import LIVE, Share


def withdraw(db: Session, visitor: str, share_id: UUID) -> None:
    share = db.scalar(select(Share).filter_by(id=share_id, visitor=visitor).with_for_update())
    if share is None:
        raise NotFound("You have no such offer.")
    _end(db, share, "withdrawn")
    share.visitor = None


def delete_photo(db: Session, visitor: str, photo_id: UUID) -> None:
    upload = erase.owned(db, visitor, photo_id, lock=True)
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


def review(db: Session, share_id: UUID, rating: int | None) -> None:
    """A rating approves. None rejects, which also takes down a share that was approved."""
    share = db.get(Share, share_id, with_for_update=True)
    if share is None or share.state not in LIVE:
        raise Conflict("This offer has been withdrawn or rejected in the meantime.")
    share.reviewed_at = func.now()
    if rating is None:
        _end(db, share, "rejected")
    else:
        share.state, share.rating = "approved", rating
