"""People against machines: the detectors play the pairs that participants saw."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from app.ground.templating import templates
from app.reports.plots import COLOURS, plot_url
from app.reports.table import Table

PEOPLE, CHAMPION = "people", "localiser"
TRIAL_COLUMNS = ("position", "kind", "picture", "picture_name", "other_picture", "shape", "correct")
LAST_POSITION = 50
FEWEST_GUESSES, LISTED = 5, 12
FOOLED, NOT_FOOLED = 0.6, 0.8


def played(
    trials: pd.DataFrame, scores: Mapping[tuple[int, str], Mapping[str, float]]
) -> pd.DataFrame:
    """Each erasure trial, and whether each player was right. A detector's tie counts half."""
    table = pd.DataFrame(list(scores.values()), pd.MultiIndex.from_tuples(list(scores)))
    trials = trials[trials["kind"] == "erasure"]
    erased, other = (
        table.reindex(pd.MultiIndex.from_frame(trials[[column, "shape"]])).to_numpy()
        for column in ("picture", "other_picture")
    )
    right = pd.DataFrame((np.sign(erased - other) + 1) / 2, trials.index, table.columns)
    right.insert(0, PEOPLE, trials["correct"])
    keys = ["position", "picture", "picture_name"]
    return right.join(trials[keys]).dropna().set_index(keys)


def by_position(right: pd.DataFrame) -> pd.DataFrame:
    grouped = right.groupby("position")
    return grouped.mean().assign(pairs=grouped.size())


def disagreements(right: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The erasures that fool people and not the localiser, and the other way round."""
    grouped = right[[PEOPLE, CHAMPION]].groupby(["picture", "picture_name"])
    pictures = grouped.mean().assign(guesses=grouped.size()).reset_index()
    pictures = pictures[pictures["guesses"] >= FEWEST_GUESSES]
    return {
        fooled: pictures[(pictures[fooled] <= FOOLED) & (pictures[other] >= NOT_FOOLED)].nsmallest(
            LISTED, fooled
        )
        for fooled, other in ((PEOPLE, CHAMPION), (CHAMPION, PEOPLE))
    }


def report(right: pd.DataFrame, slug: str) -> tuple[str, str]:
    """As HTML, and accuracy by position as CSV."""
    curve, means = by_position(right), right.mean().sort_values(ascending=False)
    rows = [[str(player), f"{share:.1%}"] for player, share in means.items()]
    table = Table("Pairs judged rightly", ["Player", "Accuracy"], rows, curve.reset_index())

    def draw(figure: Figure) -> None:
        axes, shown = figure.subplots(), curve.loc[:LAST_POSITION]
        axes.set_prop_cycle(color=COLOURS)
        margin = 1.96 * np.sqrt(shown[PEOPLE] * (1 - shown[PEOPLE]) / shown["pairs"])
        band = (shown[PEOPLE] - margin).clip(0), (shown[PEOPLE] + margin).clip(upper=1)
        axes.fill_between(shown.index, *band, color=COLOURS[0], alpha=0.15, lw=0)
        for player in sorted(right, key=lambda name: (name != PEOPLE, name != CHAMPION)):
            main = player in (PEOPLE, CHAMPION)
            axes.plot(
                shown[player], "o-" if main else "-", label=player, ms=3, lw=2 if main else 0.7
            )
        axes.set(xlabel="Position", ylabel="Accuracy")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    html = templates.get_template("forensics/versus.html").render(
        pairs=len(right),
        means=means,
        table=table,
        plot=plot_url(draw, (8, 3.8)),
        fooling={name: frame.to_dict("records") for name, frame in disagreements(right).items()},
        slug=slug,
        fewest=FEWEST_GUESSES,
    )
    return html, table.csv()
