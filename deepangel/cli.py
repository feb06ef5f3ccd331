"""The `deepangel` command."""

import io
import sys

import typer
from dotenv import load_dotenv

from app.ground.errors import UserError
from app.ground.writing import NO_ROOM
from deepangel.commands import (
    accounts,
    analyze,
    conjure,
    detect,
    erase,
    lab,
    models,
    operations,
    serve,
    stimuli,
    study,
    train,
)
from deepangel.terminal import start_logging

cli = typer.Typer(
    help=(
        "Erase objects from photos, run and analyse the Detect Fakes experiment, and detect fakes."
    ),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve.serve,
    serve.worker,
    erase.erase,
    conjure.conjure,
    analyze.analyze,
    analyze.simulate,
    analyze.power,
    detect.detect,
    detect.benchmark,
    detect.calibrate,
    lab.lab,
    models.models,
    accounts.invite,
    operations.doctor,
    operations.backup,
    operations.restore,
    operations.migrate,
):
    cli.command()(command)
cli.add_typer(stimuli.cli, name="stimuli")
cli.add_typer(study.cli, name="study")
cli.add_typer(train.cli, name="train")


def main() -> None:
    # Into the environment, where libraries look for AWS_*, HF_* and proxies.
    load_dotenv(".env", encoding="utf-8-sig")
    start_logging()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks “×” must not stop a batch
    try:
        cli(prog_name="deepangel")
    except UserError as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("This machine ran out of memory. Close other programs, or give it less at once.")
    except OSError as error:
        if error.filename is not None:
            sys.exit(f"{error.filename}: {error.strerror}.")
        if error.errno not in NO_ROOM:
            raise
        sys.exit("The disk is full.")
