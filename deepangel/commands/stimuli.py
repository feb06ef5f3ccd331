"""Filling a study's pools from the terminal."""

from pathlib import Path
from typing import Annotated

import typer

from deepangel.terminal import DataDir, override_settings

cli = typer.Typer(
    help="Fill a study's pools. The site may be running or not.", no_args_is_help=True
)

StudyName = Annotated[str, typer.Option(help="The study's title or address. It is created if new.")]
Draft = Annotated[bool, typer.Option("--draft", help="Do not open a new study to the public.")]
Real = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="A folder of unaltered photos.")
]
DEFAULT_STUDY = "Main"


@cli.command()
def build(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Any photos, or a copy of COCO.")
    ],
    object_class: Annotated[
        str | None, typer.Option("--object", help="Erase only this class.")
    ] = None,
    study: StudyName = DEFAULT_STUDY,
    draft: Draft = False,
    data_dir: DataDir = None,
) -> None:
    """Split a folder of photos at random: erase something from one half, and keep the rest."""
    override_settings(data_dir=data_dir)
    from app.ground.objects import class_named
    from deepangel.pool_filling import fill_study, items_to_split

    wanted = class_named(object_class) if object_class else None
    fill_study(study, str(folder.resolve()), wanted, items_to_split(folder), draft)


@cli.command("import")
def import_(
    path: Annotated[
        Path,
        typer.Argument(
            exists=True,
            help="A manifest, a folder with real/ and fake/, or one of _a and _b pairs.",
        ),
    ],
    real: Real = None,
    study: StudyName = DEFAULT_STUDY,
    draft: Draft = False,
    data_dir: DataDir = None,
) -> None:
    """Add real and generated pictures, or ready-made erasures with their originals."""
    override_settings(data_dir=data_dir)
    from deepangel.pool_filling import fill_study, items_to_import

    source = " + ".join(str(one.resolve()) for one in (path, real) if one)
    fill_study(study, source, None, items_to_import(path, real), draft)
