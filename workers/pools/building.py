"""Carries a build forward one photo at a time. Each step commits, so it resumes where
it stopped."""

import io
import logging
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import bindparam, exists, func, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, aliased, defer

from app.ground.database import transaction
from app.ground.errors import Conflict, Unavailable, UserError
from app.ground.geometry import Outline
from app.media import store
from app.media.photos import Photo, Pixels
from app.tables.build_notes import Plan
from app.tables.gallery import Share
from app.tables.stimuli import Build, BuildItem, Kind, Stimulus
from app.tables.studies import Study
from workers.arrays import resized, size_of
from workers.erase.drawing import instance_of, outline_of
from workers.erase.eraser import Eraser, Scene
from workers.erase.region import CONFIDENT
from workers.pools import coco
from workers.pools.choosing_objects import objects_to_erase
from workers.pools.duplicates import Duplicate, refuse_duplicate
from workers.pools.measures import changed_region, perceptual_hash, refuse_unrelated
from workers.pools.originals import read_original
from workers.pools.rendering import add_erasure, add_unaltered
from workers.pools.splitting import Candidate, split
from workers.segment.instances import view_for

log = logging.getLogger(__name__)

# Erasures go in before unaltered photos, so that a photo offered to both pools ends up erased.
ORDER = ("survey", "split", "pair", "share", "erase", "real", "generated")
# Photos are worked on at this many times the pixels that are shown, to leave room for cropping.
WORKING_AREA = 4

_WAITING = (
    select(BuildItem).filter_by(build_id=bindparam("build"), outcome=None).order_by(BuildItem.id)
)
_FIRST_OF_EACH_STEP = (
    _WAITING.filter_by(step=step)
    .with_only_columns(BuildItem.id)
    .limit(1)
    .correlate(None)
    .scalar_subquery()
    for step in ORDER
)
_NEXT = select(BuildItem).filter_by(id=func.coalesce(*_FIRST_OF_EACH_STEP))


def advance(build_id: int, eraser: Eraser) -> bool:
    """Do one step, and say whether there is more to do."""
    with transaction() as db:
        build = db.get_one(Build, build_id, with_for_update={"key_share": True})
        study = db.get_one(Study, build.study_id)
        item = db.scalar(_NEXT, {"build": build_id})
        if item is None:
            build.finished_at = build.finished_at or func.now()
        elif item.step == "split":
            surveyed = _WAITING.filter_by(step="split").options(defer(BuildItem.outlines))
            _split(db, build, list(db.scalars(surveyed, {"build": build_id})))
        else:
            _attempt(db, Work(db, study, build, item, eraser))
        return item is not None


def _attempt(db: Session, work: "Work") -> None:
    item = work.item
    try:
        with db.begin_nested():
            getattr(work, item.step)()
    except (Unavailable, OperationalError, OSError):
        raise  # not this photo's fault: the build stops, and can be resumed
    except UserError as error:
        item.outcome = "duplicate" if isinstance(error, Duplicate) else "failed"
        item.note = str(error)
    except Exception:  # or this one photo would block the build at every resume
        log.exception("Could not handle build item %s", item.id)
        item.outcome, item.note = "failed", "Something went wrong with this photo. See the log."
    if item.outcome:
        _let_go(db, [item])


def _let_go(db: Session, items: list[BuildItem]) -> None:
    keys = [key for item in items for key in (item.photo_key, item.erased_key)]
    for item in items:
        item.photo_key = item.erased_key = None
        item.outlines = None
    store.release(db, *keys)


def _plan_of(item: BuildItem) -> Plan:
    assert item.plan is not None, "the survey comes first"
    return item.plan


def _split(db: Session, build: Build, items: list[BuildItem]) -> None:
    plans = map(_plan_of, items)
    candidates = [
        Candidate(frozenset(p.classes), p.object_class, frozenset(p.after)) for p in plans
    ]
    decided = split(candidates, np.random.default_rng())
    steps = dict.fromkeys(decided.erase, "erase") | dict.fromkeys(decided.real, "real")
    for index, item in enumerate(items):
        if index in steps:
            item.step = steps[index]
        else:
            item.outcome, item.note = "left out", "Left out, to balance the pools."
    build.balance = dict(decided.presence)
    _let_go(db, [item for item in items if item.outcome])


class Work:
    """One item's current step. Each step is the method of its name."""

    def __init__(
        self, db: Session, study: Study, build: Build, item: BuildItem, eraser: Eraser
    ) -> None:
        self.db, self.study, self.build, self.item, self.eraser = db, study, build, item, eraser
        self.columns: dict[str, Any] = {"name": item.name} | item.facts.model_dump(
            exclude_none=True
        )

    def _read(self, key: str | None, place: str | None = None) -> Pixels:
        """The file that is read last is the one whose facts the stimulus keeps."""
        source = io.BytesIO(store.get(key)) if key or not place else Path(place)
        area = WORKING_AREA * self.study.picture_side**2
        pixels, self.columns["original_file"] = read_original(source, area)
        return pixels

    def _photo(self) -> Pixels:
        item = self.item
        if (
            item.photo_key is None
            and item.photo_at
            and item.photo_at.startswith(("http:", "https:"))
        ):
            item.photo_key = store.put(self.db, coco.download(item.photo_at))
        return self._read(item.photo_key, item.photo_at)

    def survey(self) -> None:
        item, photo = self.item, self._photo()
        mark = perceptual_hash(photo)
        width, _ = size_of(photo)
        as_it_is = Stimulus(study_id=self.study.id, kind="real", tags={}, width=width)
        as_it_is.perceptual_hash = mark
        refuse_duplicate(self.db, as_it_is, photo)
        if self._was_considered(mark):
            raise Duplicate("This photo has been considered for this study already.")
        scene = self.eraser.survey(Photo(photo))
        rng = np.random.default_rng()
        picked = objects_to_erase(scene, self.build.object_class, rng) if item.may_edit else []
        left = [
            one
            for i, one in enumerate(scene.instances)
            if i not in picked and one.score >= CONFIDENT
        ]
        item.outlines = [outline_of(i, one).model_dump() for i, one in enumerate(scene.instances)]
        item.plan = Plan(
            picked=picked,
            object_class=scene.instances[picked[0]].name if picked else None,
            classes=scene.classes,
            after=sorted({one.name for one in left}),
            segmenter=self.eraser.segmenter.label,
        )
        item.step, item.perceptual_hash = "split", mark

    def _was_considered(self, mark: int) -> bool:
        """Taking a photo that was left out before would undo the balance that it was
        left out for."""
        earlier = aliased(BuildItem)
        same = (
            select(earlier.id)
            .join(Build)
            .where(Build.study_id == self.study.id, earlier.perceptual_hash == mark)
        )
        return bool(
            self.db.scalar(select(exists(same.where(earlier.outcome.is_distinct_from("failed")))))
        )

    def erase(self) -> None:
        photo, plan = Photo(self._photo()), _plan_of(self.item)
        view = view_for(photo)
        found = [instance_of(Outline(**one), size_of(view)) for one in self.item.outlines or []]
        erased = self.eraser.erase(
            photo, Scene(view, found), picked=[found[i] for i in plan.picked]
        )
        add_erasure(
            self.db,
            self.study,
            photo.pixels,
            erased.photo.pixels,
            erased.mask,
            object_class=plan.object_class,
            objects_removed=erased.objects_removed,
            segmenter=plan.segmenter,
            inpainter=self.eraser.inpainter.label,
            **self.columns,
        )
        self.item.outcome = "added"

    def real(self) -> None:
        self._add_as_it_is("real")

    def generated(self) -> None:
        self._add_as_it_is("generated")

    def _add_as_it_is(self, kind: Kind) -> None:
        picture = self._photo()
        add_unaltered(self.db, self.study, kind, picture, **self.columns)
        self.item.outcome = "added"

    def pair(self) -> None:
        original, erased = self._photo(), self._read(self.item.erased_key, self.item.erased_at)
        refuse_unrelated(original, erased)
        mask = changed_region(original, erased)
        if self.item.facts.objects_removed == 0 or not mask.any():
            add_unaltered(
                self.db, self.study, "control", erased, **self.columns | {"objects_removed": 0}
            )
        else:
            add_erasure(self.db, self.study, original, erased, mask, **self.columns)
        self.item.outcome = "added"

    def share(self) -> None:
        # The lock makes a withdrawal wait for this stimulus, and then take it away too.
        share = self.db.get_one(Share, self.item.share_id, with_for_update={"read": True})
        if share.state != "approved":
            raise Conflict("This share has been withdrawn.")
        drawn, original, erased = map(
            self._read, (share.mask_key, share.original_key, share.erased_key)
        )
        mask = resized(drawn, size_of(erased))[..., 0] > 127
        copied = (
            "object_class",
            "objects_removed",
            "rating",
            "segmenter",
            "inpainter",
            "may_show_original",
        )
        add_erasure(
            self.db,
            self.study,
            original,
            erased,
            mask,
            share_id=share.id,
            owner=share.visitor,
            **{name: getattr(share, name) for name in copied} | self.columns,
        )
        self.item.outcome = "added"
