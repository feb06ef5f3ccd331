"""Offering shares, and what the public may see of them."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from app.ground.errors import Conflict, Forbidden
from app.tables.erase import Upload
from app.tables.gallery import Share
from app.tables.stimuli import Stimulus
from app.tables.studies import Study

PAGE_SIZE = 24


def offer(db: Session, upload: Upload, may_show_original: bool, may_train: bool) -> Share:
    if upload.origin != "upload":
        raise Forbidden("Only a photo that you uploaded yourself can be shared.")
    if not upload.steps:
        raise Conflict("Erase something first.")
    if upload.share:
        raise Conflict(
            "You have offered this photo already. Withdraw that offer to make a new one."
        )
    first, last = upload.steps[0], upload.steps[-1]
    share = Share(
        upload_id=upload.id,
        visitor=upload.visitor,
        may_show_original=may_show_original,
        may_train=may_train,
        object_class=first.object_class,
        # A painted region counts as one object.
        objects_removed=sum(step.objects_removed or 1 for step in upload.steps),
        segmenter=last.segmenter,
        inpainter=last.inpainter,
        original_key=upload.png_key,
        erased_key=last.png_key,
        mask_key=last.mask_key,
        before_key=upload.preview_key,
        after_key=last.preview_key,
    )
    db.add(share)
    db.flush()
    return share


def shares_by(db: Session, visitor: str) -> list[Share]:
    return list(
        db.scalars(select(Share).filter_by(visitor=visitor).order_by(Share.created_at.desc()))
    )


def pending(db: Session) -> tuple[Share | None, int]:
    waiting = select(Share).filter_by(state="pending")
    count = db.scalar(waiting.with_only_columns(func.count(Share.id)))
    return db.scalar(waiting.order_by(Share.created_at).limit(1)), count or 0


def _is_public() -> ColumnElement[bool]:
    """Showing a picture while a study uses it, or is about to, would give the answer away."""
    in_use = (
        select(Stimulus.id)
        .join(Study)
        .where(
            Stimulus.share_id == Share.id, Stimulus.retired_at.is_(None), Study.state != "closed"
        )
    )
    return (Share.state == "approved") & ~exists(in_use)


@dataclass(frozen=True)
class RankedShare:
    share: Share
    guesses: int
    fooled: int


def ranked_shares(db: Session, page: int) -> list[RankedShare]:
    """Ranked by the share of guesses fooled, as if each had ten more that fooled one in five."""
    scores = (
        select(
            Stimulus.share_id,
            func.sum(Stimulus.guesses).label("guesses"),
            func.sum(Stimulus.fooled).label("fooled"),
        )
        .where(Stimulus.share_id.is_not(None))
        .group_by(Stimulus.share_id)
        .subquery()
    )
    guesses, fooled = func.coalesce(scores.c.guesses, 0), func.coalesce(scores.c.fooled, 0)
    ranked = (
        select(Share, guesses, fooled)
        .outerjoin(scores, scores.c.share_id == Share.id)
        .where(_is_public())
        .order_by(guesses == 0, ((fooled + 2.0) / (guesses + 10)).desc(), Share.created_at.desc())
    )
    rows = db.execute(ranked.offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1))
    return [RankedShare(*row) for row in rows]


def picture_key(db: Session, share_id: UUID, original: bool, visitor: str | None) -> str | None:
    """What this visitor may see of a share. None stands for an admin."""
    row = db.execute(select(Share, _is_public()).where(Share.id == share_id)).first()
    if row is None:
        return None
    share: Share = row[0]
    public = row[1] and (share.may_show_original or not original)
    if not (public or visitor in (None, share.visitor)):
        return None
    return share.before_key if original else share.after_key
