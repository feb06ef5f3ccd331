"""Analysis, simulation and power, with no server."""

import io
import json
from pathlib import Path
from typing import Annotated

import typer

from app.ground.errors import UserError
from app.ground.writing import Outputs
from deepangel.terminal import Overwrite, complain, one_file_out, print_table

SIMULATED = Path("simulated.csv")
LearningRate = Annotated[
    float, typer.Option(help="The gain in accuracy for each unit of log position.")
]
Trials = Annotated[int | None, typer.Option(help="A fixed length. Without it, play is open-ended.")]
Pictures = Annotated[int, typer.Option(help="Erasures in the pool.")]
FirstAccuracy = Annotated[float, typer.Option(help="Mean accuracy on the first guess.")]
TwoArms = Annotated[
    bool, typer.Option("--two-arms", help="Half get no feedback, and do not learn.")
]


def analyze(
    path: Annotated[
        Path,
        typer.Argument(
            exists=True,
            help="A study's export, jsPsych's or oTree's, or the 2019 release's folder.",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write the report, tables and figures here."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2019.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MEANING=NAME",
            help="What a column means, as in participant=subject_id. Repeat it for each.",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Produce the paper's tables and figures from a file of trials."""
    from app.analytics.frames import prepared
    from app.analytics.reading import read_trials
    from app.analytics.report.tables import all_tables
    from app.analytics.report.words import reading
    from app.analytics.stats.analysis import analyse

    if outputs := out and Outputs.of("analyze", out, path, overwrite=overwrite):
        outputs.check("report.html", "results.json")
    results = analyse(prepared(read_trials(path, day_first, _meanings(column or []))))
    for note in results.about.notes:
        complain(f"Note: {note}")
    if as_json:
        print(json.dumps(results.as_json(), indent=1))
    else:
        print(*reading(results), sep="\n")
        tables = all_tables(results)
        print_table(tables["table1"])
        if "published" in tables:
            print_table(tables["published"], first_rows=4)
    if outputs:
        from app.analytics.report.document import all_files

        outputs.write(dict(all_files(results)))
        complain(f"The report is {outputs.folder / 'report.html'}")


def _meanings(options: list[str]) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for option in options:
        meaning, _, name = option.partition("=")
        if not name.strip():
            raise UserError(
                f"--column {option} must be MEANING=NAME, as participant=subject_id is."
            )
        if meanings.setdefault(meaning, name) != name:
            raise UserError(f"--column gives two columns for {meaning}.")
    return meanings


def simulate(
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help=f"A .csv or .parquet file [default: {SIMULATED}]."),
    ] = None,
    participants: int = 1000,
    learning_rate: LearningRate = 0.026,
    trials: Trials = None,
    pictures: Pictures = 440,
    first_accuracy: FirstAccuracy = 0.72,
    quit_after_hit: Annotated[
        float | None, typer.Option(help="[default: 0.07, or 0 at a fixed length]")
    ] = None,
    quit_after_miss: Annotated[float | None, typer.Option(help="[default: as after a hit]")] = None,
    control_share: float = 0,
    two_arms: TwoArms = False,
    seed: int = 0,
    overwrite: Overwrite = False,
) -> None:
    """Write simulated trials with a known learning rate and quitting rule."""
    scenario = {name: value for name, value in locals().items() if name not in ("out", "overwrite")}
    write = one_file_out("simulate", out, SIMULATED, overwrite=overwrite)
    out = out or SIMULATED
    if out.suffix not in (".csv", ".parquet"):
        raise UserError("--out must end in .csv or .parquet.")
    import pyarrow as pa
    import pyarrow.csv

    from app.analytics.stats import simulation

    rows = simulation.simulate(simulation.scenario_from(scenario))
    file = io.BytesIO()
    if out.suffix == ".parquet":
        rows.to_parquet(file)
    else:
        pyarrow.csv.write_csv(pa.Table.from_pandas(rows), file)
    write(file.getvalue())
    print(f"Wrote {len(rows):,} simulated answers by {participants:,} participants to {out}")


def power(
    learning_rate: LearningRate = 0.026,
    trials: Trials = None,
    pictures: Pictures = 440,
    first_accuracy: FirstAccuracy = 0.72,
    two_arms: TwoArms = False,
    power: Annotated[
        float, typer.Option(min=0.5, max=0.99, help="The chance of detecting the effect.")
    ] = 0.8,
) -> None:
    """Say how many participants a study needs."""
    scenario = {name: value for name, value in locals().items() if name != "power"}
    from app.analytics.stats import simulation

    needed = simulation.participants_needed(simulation.scenario_from(scenario), power)
    print(
        f"About {needed:,} participants, for {power:.0%} power in a two-sided test at 5% (by "
        "simulation)."
    )
