"""Summoning spirits from the terminal."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.ground.writing import Outputs
from deepangel.commands.erase import Format, Out, Rows
from deepangel.terminal import Overwrite, override_settings


def conjure(
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    out: Out,
    file_format: Format = "png",
    overwrite: Overwrite = False,
    conjurer: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Your own weights.")
    ] = None,
) -> None:
    """Paint a figure into photos, where one seems to be missing. Needs no server."""
    override_settings(conjurer=conjurer)
    from workers.erase import orders

    outputs = Outputs.of("conjure", out, overwrite=overwrite)
    wanted = orders.for_photos(photos, None, outputs)
    batch = orders.Batch(wanted, outputs, file_format)
    rows = Rows(wanted, partial(batch.place_for, with_mask=False))

    from workers.catalogue import CONJURER
    from workers.choosing import choose
    from workers.erase.files import read_original, write_files

    model = choose(CONJURER).model

    def summon(order: orders.Order, place: orders.Place) -> str:
        original = read_original(order)
        write_files(place, model.summon(original.photo).photo, original.metadata)
        return f"wrote {out / place.result}"

    rows.work_through("Conjuring", summon)
