"""What the commands share: how they speak, and how options override settings."""

import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.ground.logs import Lines
from app.ground.writing import Outputs, refuse_unwritable, write_whole

if TYPE_CHECKING:
    from app.reports.table import Table

DataDir = Annotated[
    Path | None, typer.Option(help="Where the site keeps its data [default: ./deepangel-data].")
]
SegmenterName = Annotated[
    str | None, typer.Option(help="A name from `deepangel models`, or your own weights.")
]
InpainterName = SegmenterName
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace whatever has the name of a result.")
]


class _CurrentStderr(logging.Handler):
    """Looks the stream up each time, so that lines appear above a progress bar and not
    inside it."""

    def emit(self, record: logging.LogRecord) -> None:
        complain(self.format(record))


_HANDLER = _CurrentStderr()


def start_logging() -> None:
    _HANDLER.setFormatter(Lines(as_json=False))
    logging.basicConfig(level=logging.WARNING, handlers=[_HANDLER])
    for package in ("app", "workers", "deepangel"):
        logging.getLogger(package).setLevel(logging.INFO)


def log_as_a_server() -> None:
    from app.ground.settings import settings

    logging.captureWarnings(capture=True)
    if settings().log_format == "json":
        _HANDLER.setFormatter(Lines(as_json=True))
        logging.getLogger("app.jobs").setLevel(logging.DEBUG)


def complain(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(table: "Table", first_rows: int | None = None) -> None:
    rows = [table.header, *table.rows[:first_rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(f"\n{table.title}")
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def one_file_out(
    command: str, named: Path | None, default: Path, *inputs: Path, overwrite: bool
) -> Callable[[bytes], None]:
    """Refuses now what could not be written later. A file that the user named may be replaced."""
    if named:
        refuse_unwritable(named)
        return partial(write_whole, named)
    outputs = Outputs.of(command, default.parent, *inputs, overwrite=overwrite)
    outputs.check(default.name)
    return lambda content: outputs.write({default.name: content})


def override_settings(**values: object) -> None:
    """Through the environment, so that child processes see them too."""
    from app.ground.settings import settings

    os.environ.update(
        {f"DEEPANGEL_{k.upper()}": str(v) for k, v in values.items() if v is not None}
    )
    settings.cache_clear()
