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
TemplateName = Annotated[
    str, typer.Option(help="deep-angel, real-or-generated, training, advice or locate.")
]
Effect = Annotated[
    float | None,
    typer.Option(help="The true value of the template's headline [default: a usual one]."),
]
LearningRate = Annotated[
    float | None,
    typer.Option(
        help="deep-angel's effect: accuracy for each unit of log position [default: 0.026]."
    ),
]
SlopeSpread = Annotated[
    float, typer.Option(help="The standard deviation of people's learning rates.")
]
Trials = Annotated[
    int | None,
    typer.Option(help="In each test [default: the template's; deep-angel is open-ended]."),
]
Pictures = Annotated[
    int, typer.Option(help="Erasures in the pool or, for single pictures, fake and real together.")
]
FirstAccuracy = Annotated[float, typer.Option(help="Mean accuracy on the first guess.")]
TwoArms = Annotated[bool, typer.Option("--two-arms", help="Half are in an arm without the effect.")]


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
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FLAG",
            help="Leave out the rows with this flag, or none. Repeat it for each "
            "[default: failed_attention].",
        ),
    ] = None,
    mixed: Annotated[
        bool, typer.Option("--mixed", help="Also fit the mixed model, which takes longer.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Answer a study's question from a file of trials, with tables and figures."""
    from app.analytics.frames import prepared
    from app.analytics.reading import read_trials
    from app.analytics.report import words
    from app.analytics.report.tables import all_tables
    from app.analytics.stats.analysis import analyse

    if outputs := out and Outputs.of("analyze", out, path, overwrite=overwrite):
        outputs.check("report.html", "results.json")
    flags = exclude and [flag for flag in exclude if flag != "none"]
    trials = prepared(read_trials(path, day_first, _meanings(column or [])))
    results = analyse(trials, flags, mixed=mixed)
    if (trials["study"] == "simulated").any():
        complain("Note: These trials are simulated.")
    for note in results.about.notes:
        complain(f"Note: {note}")
    if as_json:
        print(json.dumps(results.as_json(), indent=1))
    else:
        print(*words.answer(results), *words.cautions(results), sep="\n")
        tables = all_tables(results)
        for name in ("headline", "contrasts", "flow", "detection", "table1", "mixed"):
            if name in tables:
                print_table(tables[name])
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
    template: TemplateName = "deep-angel",
    participants: int = 1000,
    effect: Effect = None,
    learning_rate: LearningRate = None,
    slope_spread: SlopeSpread = 0,
    bias_shift: Annotated[
        float, typer.Option(help="For single pictures: how far the criterion moves.")
    ] = 0,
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
    """Write simulated trials with a known effect."""
    scenario = {name: value for name, value in locals().items() if name not in ("out", "overwrite")}
    write = one_file_out("simulate", out, SIMULATED, overwrite=overwrite)
    out = out or SIMULATED
    if out.suffix not in (".csv", ".parquet"):
        raise UserError("--out must end in .csv or .parquet.")
    import pyarrow as pa
    import pyarrow.csv

    from app.analytics.stats import simulation
    from app.analytics.stats.scenario import scenario_from

    rows = simulation.simulate(scenario_from(scenario))
    file = io.BytesIO()
    if out.suffix == ".parquet":
        rows.to_parquet(file)
    else:
        pyarrow.csv.write_csv(pa.Table.from_pandas(rows), file)
    write(file.getvalue())
    print(f"Wrote {len(rows):,} simulated answers by {participants:,} participants to {out}")


def power(
    template: TemplateName = "deep-angel",
    effect: Effect = None,
    learning_rate: LearningRate = None,
    slope_spread: SlopeSpread = 0,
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
    from app.analytics.stats.power import advise
    from app.analytics.stats.scenario import TEMPLATES, scenario_from

    study = scenario_from(scenario)
    advice = advise(study, power)
    print(
        f"About {advice.participants:,} participants{', over both arms' * study.two_arms}, for "
        f"{power:.0%} power in a two-sided test at 5% (by simulation).\n"
        f"The effect is {study.effect:g}: {TEMPLATES[study.template].meaning}.\n\n"
        "Participants  Power"
    )
    for size, reached in advice.curve.items():
        print(f"{size:>12,}  {reached:>5.0%}")
