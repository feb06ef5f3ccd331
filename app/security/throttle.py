"""Rate limits. They live in PostgreSQL so that they hold across processes and without Redis."""

import math
from datetime import timedelta

from sqlalchemy import case, delete, func
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.ground.database import transaction
from app.ground.errors import TooOften
from app.security.keys import keyed_hash
from app.tables.security import AttemptCount


def spend(what: str, who: str, limit: int, window: timedelta = timedelta(hours=1)) -> None:
    """Count one attempt, in its own transaction so that failed attempts count too."""
    lapsed, fresh = AttemptCount.resets_at <= func.now(), func.now() + window
    row = insert(AttemptCount).values(key=_key(what, who), count=1, resets_at=fresh)
    counted = row.on_conflict_do_update(
        index_elements=[AttemptCount.key],
        set_={
            "count": case((lapsed, 1), else_=AttemptCount.count + 1),
            "resets_at": case((lapsed, fresh), else_=AttemptCount.resets_at),
        },
    )
    with transaction() as db:
        count, resets_at, now = db.execute(
            counted.returning(AttemptCount.count, AttemptCount.resets_at, func.now())
        ).one()
    if count > limit:
        minutes = math.ceil((resets_at - now).total_seconds() / 60)
        wait = "a minute" if minutes == 1 else f"{minutes} minutes"
        raise TooOften(f"That is a lot of {what} in a short time. Please try again in {wait}.")


def forgive(db: Session, what: str, *whom: str) -> None:
    db.execute(delete(AttemptCount).where(AttemptCount.key.in_([_key(what, who) for who in whom])))


def _key(what: str, who: str) -> str:
    return keyed_hash(f"{what} {who}")


def forget_lapsed(db: Session) -> None:
    db.execute(delete(AttemptCount).where(AttemptCount.resets_at <= func.now()))
