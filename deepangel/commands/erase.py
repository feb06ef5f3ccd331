"""Erasing from the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.ground.errors import UserError
from app.ground.writing import DiskFull, Outputs
from deepangel.terminal import InpainterName, Overwrite, SegmenterName, complain, override_settings

if TYPE_CHECKING:
    from workers.erase.orders import Order, Place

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
            exists=True, dir_okay=False, help="A table with the columns file, and object or mask."
        ),
    ] = None,
    exact_mask: Annotated[
        bool, typer.Option("--exact-mask", help="Do not widen the manifest's masks.")
    ] = False,
    mask_orientation: Annotated[
        Literal["upright", "stored"] | None,
        typer.Option(help="How masks lie on photos that are stored turned, if either would fit."),
    ] = None,
    file_format: Format = "png",
    overwrite: Overwrite = False,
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

    outputs = Outputs.of("erase", out, overwrite=overwrite)
    wanted = (
        orders.in_manifest(manifest, object_class)
        if manifest
        else orders.for_photos(photos or [], object_class or "", outputs)
    )
    batch = orders.Batch(wanted, outputs, file_format)
    rows = Rows(wanted, batch.place_for)

    from workers.erase.eraser import Eraser
    from workers.erase.files import erase_file

    eraser = Eraser()
    if any(order.object for order in wanted):
        eraser.segmenter  # noqa: B018  (a model that cannot load stops the run, not each photo)
    eraser.inpainter  # noqa: B018
    work = partial(erase_file, eraser, exact_mask=exact_mask, mask_orientation=mask_orientation)
    rows.work_through("Erasing", work)


class Rows:
    """One row's failure does not stop the rest, and makes the command fail at the end."""

    def __init__(self, wanted: "list[Order]", place_for: "Callable[[Order], Place]") -> None:
        """Rows with nowhere to go are refused here, before any model is loaded."""
        self.total, self.failures = len(wanted), 0
        self.ready: list[tuple[Order, Place]] = []
        for order in wanted:
            with self._attempt(order):
                self.ready.append((order, place_for(order)))
        if not self.ready:
            self._sum_up()

    def work_through(self, doing: str, work: "Callable[[Order, Place], str]") -> None:
        from rich.progress import track

        from workers.compute import within_memory

        for order, place in track(self.ready, doing, transient=True):
            with self._attempt(order), within_memory():
                print(f"{order.label}: {work(order, place)}")
        self._sum_up()

    @contextmanager
    def _attempt(self, order: "Order") -> Iterator[None]:
        try:
            yield
        except DiskFull:
            raise
        except UserError as error:
            complain(f"{order.label}: {error}")
            self.failures += 1

    def _sum_up(self) -> None:
        if self.failures:
            complain(f"{self.failures} of {self.total} failed.")
            raise typer.Exit(1)
