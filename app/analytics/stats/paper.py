"""The regressions of the Deep Angel paper: Tables 1, 2 and 3."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.analytics.stats.effects import Column
from app.analytics.stats.estimator import Fit, Sample
from app.analytics.stats.moderators import MODERATORS, moderator_values

BOTH_EFFECTS = ("participant", "picture")
CORE = ["participant", "picture", "position", "correct"]
ENOUGH_GUESSES = 10
HIGH_QUALITY = 3
FAKES = ("erasure", "generated")
# Twenty curves are drawn, and more people than this do not change how they look.
PEOPLE_IN_CURVES = 8_000


def samples(trials: pd.DataFrame) -> list["pd.Series[bool]"]:
    """The rows of columns (1) to (4). Each narrows the one before."""
    second = (trials["participant_trials"] >= ENOUGH_GUESSES) & trials["kind"].isin(FAKES)
    third = second & ~trials["target_repeated"]
    return [
        pd.Series(True, trials.index),
        second,
        third,
        third & (trials["rating"] <= HIGH_QUALITY),
    ]


def log_position(rows: pd.DataFrame) -> dict[str, Column]:
    return {"log_position": np.log(rows["position"].to_numpy(float))}


def position_dummies(rows: pd.DataFrame, after: int = 1) -> dict[str, Column]:
    position = rows["position"].to_numpy()
    dummies = {f"position_{number}": position == number for number in range(after + 1, 11)}
    return dummies | {"position_over_10": position > 10}


@dataclass(frozen=True)
class MainColumn:
    table1: Fit
    table2: Fit
    first_accuracy: float
    tenth_accuracy: float


def main_columns(trials: pd.DataFrame) -> list[MainColumn]:
    columns = []
    for chosen in samples(trials):
        rows = trials.loc[chosen, CORE]
        sample = Sample(rows, BOTH_EFFECTS)
        first, tenth = (float(rows["correct"][rows["position"] == at].mean()) for at in (1, 10))
        fits = sample.fit(log_position(rows)), fit_positions(sample)
        columns.append(MainColumn(*fits, first, tenth))
    return columns


def fit_positions(sample: Sample, base: int = 1) -> Fit:
    if len(sample.rows) and not (sample.rows["position"] == base).any():
        return Fit(
            len(sample.rows), missing=f"There are no answers at position {base} to compare with."
        )
    return sample.fit(position_dummies(sample.rows, base))


def with_moderators(trials: pd.DataFrame) -> pd.DataFrame:
    """The second sample, with a column for each moderator: 1, 0, or -1 for neither group."""
    second = samples(trials)[1]
    return trials.loc[second, CORE].assign(**moderator_values(trials, second))


def table3(moderated: pd.DataFrame) -> tuple[dict[str, Fit], dict[str, Fit]]:
    """With picture effects, and pooled."""
    first_ten, absorbing, pooled = moderated[moderated["position"] <= 10], {}, {}
    for name, moderator in MODERATORS.items():
        usable = (first_ten[name] >= 0) & (first_ten["position"] >= moderator.from_position)
        rows = first_ten.loc[usable, [*CORE, name]]
        group = rows[name].to_numpy(float)
        if group.all() or not group.any():
            missing = "It needs answers in both of its groups."
            absorbing[name] = pooled[name] = Fit(len(rows), missing=missing)
            continue
        terms = log_position(rows)
        terms |= {"moderator": group, "interaction": terms["log_position"] * group}
        absorbing[name] = Sample(rows, ("picture",)).fit(terms)
        pooled[name] = Sample(rows, ()).fit({"constant": np.ones(len(rows))} | terms)
    return absorbing, pooled


def subgroup_curves(moderated: pd.DataFrame) -> dict[str, list[Fit]]:
    """Equation 2 within each moderator's two groups: first those with the trait, then
    those without."""

    people = moderated["participant"].unique()
    if len(people) > PEOPLE_IN_CURVES:
        spaced = np.linspace(0, len(people) - 1, PEOPLE_IN_CURVES).astype(int)
        moderated = moderated[moderated["participant"].isin(people[spaced])]

    def curve(name: str, value: int) -> Fit:
        # Those who were wrong and then right are compared with their second guess.
        base = 1 if value else MODERATORS[name].from_position
        rows = moderated.loc[(moderated[name] == value) & (moderated["position"] >= base), CORE]
        return fit_positions(Sample(rows, BOTH_EFFECTS), base)

    return {name: [curve(name, 1), curve(name, 0)] for name in MODERATORS}
