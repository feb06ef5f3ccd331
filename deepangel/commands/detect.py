"""Scoring pictures, and measuring and calibrating the detectors, from the terminal."""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.ground.errors import Unreadable, UserError
from app.ground.writing import Outputs
from deepangel.terminal import Overwrite, complain, one_file_out, override_settings, print_table

if TYPE_CHECKING:
    from app.forensics.stats.calibration import Calibrations, Reading

CALIBRATION = Path("calibration.json")
Labelled = Annotated[
    Path, typer.Argument(exists=True, file_okay=False, help="Holds real/SOURCE/ and fake/SOURCE/.")
]
Only = Annotated[
    list[str] | None, typer.Option("--detector", help="Run only this one. May be repeated.")
]
Weights = Annotated[
    Path | None, typer.Option("--weights", help="A folder of your own or the authors' checkpoints.")
]
CalibrationFile = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="From `deepangel calibrate`.")
]
Fakes = Annotated[Literal["generated", "erased"], typer.Option(help="What the fake pictures are.")]


def detect(
    paths: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every score, as CSV.")] = False,
    only: Only = None,
    weights: Weights = None,
    calibration: CalibrationFile = None,
) -> None:
    """Say whether pictures are real, generated or edited. Needs no server."""
    from app.forensics.stats.calibration import (
        TOO_SMALL,
        cells_of,
        csv_columns,
        is_too_small,
        name_of,
        read,
    )
    from app.media.listing import photos_in

    override_settings(detector_dir=weights)
    calibrations = _calibrations(calibration)
    if missing := [path for path in paths if not path.exists()]:
        raise UserError(f"There is no {missing[0]}.")
    files = [file for path in paths for file in (photos_in(path) if path.is_dir() else [path])]
    if not files:
        raise UserError("There are no pictures there.")

    from workers.detect.folders import batches_of
    from workers.detect.panel import Panel, scores_of

    panel, scored = Panel(only or ()), 0
    for question, known in calibrations.items():
        if known.average(dict.fromkeys(panel.detectors, 0)) is None:
            complain(f"“{question}” is left empty: its calibration is for other detectors.")
    writer = csv.DictWriter(
        sys.stdout, csv_columns(map(name_of, panel.detectors)), lineterminator="\n"
    )
    if as_csv:
        writer.writeheader()
    for batch, pictures in batches_of(files):
        large = [one for one in pictures if not is_too_small(one.shape)]
        findings = iter(panel.examine(large) if large else ())
        for (path, _), picture in zip(batch, pictures, strict=True):
            small, scored = is_too_small(picture.shape), scored + 1
            reading = TOO_SMALL if small else read(scores_of(next(findings)), calibrations)
            if as_csv:
                writer.writerow(cells_of(str(path), reading))
            else:
                print(f"{path}: {_in_words(reading)}")
        sys.stdout.flush()
    if scored < len(files):
        complain(f"{len(files) - scored} of {len(files)} could not be read.")
        raise typer.Exit(1)


def _in_words(reading: "Reading") -> str:
    from app.forensics.stats.calibration import SMALLEST_JUDGED

    chances = {"generated": reading.generated, "edited": reading.erased}
    shown = ", ".join(f"{k} {v:.0%}" for k, v in chances.items() if v is not None)
    why_none = "not calibrated" if reading.opinions else f"each side needs {SMALLEST_JUDGED} pixels"
    return f"{reading.verdict} ({shown or why_none})"


def benchmark(
    folder: Labelled,
    out: Annotated[
        Path | None, typer.Option(file_okay=False, help="Also write report.html and results.csv.")
    ] = None,
    fakes: Fakes = "generated",
    only: Only = None,
    weights: Weights = None,
    calibration: CalibrationFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure the detectors on a labelled folder, as the paper does."""
    override_settings(detector_dir=weights)
    calibrations = _calibrations(calibration)
    if outputs := out and Outputs.of("benchmark", out, folder, overwrite=overwrite):
        outputs.check("report.html", "results.csv")
    from app.forensics.benchmark_report import Benchmark
    from app.reports.files import report_file
    from workers.detect.folders import score_labelled
    from workers.detect.panel import Panel

    scored, fingerprints = score_labelled(Panel(only or ()), folder, fakes)
    found = Benchmark(scored, calibrations[fakes], fingerprints)
    for table in found.tables.values():
        print_table(table)
    for warning in found.warnings:
        print(f"Warning: {warning}")
    if outputs:
        report = report_file(f"Detectors on {folder.resolve().name}", found.html())
        outputs.write({"report.html": report, "results.csv": found.csv()})
        print(f"Wrote {outputs.folder / 'report.html'}")


def calibrate(
    folder: Labelled,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help=f"[default: {CALIBRATION}]")
    ] = None,
    fakes: Fakes = "generated",
    only: Only = None,
    weights: Weights = None,
    calibration: CalibrationFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit the probabilities to a labelled folder, for `detect --calibration`."""
    override_settings(detector_dir=weights)
    calibrations = dict(_calibrations(calibration))
    builds_on_it = calibration is not None and calibration.resolve() == CALIBRATION.resolve()
    write = one_file_out("calibrate", out, CALIBRATION, folder, overwrite=overwrite or builds_on_it)
    from app.forensics.stats import fitting
    from app.forensics.stats.calibration import AS_JSON, name_of, rates_in_words
    from workers.detect.folders import score_labelled
    from workers.detect.panel import Panel

    scored, _ = score_labelled(Panel(only or ()), folder, fakes)
    fitted = calibrations[fakes] = fitting.calibrate(
        scored, calibrations[fakes], folder.resolve().name
    )
    write(AS_JSON.dump_json(calibrations, indent=1) + b"\n")
    for label, one in fitted.detectors.items():
        print(f"{name_of(label)}: AUC {one.auc:.2f}, {one.standing}")
    print(
        rates_in_words(fakes, fitted), f"Use it with --calibration {out or CALIBRATION}", sep="\n"
    )


def _calibrations(file: Path | None) -> "Calibrations":
    from pydantic import ValidationError

    from app.forensics.stats.calibration import AS_JSON, shipped_calibrations

    try:
        return shipped_calibrations() | (AS_JSON.validate_json(file.read_bytes()) if file else {})
    except ValidationError as error:
        raise Unreadable(f"{file} is not a file that `deepangel calibrate` wrote.") from error
