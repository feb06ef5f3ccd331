"""Summoning spirits from the terminal."""

from pathlib import Path
from typing import Annotated

import typer

from deepangel.commands.erase import Format, Out, each_file
from deepangel.terminal import override_settings


def conjure(
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    out: Out,
    file_format: Format = "png",
    conjurer: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Your own weights.")
    ] = None,
) -> None:
    """Paint a figure into photos, where one seems to be missing. Needs no server."""
    override_settings(conjurer=conjurer)
    from workers.erase import orders

    wanted = orders.for_photos(photos, None)
    batch = orders.Batch(wanted, out, file_format)

    from app.media.photos import MAX_PIXELS, decode
    from workers.conjure import conjurer as models
    from workers.erase.files import write_files

    model = models.conjurer().model

    def summon(order: orders.Order) -> str:
        result, _ = batch.outputs_for(order)
        assert order.photo is not None
        write_files(model.summon(decode(order.photo, MAX_PIXELS)).photo, result, edited=True)
        return f"wrote {result}"

    each_file(wanted, "Conjuring", summon)
