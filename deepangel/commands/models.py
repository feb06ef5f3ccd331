"""Listing and fetching models."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.ground.errors import UserError
from app.ground.writing import Outputs
from deepangel.terminal import Overwrite, complain

SHEET = "contact-sheet.jpg"


def models(
    names: Annotated[list[str] | None, typer.Argument(help="With --download: only these.")] = None,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch weights now, for use offline.")
    ] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Measure every segmenter and inpainter here.")
    ] = False,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="With --compare: the contact sheet's folder.")
    ] = Path("model-comparison"),
    overwrite: Overwrite = False,
) -> None:
    """List the models, and show which ones this machine uses."""
    if compare:
        return _compare(Outputs.of("models", out, overwrite=overwrite))
    from rich.console import Console
    from rich.table import Table

    from workers.catalogue import INPAINTER, MODELS, SEGMENTER, Role
    from workers.choosing import choose

    if unknown := set(names or ()) - {model.name for model in MODELS}:
        raise UserError(f"There is no model “{unknown.pop()}”.")
    refused = set()
    for model in MODELS:
        if download and (model.name in names if names else model.is_installed):
            try:
                for weights in model.downloads:
                    weights.fetch()
            except UserError as error:
                complain(f"{model.title}: {error}")
                refused.add(model.name)

    erasing: list[Role[Any]] = [SEGMENTER, INPAINTER]
    in_use = {role: choose(role).name for role in erasing}
    table = Table("Role", "Name", "Model", "Licence", "Here", "Run with real weights", box=None)
    for model in MODELS:
        here = "ready" if all(weights.local() for weights in model.downloads) else "not downloaded"
        if not model.is_installed:
            here = "not installed"
        here = "in use" if in_use.get(model.role) == model.name else here
        tried = "yes" if model.run_with_real_weights else "not by us"
        table.add_row(model.role.name, model.name, model.title, model.licence, here, tried)
    Console().print(table)
    if names and refused:
        raise typer.Exit(1)
    return None


def _compare(outputs: Outputs) -> None:
    outputs.check(SHEET)
    from app.media import encoding
    from app.media.photos import Photo
    from workers import comparing

    found = []
    print(f"{'Role':11}{'Name':13}{'Error':>6}{'Seconds':>9}{'Memory':>9}")
    for role, name in comparing.candidates():
        try:
            found.append(one := comparing.measured_apart(role, name))
        except UserError as error:
            print(f"{role:11}{name:13} not available: {error}", flush=True)
        else:
            print(
                f"{role:11}{name:13}{one.error:6.2f}{one.seconds:9.2f}{one.gigabytes:6.1f} GB",
                flush=True,
            )
    print(
        "\nA segmenter's error is the share of four known objects that it missed. An inpainter's\n"
        "is how unlike the truth its fills of four known holes look. A blur is there to be beaten."
    )
    for role in ("segmenter", "inpainter"):
        if best := comparing.best(found, role):
            print(f"Choose DEEPANGEL_{role.upper()}={best.name}")
    outputs.write({SHEET: encoding.jpeg(Photo(comparing.contact_sheet(found)), 92)})
    print(f"See for yourself in {outputs.folder / SHEET}")
