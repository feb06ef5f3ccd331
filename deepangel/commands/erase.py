"""Erasing from the terminal."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.ground.errors import UserError
from deepangel.terminal import InpainterName, SegmenterName, complain, override_settings

if TYPE_CHECKING:
    from workers.erase.orders import Order

Out = Annotated[Path, typer.Option(file_okay=False, help="The folder for the results.")]
Format = Annotated[
    Literal["png", "jpg"], typer.Option("--format", help="PNG keeps every other pixel exact.")
]


def erase(
    out: Out,
    photos: Annotated[list[Path] | None, typer.Argument(help="Photos, or folders of them.")] = None,
    object_class: Annotated[
        str | None, typer.Option("--object", help="One of COCO's 80 classes.")
    ] = None,
    manifest: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="A CSV with the columns file, and object or mask."
        ),
    ] = None,
    file_format: Format = "png",
    segmenter: SegmenterName = None,
    inpainter: InpainterName = None,
) -> None:
    """Erase objects from photos. Needs no server."""
    if bool(photos) == bool(manifest):
        raise UserError("Give either photos and --object, or --manifest.")
    if photos and not object_class:
        raise UserError("Say what to erase, for example --object person.")
    override_settings(segmenter=segmenter, inpainter=inpainter)
    from workers.erase import orders

    wanted = (
        orders.in_manifest(manifest, object_class)
        if manifest
        else orders.for_photos(photos or [], object_class or "")
    )
    batch = orders.Batch(wanted, out, file_format)

    from workers.erase.eraser import Eraser
    from workers.erase.files import erase_file

    eraser = Eraser()
    if any(order.object for order in wanted):
        eraser.segmenter  # noqa: B018  (a model that cannot load stops the run, not each photo)
    eraser.inpainter  # noqa: B018
    each_file(wanted, "Erasing", lambda order: erase_file(eraser, order, *batch.outputs_for(order)))


def each_file(wanted: "list[Order]", doing: str, work: "Callable[[Order], str]") -> None:
    """One file's failure does not stop the rest, and makes the command fail at the end."""
    from rich.progress import track

    failures = 0
    for order in track(wanted, doing, transient=True):
        try:
            print(f"{order.label}: {work(order)}")
        except UserError as error:
            complain(f"{order.label}: {error}")
            failures += 1
    if failures:
        complain(f"{failures} of {len(wanted)} failed.")
        raise typer.Exit(1)
