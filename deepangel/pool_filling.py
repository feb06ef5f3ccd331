"""`deepangel stimuli`: runs a build in this process, with the steps that a worker would take."""

from itertools import chain
from pathlib import Path

from rich.progress import Progress
from sqlalchemy.orm import Session

from app.acts import studies as study_acts
from app.ground.database import transaction
from app.ground.errors import UserError
from app.servers.embedded import services
from app.stimuli import builds, intake, readiness
from app.stimuli.readings import imbalances, pool_check_reading, pools_differ
from app.stimuli.service import pool_sizes
from app.stimuli.supply import read_pools
from app.studies import service as studies
from app.studies.protocol_file import template
from app.tables.stimuli import Build, BuildItem, Step
from app.tables.studies import Study
from deepangel.study_files import recruiting_for, whereabouts
from deepangel.terminal import complain
from workers.pools import coco


def items_to_split(folder: Path) -> list[BuildItem]:
    return _photos(folder, "survey")


def items_to_import(pairs: Path, real: Path | None) -> list[BuildItem]:
    files = intake.Folder(pairs if pairs.is_dir() else pairs.parent)
    items = list(intake.pairs(files, None if pairs.is_dir() else pairs.name))
    if not items:
        raise UserError(
            f"Found no pairs in {pairs}. List them in a manifest, or name them 1_a and 1_b."
        )
    return items + (_photos(real, "real") if real else [])


def _photos(folder: Path, step: Step) -> list[BuildItem]:
    """COCO's photos come with licences, which must be kept and obeyed."""
    root = folder.resolve().parent if folder.resolve().name == coco.SPLIT else folder
    if coco.index_in(root):
        return [item for item in coco.items(root, None, step) if Path(item.photo_at or "").exists()]
    if items := list(intake.photos(intake.Folder(folder), step)):
        return items
    raise UserError(f"There are no pictures in {folder}.")


def fill_study(
    name: str, source: str, object_class: str | None, items: list[BuildItem], draft: bool
) -> None:
    with services():
        with transaction() as db:
            study = _study_to_fill(db, name, draft)
            build = builds.unfinished(db, study, source, object_class)
            if build is None:
                build = builds.create(db, study, source, object_class)
                builds.add_items(db, build, items, f"Found nothing to add in {source}.")
        _run(build)
        with transaction() as db:
            study = studies.by_slug(db, study.slug, lock=True)
            _sum_up(db, study, db.get_one(Build, build.id))
            _open_if_asked(db, study)


def _study_to_fill(db: Session, name: str, draft: bool) -> Study:
    studies.hold_names(db)
    if (study := studies.named(db, name)) is None:
        study = studies.create(
            db, recruiting_for(name, on_home_page=not draft), template("deep-angel")
        )
        study.opens_when_filled = not draft
    elif draft and study.state == "open":
        raise UserError(
            f"“{study.title}” is open, so these pictures would go before participants at once. "
            "Name another study, or leave out --draft."
        )
    study.opens_when_filled &= not draft
    return study


def _run(build: Build) -> None:
    from workers.jobs.pools import building
    from workers.pools.probe import check_pools

    with Progress(transient=True) as progress:
        task = progress.add_task("Building", total=1)
        for stage, fraction in chain(building(build.id), check_pools(build.study_id)):
            progress.update(task, description=stage, completed=fraction)


def _sum_up(db: Session, study: Study, build: Build) -> None:
    report, sizes = builds.report(db, build), pool_sizes(db, study)
    for item in report.notes:
        complain(f"{item.name}: {item.note}")
    print(
        "Photos:",
        ", ".join(f"{count} {outcome}" for outcome, count in sorted(report.outcomes.items())),
    )
    print(
        f"“{study.title}” has {sizes['erased']} erasures, {sizes['real']} unaltered photos and "
        f"{sizes['control']} controls."
    )
    warnings = readiness.warnings(read_pools(db, study))
    print(*imbalances(build), pool_check_reading(study), *warnings, sep="\n")


def _open_if_asked(db: Session, study: Study) -> None:
    if problem := readiness.what_stops_play(db, study, read_pools(db, study)):
        print(f"It is not ready yet. {problem}")
    elif pools_differ(study) and study.state == "draft":
        print(
            "The pool check has failed, so the study was not opened. Add pictures that make the "
            "pools alike, or retire those that differ. To open it all the same, run: "
            f"deepangel study open {study.slug} --despite-pool-check"
        )
    elif study.opens_when_filled:
        study_acts.open_(db, study)
        print("It uses the stock consent text, which you can change until someone joins.")
    print(whereabouts(study))
