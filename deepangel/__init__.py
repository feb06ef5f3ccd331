"""An independent replication of MIT's Deep Angel experiment. These functions are for notebooks.

Each imports what it needs when it is called, so that the command line starts at once.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepangel.shadowing import own_packages

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["analyze", "participants_needed", "read_trials", "simulate"]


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
def analyze(trials: "pd.DataFrame") -> "dict[str, pd.DataFrame]":
    """Every table by name, each as a tidy data frame."""
    from app.analytics.frames import prepared
    from app.analytics.report.tables import all_tables
    from app.analytics.stats.analysis import analyse

    return {name: table.data for name, table in all_tables(analyse(prepared(trials))).items()}


@own_packages()
def simulate(**scenario: Any) -> "pd.DataFrame":
    """Simulated trials. The arguments are those of `deepangel simulate`."""
    from app.analytics.stats import simulation

    return simulation.simulate(simulation.Scenario(**scenario))


@own_packages()
def participants_needed(power: float = 0.8, **scenario: Any) -> int:
    """How many participants detect the scenario's learning rate with this chance."""
    from app.analytics.stats import simulation

    return simulation.participants_needed(simulation.Scenario(**scenario), power)
