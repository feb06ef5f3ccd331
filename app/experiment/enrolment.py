"""Becoming a participant, and coming back as one."""

from uuid import UUID

from sqlalchemy import ColumnElement, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, aliased

from app.experiment import places
from app.experiment.links import Entry, TurnedAway
from app.experiment.withdrawal import mark_of
from app.security.keys import keyed_hash, new_token
from app.stimuli import readiness
from app.stimuli.service import same_photo
from app.stimuli.supply import pools_of
from app.tables.experiment import Participant, Trial
from app.tables.stimuli import Stimulus
from app.tables.studies import Study
from app.web.visitors import Asker


def with_token(db: Session, study: Study, token: UUID | None) -> Participant | None:
    return db.scalar(select(Participant).filter_by(study_id=study.id, token=token))


def _known_as(db: Session, study_id: int, entry: Entry, visitor: str) -> Participant | None:
    def without_id(mark: str) -> ColumnElement[bool]:
        return Participant.external_id.is_(None) & (Participant.visitor == mark)

    who = without_id(visitor)
    if entry.external_id:
        withdrawn = without_id(mark_of(study_id, entry.external_id))
        who = (Participant.external_id == entry.external_id) | withdrawn
    return db.scalar(select(Participant).filter_by(study_id=study_id).where(who))


def returning(
    db: Session, study: Study, entry: Entry, token: UUID | None, visitor: str
) -> Participant | None:
    """An ID in the link outranks the cookie: people share computers, and change them."""
    known = None if entry.external_id else with_token(db, study, token)
    return known if known and not known.is_preview else _known_as(db, study.id, entry, visitor)


def admit(db: Session, study: Study, entry: Entry, visitor: str) -> Participant | None:
    """Turn away whoever cannot join. In a follow-up, give who they were in the earlier study."""
    if study.state != "open":
        raise TurnedAway("ended" if study.state == "closed" else "not_open", 404)
    places.refuse_if_full(db, study)
    if readiness.shortage(pools_of(db, study)):
        raise TurnedAway("paused", 503)
    if study.follows_id is None:
        return None
    earlier = _known_as(db, study.follows_id, entry, visitor)
    if earlier is None or earlier.outcome != "completed":
        raise TurnedAway("not_invited")
    return earlier


def enrol(db: Session, study: Study, entry: Entry, asker: Asker) -> Participant:
    earlier = admit(db, study, entry, asker.visitor)
    row = insert(Participant).values(
        study_id=study.id,
        visitor=asker.visitor,
        address_hash=keyed_hash(f"{study.id} {asker.address}"),
        external_id=entry.external_id,
        prolific_study=entry.prolific_study if entry.from_prolific else None,
        prolific_session=entry.prolific_session,
        link_parameters=entry.others or None,
        earlier_id=earlier and earlier.id,
        seen_before=_seen_by(db, earlier, study),
        arm=places.take_place(db, study, earlier.arm if earlier else None),
        holds_place=True,
    )
    db.execute(row.on_conflict_do_nothing())
    participant = _known_as(db, study.id, entry, asker.visitor)
    assert participant is not None
    return participant


def _seen_by(db: Session, earlier: Participant | None, study: Study) -> list[int]:
    """This study's copies of the pictures that they were shown in the studies before it."""
    seen = set()
    while earlier:
        trials = db.scalars(select(Trial).filter_by(participant_id=earlier.id))
        seen |= {*earlier.seen_before, *(one for trial in trials for one in trial.shown)}
        earlier = db.get(Participant, earlier.earlier_id) if earlier.earlier_id else None
    if not seen:
        return []
    twin = aliased(Stimulus)
    copies = select(Stimulus.id).distinct().join(twin, same_photo(twin.perceptual_hash))
    return list(db.scalars(copies.where(Stimulus.study_id == study.id, twin.id.in_(seen))))


def enrol_preview(db: Session, study: Study, arm: str) -> Participant:
    """Counted nowhere, and deleted when the study opens or changes, or within the hour."""
    participant = Participant(study_id=study.id, visitor=new_token(), arm=arm, is_preview=True)
    db.add(participant)
    db.flush()
    return participant
