"""The embedding lab from the terminal."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from app.ground.errors import UserError
from app.ground.writing import Outputs
from deepangel.terminal import Overwrite, complain

Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A set of pictures.")]


def lab(
    first: Folder,
    second: Folder,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the report.")],
    encoder: Annotated[
        str | None, typer.Option(help="clip, dinov2-small, vit, or a model's folder.")
    ] = None,
    place: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A further picture to place on the plot."),
    ] = None,
    most: Annotated[int, typer.Option(min=10, help="Of a larger set, draw this many.")] = 1000,
    plot_only: Annotated[bool, typer.Option("--plot-only", help="Stop after the plot.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Find out whether, and why, two sets of pictures separate in an encoder. Needs no server."""
    from app.lab.limits import FEWEST, TableName, sampled
    from app.media.listing import photos_in, say_skipped

    outputs = Outputs.of("lab", out, first, second, overwrite=overwrite)
    outputs.check("report.html", *(f"{name}.csv" for name in get_args(TableName)))
    folders, names = (first, second), []
    for folder in folders:
        found = [path.relative_to(folder).as_posix() for path in photos_in(folder)]
        if len(found) < FEWEST:
            raise UserError(f"{folder} has {len(found)} pictures. A set needs {FEWEST}.")
        if len(found) > most:
            complain(f"Using {most:,} of the {len(found):,} pictures in {folder}; see --most.")
        names.append(sampled(found, most))

    from rich.progress import Progress as Bar

    from app.lab.plot import Plot
    from app.reports.files import report_file
    from workers.catalogue import ENCODER
    from workers.choosing import choose
    from workers.embed import lab
    from workers.embed.collection import Collection, FolderCache, Source

    titles = first.resolve().name, second.resolve().name
    titles = titles if titles[0] != titles[1] else (str(first), str(second))
    sources = [
        Source(name.encode(errors="replace").decode(), bool(side), (folder / name).read_bytes)
        for side, folder in enumerate(folders)
        for name in names[side]
    ]
    chosen, body = choose(ENCODER, encoder), ""
    pictures = Collection(titles, FolderCache(out / "cache"), on_skip=say_skipped)
    with Bar(transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        for news in lab.investigate(pictures, sources, chosen):
            if isinstance(news, lab.Progress):
                bar.update(task, description=news.stage, completed=news.fraction)
                continue
            if isinstance(news, Plot):
                placed = [
                    lab.place(news, chosen, path.name, path.read_bytes()) for path in place or ()
                ]
                body += news.html(placed)
                print(f"{chosen.title}: {news.finding}", flush=True)
            else:
                body += news.html
                outputs.write({f"{news.name}.csv": news.table.csv()})
            outputs.write({"report.html": report_file(" and ".join(titles), body)})
            if not isinstance(news, Plot):
                print(f"Added {news.name} to {out / 'report.html'}", flush=True)
                if plot_only:
                    break
