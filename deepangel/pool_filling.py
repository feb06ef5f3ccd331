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
from app.stimuli.readings import imbalances, pool_check_reading
from app.stimuli.service import pool_sizes
from app.studies import service as studies
from app.studies.design import Design
from app.tables.stimuli import Build, BuildItem, Step
from app.tables.studies import Study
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
            study = studies.find(db, studies.slug_for(name))
            study = study or studies.create(
                db, Design(title=name.strip()[:120] or "Study", on_home_page=not draft)
            )
            build = builds.unfinished(db, study, source, object_class)
            if build is None:
                build = builds.create(db, study, source, object_class)
                builds.add_items(db, build, items, f"Found nothing to add in {source}.")
        _run(build)
        with transaction() as db:
            _sum_up(db, db.get_one(Study, study.id), db.get_one(Build, build.id), draft)


def _run(build: Build) -> None:
    from workers.jobs.pools import building
    from workers.pools.probe import check_pools

    with Progress(transient=True) as progress:
        task = progress.add_task("Building", total=1)
        for stage, fraction in chain(building(build.id), check_pools(build.study_id)):
            progress.update(task, description=stage, completed=fraction)


def _sum_up(db: Session, study: Study, build: Build, draft: bool) -> None:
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
    for line in (
        *imbalances(build),
        pool_check_reading(study),
        readiness.repeat_warning(db, study),
    ):
        if line:
            print(line)
    if problem := readiness.what_stops_play(db, study):
        print(f"It cannot open yet. {problem}")
    elif study.state == "draft" and not draft and study.on_home_page:
        study_acts.open_(db, study)
    print(
        "It is "
        f"{'open at /s/' if study.state == 'open' else 'a draft at /research/studies/'}{study.slug}"
    )
