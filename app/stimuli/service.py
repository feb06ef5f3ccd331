"""What is in a study's pools."""

from collections import Counter
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, cast, exists, func, select, true, update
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


def in_play(study_id: int) -> ColumnElement[bool]:
    return (Stimulus.study_id == study_id) & Stimulus.retired_at.is_(None)


def pool_sizes(db: Session, study: Study) -> Counter[str]:
    counts = select(Stimulus.kind, func.count()).where(in_play(study.id)).group_by(Stimulus.kind)
    return Counter(dict(db.execute(counts).all()))


def tag_counts(db: Session, study: Study) -> dict[str, dict[str, Counter[str]]]:
    """By tag and value, how many pictures of each kind have it. The commonest values are first."""
    tag = func.jsonb_each_text(Stimulus.tags).table_valued("key", "value")
    counts = select(tag.c.key, tag.c.value, Stimulus.kind, func.count()).where(in_play(study.id))
    counts = counts.select_from(Stimulus).join(tag, true())
    counts = counts.group_by(tag.c.key, tag.c.value, Stimulus.kind)
    found: dict[str, dict[str, Counter[str]]] = {}
    for name, value, kind, count in db.execute(counts):
        found.setdefault(name, {}).setdefault(value, Counter())[kind] = count
    return {
        name: dict(sorted(found[name].items(), key=lambda one: (-one[1].total(), one[0])))
        for name in sorted(found, key=lambda name: (name != "source", name))
    }


def has_pictures_or_builds(db: Session, study: Study) -> bool:
    building = exists().where(Build.study_id == study.id, Build.finished_at.is_(None))
    return bool(db.scalar(select(exists().where(Stimulus.study_id == study.id) | building)))


def bits_apart(perceptual_hash: Any) -> ColumnElement[int]:
    return func.bit_count(cast(Stimulus.perceptual_hash.bitwise_xor(perceptual_hash), BIT(64)))


def same_photo(perceptual_hash: Any) -> ColumnElement[bool]:
    return bits_apart(perceptual_hash) <= SAME_PHOTO_BITS


def refuse_new_origin(db: Session, new: Stimulus) -> None:
    """Later participants must face pictures of the same make as earlier ones did."""
    if not db.scalar(select(exists().where(enrolled_in(new.study_id)))):
        return
    pool = select(Stimulus.id).filter_by(study_id=new.study_id, kind=new.kind)
    if new.kind == "erased":
        same = pool.filter_by(inpainter=new.inpainter)
        if new.segmenter:
            same = same.filter_by(segmenter=new.segmenter)
        if not db.scalar(select(exists(same))):
            models = " and ".join(filter(None, (new.segmenter, new.inpainter)))
            raise Conflict(
                "This study has participants, so its models are frozen. This is by "
                f"{models or 'an outside model'}."
            )
    source = new.tags.get("source")
    same = pool.where(Stimulus.tags["source"].astext.is_not_distinct_from(source))
    if (source or new.kind != "control") and not db.scalar(select(exists(same))):
        origin = f"“{source}”" if source else "an unnamed source"
        raise Conflict(
            f"This study has participants, so its sources are frozen. Its {new.kind} pool has "
            f"nothing from {origin}. Make a new study for this picture."
        )


def note_change(db: Session, study_id: int) -> None:
    """Also locks the study."""
    db.execute(update(Study).filter_by(id=study_id).values(pool_version=Study.pool_version + 1))


def one(db: Session, study: Study, stimulus_id: int) -> Stimulus:
    stimulus = db.scalar(select(Stimulus).filter_by(id=stimulus_id, study_id=study.id))
    if stimulus is None:
        raise NotFound("This study has no such picture.")
    return stimulus


def listing(
    db: Session, study: Study, kind: str, page: int, tags: dict[str, str] | None = None
) -> list[Stimulus]:
    pool = select(Stimulus).filter_by(study_id=study.id, kind=kind).order_by(Stimulus.id)
    pool = pool.where(Stimulus.tags.contains(tags or {}))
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
        note_change(db, stimulus.study_id)  # the study is always locked before its pictures
        stimulus.retired_at = func.now()
        _tally(db, Stimulus.id == stimulus.id)


def bring_back(db: Session, stimulus: Stimulus) -> None:
    if not stimulus.renditions:
        raise Conflict("This picture has been withdrawn by its owner.")
    note_change(db, stimulus.study_id)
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


def tally_again(db: Session, study: Study) -> None:
    """After answers are deleted, for the shares that have been counted already."""
    _tally(db, (Stimulus.study_id == study.id) & (Stimulus.guesses > 0))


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
