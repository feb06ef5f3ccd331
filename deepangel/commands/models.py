"""Listing and fetching models."""

from typing import Annotated, Any

import typer

from app.ground.errors import UserError
from deepangel.terminal import complain


def models(
    names: Annotated[list[str] | None, typer.Argument(help="With --download: only these.")] = None,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch weights now, for use offline.")
    ] = False,
) -> None:
    """List the models, and show which ones this machine uses."""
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
