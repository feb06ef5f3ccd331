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

    wanted = orders.for_photos(photos, None)
    batch = orders.Batch(wanted, Outputs.of("conjure", out, overwrite=overwrite), file_format)
    rows = Rows(wanted, partial(batch.place_for, with_mask=False))

    from app.media.photos import MAX_PIXELS, decode
    from workers.catalogue import CONJURER
    from workers.choosing import choose
    from workers.erase.files import write_files

    model = choose(CONJURER).model

    def summon(order: orders.Order, place: orders.Place) -> str:
        assert order.photo is not None
        write_files(place, model.summon(decode(order.photo, MAX_PIXELS)).photo)
        return f"wrote {out / place.result}"

    rows.work_through("Conjuring", summon)
