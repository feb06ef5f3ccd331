"""`deepangel stimuli`: runs a build in this process, with the steps that a worker would take."""

import shlex
from collections.abc import Callable
from pathlib import Path

from rich.progress import Progress
from sqlalchemy.orm import Session

from app.acts import studies as study_acts
from app.ground.database import transaction
from app.ground.errors import UserError
from app.jobs.kinds import Steps
from app.media.listing import with_reasons
from app.servers.embedded import services
from app.stimuli import builds, intake, readiness, upkeep
from app.stimuli.readings import POOL_NOUNS, imbalances, pool_check_reading, pools_differ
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


def items_to_import(path: Path, real: Path | None) -> list[BuildItem]:
    files = intake.Folder(path if path.is_dir() else path.parent)
    items = list(intake.ready_made(files, None if path.is_dir() else path.name))
    if all(item.outcome for item in items):
        reasons = (f"{item.name}: {item.note}" for item in items)
        raise UserError(with_reasons(f"Found nothing to add in {path}. {intake.LAYOUTS}", reasons))
    return items + (_photos(real, "real") if real else [])


def _photos(folder: Path, step: Step) -> list[BuildItem]:
    """COCO's photos come with licences, which must be kept and obeyed."""
    root = folder.resolve().parent if folder.resolve().name == coco.SPLIT else folder
    if coco.index_in(root):
        listed = coco.items(root, None, step)
        present = [item for item in listed if Path(item.photo_at or "").exists()]
        if missing := len(listed) - len(present):
            complain(
                f"{missing:,} of the {len(listed):,} photos in COCO's index are not in {root}."
            )
        return present
    if items := list(intake.photos(intake.Folder(folder), step)):
        return items
    raise UserError(f"There are no pictures in {folder}.")


def fill_study(
    name: str, source: str, object_class: str | None, items: list[BuildItem], draft: bool
) -> None:
    with services():
        with transaction() as db:
            study = _study_to_fill(db, name, draft, _template_for(items))
            build = builds.unfinished(db, study, source, object_class)
            if build is None:
                build = builds.create(db, study, source, object_class)
                builds.add_items(db, build, items, f"Found nothing to add in {source}.")
        _run(build)
        with transaction() as db:
            study = studies.by_slug(db, study.slug, lock=True)
            _sum_up(db, study, db.get_one(Build, build.id))
            _open_if_asked(db, study)


def _template_for(items: list[BuildItem]) -> str:
    is_labelled = {item.step for item in items if not item.outcome} <= {"real", "generated"}
    return "real-or-generated" if is_labelled else "deep-angel"


def _study_to_fill(db: Session, name: str, draft: bool, if_new: str) -> Study:
    studies.hold_names(db)
    if (study := studies.named(db, name)) is None:
        study = studies.create(db, recruiting_for(name, on_home_page=not draft), template(if_new))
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

    _follow(building(build.id))
    bring_up_to_date(build.study_id)


def bring_up_to_date(study_id: int) -> None:
    """Check the pools and score them, if they have changed. A worker would do the same."""
    if _is_due(upkeep.check_is_due, study_id):
        from workers.pools.probe import check_pools

        _follow(check_pools(study_id))
    score_for_advice(study_id)


def score_for_advice(study_id: int) -> None:
    """Call it outside any transaction that has locked the study."""
    if _is_due(upkeep.scores_are_due, study_id):
        from workers.pools.advice import score_pictures

        _follow(score_pictures(study_id))


def _is_due(question: Callable[[Session, Study], bool], study_id: int) -> bool:
    with transaction() as db:
        return question(db, db.get_one(Study, study_id))


def _follow(steps: Steps) -> None:
    with Progress(transient=True) as progress:
        task = progress.add_task("Starting", total=1)
        for stage, fraction in steps:
            progress.update(task, description=stage, completed=fraction)


def _sum_up(db: Session, study: Study, build: Build) -> None:
    report, sizes = builds.report(db, build), pool_sizes(db, study)
    for item in report.notes:
        complain(f"{item.name}: {item.note}")
    print(
        "Pictures:",
        ", ".join(f"{count} {outcome}" for outcome, count in sorted(report.outcomes.items())),
    )
    pools = (
        f"{sizes[kind]:,} {nouns.removesuffix('s') if sizes[kind] == 1 else nouns}"
        for kind, nouns in POOL_NOUNS.items()
        if sizes[kind]
    )
    print(f"“{study.title}” has {', '.join(pools) or 'no pictures'}.")
    warnings = readiness.warnings(read_pools(db, study))
    print(*imbalances(build), pool_check_reading(study), *warnings, sep="\n")


def _open_if_asked(db: Session, study: Study) -> None:
    if problem := readiness.what_stops_play(db, study, read_pools(db, study)):
        print(f"It is not ready yet. {problem}")
        if study.state == "draft" and readiness.shortage(read_pools(db, study)):
            print(
                "To add pictures, run this command again with more. To shorten the study, lower "
                "its number of trials under Design, or in its protocol:\n"
                f"  deepangel study export {study.slug} --out protocol.yaml\n"
                f"  deepangel study create protocol.yaml --name {shlex.quote(study.title)} "
                "--replace\n"
                f"  deepangel study open {study.slug}"
            )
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
