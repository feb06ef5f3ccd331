"""Making, sharing and opening studies from the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.ground.errors import Conflict
from app.ground.writing import Outputs, whole_file
from deepangel.terminal import DataDir, Overwrite, override_settings

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

cli = typer.Typer(
    help="Make and run studies. The site may be running or not.", no_args_is_help=True
)

StudyName = Annotated[str, typer.Argument(help="The study's title or address.")]


@contextmanager
def _site(data_dir: Path | None) -> "Iterator[Session]":
    override_settings(data_dir=data_dir)
    from app.ground.database import transaction
    from app.servers.embedded import services

    with services(), transaction() as db:
        yield db


@cli.command()
def create(
    template_or_file: Annotated[
        str,
        typer.Argument(help="deep-angel, real-or-generated, training, advice, locate, or a file."),
    ],
    name: Annotated[str, typer.Option(help="The study's title.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Give this protocol to a study that exists.")
    ] = False,
    follows: Annotated[
        str | None, typer.Option(help="Admit only those who completed this study.")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Make a draft study from a template or a protocol file."""
    from app.acts import studies as study_acts
    from app.stimuli import readiness
    from app.stimuli.supply import read_pools
    from app.studies import service
    from deepangel.study_files import (
        keep_pictures,
        protocol_from,
        recruiting_for,
        study_named,
        whereabouts,
    )

    recruiting, (protocol, pictures) = recruiting_for(name), protocol_from(template_or_file)
    with _site(data_dir) as db:
        exists = service.named(db, name) is not None
        if exists and not replace:
            raise Conflict(f"“{name}” exists already. To replace its protocol, add --replace.")
        study = study_named(db, name) if exists else service.create(db, recruiting, protocol)
        keep_pictures(db, study, pictures)
        study_acts.change_protocol(db, study, protocol)
        if follows:
            study_acts.follow(db, study, study_named(db, follows))
        pools = read_pools(db, study)
        if problem := readiness.what_stops_play(db, study, pools):
            print(f"“{study.title}” is not ready yet. {problem}")
        print(*readiness.warnings(pools), whereabouts(study), sep="\n")


@cli.command()
def export(
    name: StudyName,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write it here, its pictures beside it.")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Print a study's protocol, as a file for preregistration and sharing."""
    from app.studies import protocol_file, service, texts
    from deepangel.study_files import study_named, write_protocol

    with _site(data_dir) as db:
        study = study_named(db, name)
        text = protocol_file.write(service.protocol_of(study))
        if out:
            write_protocol(out, text, texts.pictures_of(db, study))
    print(f"Wrote {out}\n" if out else text, end="")


@cli.command()
def rehearse(
    name: StudyName,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="Write the data and the report here.")
    ] = Path("rehearsal"),
    participants: Annotated[int, typer.Option(min=1, max=1000, help="How many to simulate.")] = 24,
    overwrite: Overwrite = False,
    data_dir: DataDir = None,
) -> None:
    """Play simulated participants through a study, and write their data and its report."""
    override_settings(data_dir=data_dir)
    from rich.progress import Progress

    from app.ground.database import transaction
    from app.rehearsal.kinds import FILES
    from app.rehearsal.tasks import rehearsing
    from app.servers.embedded import services
    from deepangel.pool_filling import score_for_advice
    from deepangel.study_files import study_named

    files: dict[str, bytes] = {}
    with services():
        with transaction() as db:
            study = study_named(db, name)
        outputs = Outputs.of("rehearse", out, out / study.slug, overwrite=overwrite)
        outputs.check(*FILES)
        score_for_advice(study.id)
        with Progress(transient=True) as progress:
            task = progress.add_task("Rehearsing", total=1)
            for stage, fraction in rehearsing(study.id, participants, files.__setitem__):
                progress.update(task, description=stage, completed=fraction)
    outputs.write(files)
    print(f"{participants} simulated participants played “{study.title}”. They count nowhere.")
    print(f"Their data are in {out}, and the report is {out / 'report.html'}")


@cli.command()
def deposit(
    name: StudyName,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The ZIP file to write.")],
    own_pictures: Annotated[
        bool, typer.Option("--own-pictures", help="You may publish those that state no licence.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Write a ZIP for OSF: anonymous data, protocol, pictures, report, methods and an R script."""
    override_settings(data_dir=data_dir)
    from app.analytics.deposit import write
    from app.ground.database import transaction
    from app.servers.embedded import services
    from deepangel.study_files import study_named

    with whole_file(out) as file, services():
        with transaction() as db:
            study = study_named(db, name)
        left_out = write(study.id, own_pictures, file)
    print(f"Wrote {out}. Read the free text in it before you publish it.")
    for reason, count in left_out.most_common():
        print(f"Pictures left out: {count:,}. {reason}")


@cli.command("open")
def open_(
    name: StudyName,
    despite_pool_check: Annotated[
        bool, typer.Option("--despite-pool-check", help="Open it although its pools differ.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Open a draft to participants."""
    from app.acts import studies as study_acts
    from app.ground.database import transaction
    from deepangel.pool_filling import bring_up_to_date
    from deepangel.study_files import study_named, whereabouts

    with _site(data_dir) as db:
        with transaction() as finding:  # its lock must be gone before the pictures are scored
            study_id = study_named(finding, name).id
        bring_up_to_date(study_id)
        study = study_named(db, name)
        study_acts.open_(db, study, despite_pool_check=despite_pool_check)
        print(whereabouts(study))


@cli.command("list")
def list_(data_dir: DataDir = None) -> None:
    """List the studies, with their addresses."""
    from app.studies import service

    with _site(data_dir) as db:
        for study in service.everything(db):
            print(f"{study.state:8}/s/{study.slug:24} {study.title}")
