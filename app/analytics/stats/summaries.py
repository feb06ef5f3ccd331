"""Descriptive results: the numbers behind the figures and the usage summary."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from app.analytics.stats.answers import Answers
from app.analytics.stats.moderators import MODERATORS
from app.analytics.stats.paper import FAKES

POSITIONS_SHOWN = 50
PLAUSIBLE_SHOWN = 12


def with_interval(counts: pd.DataFrame) -> pd.DataFrame:
    """From `right` and `guesses`: accuracy, and Wilson's 95% interval."""
    low, high = proportion_confint(
        counts["right"].to_numpy(), counts["guesses"].to_numpy(), method="wilson"
    )
    return counts.assign(accuracy=counts["right"] / counts["guesses"], low=low, high=high)


def _counted(rows: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    groups = (
        rows["correct"]
        .astype(int)
        .groupby([rows[name] for name in ([by] if isinstance(by, str) else by)], observed=True)
    )
    return with_interval(groups.agg(guesses="size", right="sum")).reset_index()


def accuracy_by_position(trials: pd.DataFrame) -> pd.DataFrame:
    early = trials.loc[trials["position"] <= POSITIONS_SHOWN, ["position", "correct"]]
    return _counted(early, "position")


def curves(answers: Answers) -> dict[str, pd.DataFrame]:
    """Each arm's accuracy by position."""
    return {
        arm: accuracy_by_position(pd.DataFrame({n: rows[n] for n in ("position", "correct")}))
        for arm, rows in answers.by_arm()
    }


def reached(rows: Answers) -> "pd.Series[int]":
    """How many participants reached each position."""
    totals = np.zeros(rows.people, int)
    totals[rows["participant"]] = np.minimum(rows["participant_trials"], POSITIONS_SHOWN)
    return pd.Series(np.bincount(totals)[::-1].cumsum()[::-1]).iloc[1:]


def pictures(trials: pd.DataFrame, moderated: pd.DataFrame) -> pd.DataFrame:
    """Each erasure's accuracy, with its traits and its side of each picture moderator."""
    traits = ["picture", "object_class", "rating", "mask_share", "delentropy"]
    fake = trials["kind"].isin(FAKES)
    found = _counted(trials.loc[fake, ["picture", "correct"]], "picture")
    found = found.merge(trials.loc[trials["picture"][fake].drop_duplicates().index, traits])
    sides = ["picture", *(name for name, one in MODERATORS.items() if one.of_picture)]
    return found.merge(moderated[sides].drop_duplicates("picture"), how="left")


def accuracy_by_device(moderated: pd.DataFrame) -> pd.DataFrame:
    return _counted(
        moderated.loc[moderated["mobile"] >= 0, ["picture", "mobile", "correct"]],
        ["picture", "mobile"],
    )


def most_plausible(by_picture: pd.DataFrame) -> pd.DataFrame:
    """Ranked by the top of the interval, so that a picture missed twice does not come first."""
    return by_picture.sort_values(["high", "picture"]).head(PLAUSIBLE_SHOWN)


def usage(trials: pd.DataFrame) -> dict[str, float]:
    totals = trials.groupby("participant")["participant_trials"].first()
    tenth = trials.loc[trials["position"] == 10, "elapsed_seconds"]
    return {
        "guesses": len(trials),
        "participants": len(totals),
        "pictures": trials["picture"].nunique(),
        "accuracy": trials["correct"].mean(),
        "participants_with_ten_guesses": int((totals >= 10).sum()),
        "guesses_lower_quartile": totals.quantile(0.25),
        "guesses_median": totals.median(),
        "guesses_upper_quartile": totals.quantile(0.75),
        "median_seconds_to_tenth_guess": tenth.median(),
    }


@dataclass(frozen=True)
class FirstToTenth:
    """Accuracy among those who got as far as `position`, which in a short study is less
    than ten."""

    participants: int
    position: int
    first: float
    tenth: float


def first_to_tenth(answers: Answers) -> dict[str, FirstToTenth]:
    found = {}
    for arm, rows in answers.where(answers["position"] <= 10).by_arm():
        last = int(rows["position"].max(initial=0))
        stayed = rows.where(rows["participant_trials"] >= last)
        first, tenth = (stayed["correct"][stayed["position"] == at] for at in (1, last))
        if last > 1 and len(first) and len(tenth):
            people = np.count_nonzero(np.bincount(stayed["participant"]))
            found[arm] = FirstToTenth(int(people), last, float(first.mean()), float(tenth.mean()))
    return found
