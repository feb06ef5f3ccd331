"""Starting builds and following them. The worker's side is `workers.pools`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.ground.errors import Conflict, NotFound, UserError
from app.jobs import service as jobs
from app.media.listing import Skipped, with_reasons
from app.stimuli.kinds import BuildPools
from app.tables.gallery import Share
from app.tables.stimuli import Build, BuildItem, Stimulus
from app.tables.studies import Study


def create(db: Session, study: Study, source: str, object_class: str | None = None) -> Build:
    if study.is_demo:
        raise Conflict("The demo study keeps to its own pictures. Make a study for yours.")
    if study.state == "closed":
        raise Conflict("This study is closed.")
    build = Build(study_id=study.id, source=source[-300:], object_class=object_class)
    db.add(build)
    db.flush()
    return build


def add_items(db: Session, build: Build, items: Iterable[BuildItem], if_none: str) -> None:
    remaining, count, skipped = iter(items), 0, []
    while batch := list(islice(remaining, 1000)):
        for item in batch:
            item.build_id = build.id
            if item.outcome == "skipped":
                skipped.append(Skipped(item.name, item.note or ""))
        db.add_all(batch)
        db.flush()
        count += len(batch)
    if count == len(skipped):
        raise UserError(with_reasons(if_none, skipped))


def queue(db: Session, build: Build) -> None:
    build.job = jobs.submit(db, BuildPools(build_id=build.id))


def resume(db: Session, study: Study, build_id: int) -> None:
    build = db.scalar(select(Build).filter_by(id=build_id, study_id=study.id).with_for_update())
    if build is None:
        raise NotFound("This study has no such build.")
    if build.finished_at is None and build.job is None:
        queue(db, build)
    else:
        jobs.retry(db, build.job_id)


def unfinished(db: Session, study: Study, source: str, object_class: str | None) -> Build | None:
    same = select(Build).filter_by(
        study_id=study.id, source=source[-300:], object_class=object_class
    )
    return db.scalar(same.where(Build.finished_at.is_(None)).limit(1))


def approved_shares(db: Session, study: Study, worst_rating: int = 5) -> list[BuildItem]:
    used = exists().where(Stimulus.share_id == Share.id, Stimulus.study_id == study.id)
    new = select(Share.id).where(Share.state == "approved", Share.rating <= worst_rating, ~used)
    return [
        BuildItem(name=f"share {share_id.hex[:8]}", step="share", share_id=share_id)
        for share_id in db.scalars(new.order_by(Share.created_at))
    ]


@dataclass(frozen=True)
class Report:
    build: Build
    outcomes: Counter[str]
    fraction: float
    notes: list[BuildItem]

    @property
    def stalled(self) -> bool:
        job = self.build.job
        return not self.build.finished_at and (job is None or job.state == "failed")

    @property
    def running(self) -> bool:
        return not self.build.finished_at and not self.stalled


def report(db: Session, build: Build, notes: int | None = None) -> Report:
    """`notes` limits how many of the files that did not go in are listed."""
    mine = BuildItem.build_id == build.id
    groups = select(BuildItem.outcome, BuildItem.step, func.count()).where(mine)
    outcomes: Counter[str] = Counter()
    done = total = 0.0
    for outcome, step, count in db.execute(groups.group_by(BuildItem.outcome, BuildItem.step)):
        outcomes[outcome or "waiting"] += count
        total += count
        # Finding a photo's objects is about half of the work on it.
        surveyed = step in ("split", "erase") or (step == "real" and build.balance is not None)
        done += count * (1 if outcome else 0.5 * surveyed)
    troubled = select(BuildItem).where(
        mine, BuildItem.outcome.in_(("failed", "skipped", "duplicate"))
    )
    first = troubled.order_by(BuildItem.outcome.desc(), BuildItem.id).limit(notes)
    return Report(build, outcomes, done / (total or 1), list(db.scalars(first)))


def reports(db: Session, study: Study) -> list[Report]:
    latest = select(Build).filter_by(study_id=study.id).order_by(Build.id.desc()).limit(10)
    return [
        report(db, build, None if build.finished_at else 20) for build in db.scalars(latest).all()
    ]
