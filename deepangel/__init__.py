"""An independent replication of MIT's Deep Angel experiment. These functions are for notebooks.

Each imports what it needs when it is called, so that the command line starts at once.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepangel.shadowing import own_packages

if TYPE_CHECKING:
    import pandas as pd

    from app.analytics.stats.power import Advice

__all__ = ["analyze", "participants_needed", "power_curve", "read_trials", "simulate"]


@own_packages()
def read_trials(
    path: str | Path, *, day_first: bool | None = None, columns: dict[str, str] | None = None
) -> "pd.DataFrame":
    """One row an answer, from a study's export, another tool's, or the 2019 release's folder.

    `columns` says what another tool's columns mean, as {"participant": "subject_id"} does.
    """
    from app.analytics.reading import read_trials

    return read_trials(Path(path), day_first, columns)


@own_packages()
def analyze(
    trials: "pd.DataFrame", *, exclude: list[str] | None = None, mixed: bool = False
) -> "dict[str, pd.DataFrame]":
    """Every table that applies, by name, each as a tidy data frame. `headline` is the answer.

    `exclude` names the flags to leave out, by default `failed_attention`.
    `mixed` adds the mixed model.
    """
    from app.analytics.frames import prepared
    from app.analytics.report.tables import all_tables
    from app.analytics.stats.analysis import analyse

    results = analyse(prepared(trials), exclude, mixed=mixed)
    return {name: table.data for name, table in all_tables(results).items()}


@own_packages()
def simulate(**scenario: Any) -> "pd.DataFrame":
    """Simulated trials. The arguments are those of `deepangel simulate`."""
    from app.analytics.stats import simulation
    from app.analytics.stats.scenario import Scenario

    return simulation.simulate(Scenario(**scenario))


@own_packages()
def participants_needed(power: float = 0.8, **scenario: Any) -> int:
    """How many participants detect the effect with this chance; see `deepangel power`."""
    return _advice(power, scenario).participants


@own_packages()
def power_curve(power: float = 0.8, **scenario: Any) -> dict[int, float]:
    """The power at several numbers of participants around the one that is needed."""
    return _advice(power, scenario).curve


def _advice(power: float, scenario: dict[str, Any]) -> "Advice":
    from app.analytics.stats.power import advise
    from app.analytics.stats.scenario import Scenario

    return advise(Scenario(**scenario), power)
