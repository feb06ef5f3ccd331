"""People against machines: the detectors play the trials that participants saw."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from app.forensics.stats.calibration import Calibrations, Platt, Question, name_of
from app.ground.templating import templates
from app.reports.plots import COLOURS, plot_url
from app.reports.table import Table
from app.tables.experiment import UNSCORED

PEOPLE = "people"
TRIAL_COLUMNS = ("position", "kind", "picture", "picture_name", "other_picture", "shape", "correct")
LAST_POSITION = 50
FEWEST_GUESSES, LISTED = 5, 12
FOOLED, NOT_FOOLED = 0.6, 0.8


def played(
    trials: pd.DataFrame,
    scores: Mapping[tuple[int, str], Mapping[str, float]],
    calibrations: Calibrations,
) -> pd.DataFrame:
    """Each scored trial, and whether each player was right. A detector's tie counts half.

    Of a pair it picks the more suspect. It calls a single picture fake above an even chance.
    """
    table = pd.DataFrame(list(scores.values()), pd.MultiIndex.from_tuples(list(scores)))
    trials = trials[~trials["kind"].isin(UNSCORED)]
    is_single = trials["other_picture"].isna().to_numpy()[:, None]
    trials = trials.assign(other_picture=trials["other_picture"].fillna(0).astype(int))
    target, other = (
        table.reindex(pd.MultiIndex.from_frame(trials[[column, "shape"]])).to_numpy()
        for column in ("picture", "other_picture")
    )
    known = {label: d.platt for one in calibrations.values() for label, d in one.detectors.items()}
    platts = [known.get(label, Platt()) for label in table]
    log_odds = target * [one.slope for one in platts] + [one.offset for one in platts]
    towards_truth = log_odds * np.where(trials["kind"] == "real", -1, 1)[:, None]
    margin = np.where(is_single, towards_truth, target - other)
    right = pd.DataFrame((np.sign(margin) + 1) / 2, trials.index, list(map(name_of, table)))
    right.insert(0, PEOPLE, trials["correct"])
    keys = ["position", "picture", "picture_name"]
    return right.join(trials[keys]).dropna().set_index(keys)


def champion_for(trials: pd.DataFrame, right: pd.DataFrame, calibrations: Calibrations) -> str:
    """The detector that was made for most of the study's fakes, chosen before seeing it play."""
    kinds = trials["kind"]
    question: Question = (
        "generated" if (kinds == "generated").sum() > (kinds == "erasure").sum() else "erased"
    )
    trusted = (name_of(label) for label in calibrations[question].counted)
    return str(next((name for name in trusted if name in right), right.columns[1]))


def by_position(right: pd.DataFrame) -> pd.DataFrame:
    grouped = right.groupby("position")
    return grouped.mean().assign(pairs=grouped.size())


def disagreements(right: pd.DataFrame, champion: str) -> dict[str, pd.DataFrame]:
    """The pictures that fool people and not the champion, and the other way round."""
    grouped = right[[PEOPLE, champion]].groupby(["picture", "picture_name"])
    pictures = grouped.mean().assign(guesses=grouped.size()).reset_index()
    pictures = pictures[pictures["guesses"] >= FEWEST_GUESSES]
    return {
        fooled: pictures[(pictures[fooled] <= FOOLED) & (pictures[other] >= NOT_FOOLED)].nsmallest(
            LISTED, fooled
        )
        for fooled, other in ((PEOPLE, champion), (champion, PEOPLE))
    }


def report(right: pd.DataFrame, champion: str, slug: str) -> tuple[str, str]:
    """As HTML, and accuracy by position as CSV."""
    curve, means = by_position(right), right.mean().sort_values(ascending=False)
    rows = [[str(player), f"{share:.1%}"] for player, share in means.items()]
    table = Table("Trials judged rightly", ["Player", "Accuracy"], rows, curve.reset_index())

    def draw(figure: Figure) -> None:
        axes, shown = figure.subplots(), curve.loc[:LAST_POSITION]
        axes.set_prop_cycle(color=COLOURS)
        margin = 1.96 * np.sqrt(shown[PEOPLE] * (1 - shown[PEOPLE]) / shown["pairs"])
        band = (shown[PEOPLE] - margin).clip(0), (shown[PEOPLE] + margin).clip(upper=1)
        axes.fill_between(shown.index, *band, color=COLOURS[0], alpha=0.15, lw=0)
        for player in sorted(right, key=lambda name: (name != PEOPLE, name != champion)):
            main = player in (PEOPLE, champion)
            axes.plot(
                shown[player], "o-" if main else "-", label=player, ms=3, lw=2 if main else 0.7
            )
        axes.set(xlabel="Position", ylabel="Accuracy")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    html = templates.get_template("forensics/versus.html").render(
        trials=len(right),
        champion=champion,
        means=means,
        table=table,
        plot=plot_url(draw, (8, 3.8)),
        fooling={
            name: frame.to_dict("records") for name, frame in disagreements(right, champion).items()
        },
        slug=slug,
        fewest=FEWEST_GUESSES,
    )
    return html, table.csv()
