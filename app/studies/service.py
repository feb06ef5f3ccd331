"""Creating studies, and finding them."""

import re
import unicodedata

from anyascii import anyascii
from sqlalchemy import exists, func, inspect, select
from sqlalchemy.orm import Session, object_session

from app.ground.errors import Conflict, NotFound
from app.studies.protocol import Protocol
from app.studies.recruiting import Recruiting
from app.tables.experiment import enrolled_in
from app.tables.studies import DEMO_SLUG, Study

PROTOCOLS_KEPT = 100

_protocols: dict[str, Protocol] = {}


def protocol_of(study: Study) -> Protocol:
    """Kept by its hash, so that a trial neither fetches nor checks it again. Do not change it."""
    if (protocol := known_protocol(study.protocol_hash)) is None:
        if len(_protocols) >= PROTOCOLS_KEPT:
            _protocols.clear()
        if "protocol" in inspect(study).unloaded and (db := object_session(study)):
            db.refresh(study, ["protocol", "protocol_hash"])  # it may have been edited meanwhile
        protocol = _protocols[study.protocol_hash] = Protocol.model_validate(study.protocol)
    return protocol


def known_protocol(protocol_hash: str) -> Protocol | None:
    return _protocols.get(protocol_hash)


def set_protocol(db: Session, study: Study, protocol: Protocol) -> None:
    study.protocol = protocol.model_dump()
    db.flush()


def find(db: Session, slug: str, *, lock: bool = False) -> Study | None:
    query = select(Study).filter_by(slug=slug)
    if lock:
        query = query.with_for_update().execution_options(populate_existing=True)
    return db.scalar(query)


def by_slug(db: Session, slug: str, *, lock: bool = False) -> Study:
    if (study := find(db, slug, lock=lock)) is None:
        raise NotFound("There is no such study.")
    return study


def _comparable(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def _titled(db: Session, title: str) -> list[Study]:
    return [study for study in everything(db) if _comparable(study.title) == _comparable(title)]


def named(db: Session, name: str) -> Study | None:
    """By its title, in any script and letter case, or else by its address."""
    found = _titled(db, name)
    if len(found) == 1:
        return found[0]
    by_address = next((study for study in everything(db) if study.slug == name), None)
    if found and by_address is None:
        addresses = " or ".join(study.slug for study in found)
        raise Conflict(
            f"Several studies are called “{name}”. Name one by its address: {addresses}."
        )
    return by_address


def everything(db: Session) -> list[Study]:
    return list(db.scalars(select(Study).order_by(Study.slug == DEMO_SLUG, Study.id.desc())))


def for_the_public(db: Session) -> Study | None:
    """The newest open study that is on the home page, or else the demo."""
    listed = select(Study).filter_by(state="open", on_home_page=True)
    return db.scalar(listed.order_by(Study.slug == DEMO_SLUG, Study.opened_at.desc()).limit(1))


def hold_names(db: Session) -> None:
    """Until the transaction ends, nobody else can take a title or an address."""
    db.execute(select(func.pg_advisory_xact_lock(func.hashtext("new study"))))


def _refuse_taken(db: Session, title: str) -> None:
    hold_names(db)
    if _titled(db, title):
        raise Conflict(f"There is a study called “{title}” already. Choose another name.")


def _free_slug(db: Session, title: str) -> str:
    plain = anyascii(title)
    base = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:50].strip("-") or "study"
    taken = {DEMO_SLUG, "new", "simulated", *db.scalars(select(Study.slug))}
    numbered = (f"{base}-{number}" for number in range(2, len(taken) + 2))
    return next(slug for slug in (base, *numbered) if slug not in taken)


def create(
    db: Session, recruiting: Recruiting, protocol: Protocol, slug: str | None = None
) -> Study:
    if slug is None:
        _refuse_taken(db, recruiting.title)
    study = Study(slug=slug or _free_slug(db, recruiting.title), **recruiting.model_dump())
    db.add(study)
    set_protocol(db, study, protocol)
    return study


def set_recruiting(db: Session, study: Study, recruiting: Recruiting) -> None:
    if _comparable(recruiting.title) != _comparable(study.title):
        _refuse_taken(db, recruiting.title)
    for name, value in recruiting:
        setattr(study, name, value)
    study.opens_when_filled = False


def has_data(db: Session, study: Study) -> bool:
    """From the first consent on: a participant has then been promised this protocol."""
    return bool(db.scalar(select(exists().where(enrolled_in(study.id)))))
