"""Creating studies, and finding them."""

import re
import unicodedata
from dataclasses import dataclass

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.ground.errors import NotFound
from app.studies.design import Design
from app.tables.experiment import Participant, enrolled_in
from app.tables.studies import DEMO_SLUG, Study


def find(db: Session, slug: str, *, lock: bool = False) -> Study | None:
    query = select(Study).filter_by(slug=slug)
    return db.scalar(query.with_for_update() if lock else query)


def by_slug(db: Session, slug: str, *, lock: bool = False) -> Study:
    if (study := find(db, slug, lock=lock)) is None:
        raise NotFound("There is no such study.")
    return study


def everything(db: Session) -> list[Study]:
    return list(db.scalars(select(Study).order_by(Study.slug == DEMO_SLUG, Study.id.desc())))


def for_the_public(db: Session) -> Study | None:
    """The newest open study that is on the home page, or else the demo."""
    listed = select(Study).filter_by(state="open", on_home_page=True)
    return db.scalar(listed.order_by(Study.slug == DEMO_SLUG, Study.opened_at.desc()).limit(1))


def slug_for(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:50].strip("-") or "study"


def create(db: Session, design: Design, slug: str | None = None) -> Study:
    if slug is None:
        db.execute(select(func.pg_advisory_xact_lock(func.hashtext("new study"))))
        taken = {DEMO_SLUG, "new", *db.scalars(select(Study.slug))}
        base = slug_for(design.title)
        slug = next(
            s
            for n in range(1, len(taken) + 2)
            if (s := f"{base}-{n}" if n > 1 else base) not in taken
        )
    study = Study(slug=slug, **design.model_dump())
    db.add(study)
    db.flush()
    return study


def has_data(db: Session, study: Study) -> bool:
    """From the first consent on: a participant has then been promised this design."""
    return bool(db.scalar(select(exists().where(enrolled_in(study.id)))))


@dataclass(frozen=True)
class Activity:
    participants: int
    finished: int


def activity(db: Session, study: Study) -> Activity:
    counts = select(func.count(), func.count(Participant.finished_at))
    return Activity(*db.execute(counts.where(enrolled_in(study.id))).one())
