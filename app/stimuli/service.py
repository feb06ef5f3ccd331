"""What is in a study's pools."""

from collections import Counter
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, cast, exists, func, select, update
from sqlalchemy.dialects.postgresql import BIT
from sqlalchemy.orm import Session

from app.ground.errors import Conflict, NotFound
from app.ground.shapes import shape_for_pair
from app.media import store
from app.tables.experiment import Answer, Participant, Trial, enrolled_in
from app.tables.stimuli import Build, Rendition, Stimulus
from app.tables.studies import Study

# Copies of one photo, resized or saved again, differ in at most this many of the 63 bits.
SAME_PHOTO_BITS = 8
PAGE_SIZE = 60


class Duplicate(Conflict):
    pass


def _in_play(study_id: int) -> ColumnElement[bool]:
    return (Stimulus.study_id == study_id) & Stimulus.retired_at.is_(None)


def pool_sizes(db: Session, study: Study) -> Counter[str]:
    counts = select(Stimulus.kind, func.count()).where(_in_play(study.id)).group_by(Stimulus.kind)
    return Counter(dict(db.execute(counts).all()))


def has_pictures_or_builds(db: Session, study: Study) -> bool:
    building = exists().where(Build.study_id == study.id, Build.finished_at.is_(None))
    return bool(db.scalar(select(exists().where(Stimulus.study_id == study.id) | building)))


def same_photo(perceptual_hash: Any) -> ColumnElement[bool]:
    apart = func.bit_count(cast(Stimulus.perceptual_hash.bitwise_xor(perceptual_hash), BIT(64)))
    return apart <= SAME_PHOTO_BITS


def refuse_duplicate(
    db: Session, study_id: int, perceptual_hash: int, erased_class: str | None = None
) -> None:
    """One photo may give several erasures of different classes, and may be in no other pool."""
    twins = select(Stimulus).where(Stimulus.study_id == study_id, same_photo(perceptual_hash))
    for twin in db.scalars(twins):
        if not (erased_class and twin.kind == "erased" and twin.object_class != erased_class):
            raise Duplicate(f"This photo is already in the {twin.kind} pool, as {twin.name}.")


def add(db: Session, stimulus: Stimulus) -> None:
    # The update locks the study, so two builds cannot both add the same photo.
    _note_change(db, stimulus.study_id)
    assert stimulus.perceptual_hash is not None
    erased_class = stimulus.object_class if stimulus.kind == "erased" else None
    refuse_duplicate(db, stimulus.study_id, stimulus.perceptual_hash, erased_class)
    if stimulus.kind == "erased":
        _refuse_new_models(db, stimulus)
    db.add(stimulus)
    db.flush()


def _refuse_new_models(db: Session, new: Stimulus) -> None:
    enrolled = exists().where(enrolled_in(new.study_id))
    same = select(Stimulus.id).filter_by(
        study_id=new.study_id, kind="erased", inpainter=new.inpainter
    )
    if new.segmenter:
        same = same.filter_by(segmenter=new.segmenter)
    if db.scalar(select(enrolled & ~exists(same))):
        models = " and ".join(filter(None, (new.segmenter, new.inpainter))) or "an outside model"
        raise Conflict(
            f"This study has participants, so its models are frozen. This is by {models}."
        )


def _note_change(db: Session, study_id: int) -> None:
    db.execute(update(Study).filter_by(id=study_id).values(pool_version=Study.pool_version + 1))


def one(db: Session, study: Study, stimulus_id: int) -> Stimulus:
    stimulus = db.scalar(select(Stimulus).filter_by(id=stimulus_id, study_id=study.id))
    if stimulus is None:
        raise NotFound("This study has no such picture.")
    return stimulus


def listing(db: Session, study: Study, kind: str, page: int) -> list[Stimulus]:
    pool = select(Stimulus).filter_by(study_id=study.id, kind=kind).order_by(Stimulus.id)
    return list(db.scalars(pool.offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1)))


def least_cropped(stimulus: Stimulus) -> Rendition:
    by_shape = {rendition.shape: rendition for rendition in stimulus.renditions}
    if not by_shape:
        raise NotFound("This picture has been withdrawn.")
    aspect = stimulus.width / stimulus.height
    return by_shape[shape_for_pair(by_shape, aspect, aspect)]


def retire(db: Session, stimulus: Stimulus) -> None:
    """It is dealt no more. Trials that showed it stay as they are."""
    if stimulus.retired_at is None:
        _note_change(db, stimulus.study_id)  # the study is always locked before its pictures
        stimulus.retired_at = func.now()
        _tally(db, Stimulus.id == stimulus.id)


def bring_back(db: Session, stimulus: Stimulus) -> None:
    if not stimulus.renditions:
        raise Conflict("This picture has been withdrawn by its owner.")
    _note_change(db, stimulus.study_id)
    stimulus.retired_at = None


def forget_share(db: Session, share_id: UUID) -> None:
    for stimulus in db.scalars(select(Stimulus).filter_by(share_id=share_id)).all():
        retire(db, stimulus)
        keys = [key for one in stimulus.renditions for key in (one.picture_key, one.original_key)]
        stimulus.renditions.clear()
        stimulus.owner = stimulus.perceptual_hash = None
        store.release(db, *keys)


def tally_shares(db: Session, study: Study) -> None:
    _tally(db, Stimulus.study_id == study.id)


def _tally(db: Session, which: ColumnElement[bool]) -> None:
    def count(*conditions: Any) -> Any:
        answers = (
            select(func.count())
            .select_from(Trial)
            .join(Answer)
            .join(Participant, Participant.id == Trial.participant_id)
        )
        return answers.where(
            Trial.target_id == Stimulus.id, ~Participant.is_preview, *conditions
        ).scalar_subquery()

    shared = update(Stimulus).where(which, Stimulus.share_id.is_not(None))
    db.execute(shared.values(guesses=count(), fooled=count(~Answer.correct)))


def history(db: Session, study: Study) -> list[tuple[Any, ...]]:
    """Changes to the pools by the minute, newest first: time, change, pool, count."""
    changes = []
    for column, change in ((Stimulus.added_at, "added to"), (Stimulus.retired_at, "retired from")):
        minute = func.date_trunc("minute", column)
        counts = select(minute, Stimulus.kind, func.count()).group_by(minute, Stimulus.kind)
        rows = db.execute(counts.where(Stimulus.study_id == study.id, column.is_not(None)))
        changes += [(at, change, kind, count) for at, kind, count in rows]
    return sorted(changes, reverse=True)


def credits(db: Session, study: Study) -> list[tuple[str | None, str | None]]:
    """In alphabetical order, which says nothing about the pool that a photo is in."""
    named = select(Stimulus.credit, Stimulus.licence).filter_by(study_id=study.id).distinct()
    rows = db.execute(named.where(Stimulus.credit.is_not(None)).order_by(Stimulus.credit))
    return [(credit, licence) for credit, licence in rows]
