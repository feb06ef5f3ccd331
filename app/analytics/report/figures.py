"""The figures. Each draws on a figure that it is given."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from app.analytics.report.figure_list import FIGURES
from app.analytics.stats.analysis import PairResults, Results
from app.analytics.stats.estimator import Fit
from app.analytics.stats.moderators import MODERATORS
from app.analytics.stats.power import Advice
from app.analytics.stats.summaries import POSITIONS_SHOWN, most_plausible
from app.reports.plots import COLOURS, drawn, plot_url


def render(results: Results, name: str, file_format: str) -> bytes:
    def draw(figure: Figure) -> None:
        if name in _OF_ANY_STUDY:
            _OF_ANY_STUDY[name](figure.subplots(), results)
        elif results.pairs:
            _OF_PAIRS[name](figure, results.pairs)

    return drawn(draw, FIGURES[name].inches, file_format)


def power_curve(advice: Advice, wanted: float) -> str:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot(list(advice.curve), list(advice.curve.values()), "o-", color=COLOURS[0])
        axes.axhline(wanted, color=COLOURS[2], linewidth=0.5)
        axes.axvline(advice.participants, color=COLOURS[2], linewidth=0.5)
        axes.set(xlabel="Participants", ylabel="Power", xlim=0, ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))

    return plot_url(draw, (5, 2.8))


def _legend_above(axes: Axes, title: str = "") -> None:
    """Outside the plot, where it can cover no curve."""
    handles = [*axes.lines, *axes.patches]
    handles = [one for one in handles if not str(one.get_label()).startswith("_child")]
    labels = [str(one.get_label())[:40] for one in handles]
    if len(handles) > 1 or (handles and title):
        columns = max(1, (36 if title else 70) // (5 + max(map(len, labels))))
        axes.legend(
            handles,
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            borderpad=0,
            borderaxespad=0.3,
            handlelength=1.2,
            columnspacing=1,
        )
        axes.set_title(title, pad=4 + 12 * math.ceil(len(handles) / columns))
    else:
        axes.set_title(title)


def _positions(axes: Axes, measure: str) -> None:
    axes.set(xlabel="Position", ylabel=measure)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))


def _curve(
    axes: Axes, x: Any, y: Any, band: tuple[Any, Any], colour: str, label: str | None
) -> None:
    axes.fill_between(x, *band, color=colour, alpha=0.15, linewidth=0)
    axes.plot(x, y, "o-", color=colour, markersize=3, linewidth=1.2, label=label)


def _accuracy(axes: Axes, results: Results) -> None:
    for (arm, rows), colour in zip(results.curves.items(), cycle(COLOURS)):
        rows = rows[rows["guesses"] >= min(10, rows["guesses"].max())]
        # A gap, such as practice, is left open.
        rows = rows.set_index("position").reindex(range(1, POSITIONS_SHOWN + 1))
        _curve(axes, rows.index, rows["accuracy"], (rows["low"], rows["high"]), colour, arm)
    _legend_above(axes)
    _positions(axes, "Guesses that were right")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


def _confidence(axes: Axes, results: Results) -> None:
    table = results.breakdowns["calibration"]
    levels = sorted(set(table["group"]), key=lambda band: float(band.partition("–")[0]))
    for arm, colour in zip(results.curves, cycle(COLOURS)):
        rows = table[table["arm"] == arm]
        at = rows["group"].map(levels.index).astype(int)
        _curve(axes, at, rows["estimate"], (rows["low"], rows["high"]), colour, arm)
    _legend_above(axes)
    axes.axhline(0.5, color=COLOURS[2], linewidth=0.5)
    axes.set_ylim(top=1)
    axes.set_xticks(range(len(levels)), levels)
    axes.set(xlabel="Confidence", ylabel="Guesses that were right")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


def _roc(axes: Axes, results: Results) -> None:
    for arm, colour in zip(results.curves, cycle(COLOURS)):
        if arm in results.roc:
            axes.plot(*results.roc[arm], "o-", color=colour, markersize=3, linewidth=1.2, label=arm)
    _legend_above(axes)
    axes.axline((0, 0), slope=1, color=COLOURS[2], linewidth=0.5)
    axes.set(xlabel="False alarms", ylabel="Hits", aspect="equal")


def _effects_curve(axes: Axes, fit: Fit, colour: str, label: str | None = None) -> None:
    """The last point, at 11, stands for all later positions."""
    places = dict(zip(fit.terms, range(12 - len(fit.terms), 12), strict=True))
    found = {places[name]: estimate for name in fit.terms if (estimate := fit.estimate(name))}
    if found:
        at = [min(places.values()) - 1, *found]
        low, high = 100 * np.array([(0, 0), *(estimate.interval for estimate in found.values())]).T
        _curve(axes, at, (low + high) / 2, (low, high), colour, label)


def _finish_effects(axes: Axes) -> None:
    if not axes.lines:
        _say_empty(axes)
        return
    axes.axhline(0, color=COLOURS[2], linewidth=0.5)
    axes.set_xticks([1, 3, 5, 7, 9, 11], ["1", "3", "5", "7", "9", ">10"])


def _say_empty(axes: Axes) -> None:
    axes.text(0.5, 0.5, "Too little data", ha="center", color=COLOURS[2], transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def _marginal_effects(figure: Figure, results: PairResults) -> None:
    axes = figure.subplots()
    _effects_curve(axes, results.main[0].table2, COLOURS[0])
    axes.set(xlabel="Position", ylabel="Gain over the first guess (points)")
    _finish_effects(axes)


def _distributions(figure: Figure, results: PairResults) -> None:
    left, right = figure.subplots(1, 2)
    _histogram(left, results.pictures["accuracy"], COLOURS[0])
    left.set(xlabel="Guesses that caught the erasure", ylabel="Erasures")
    reached = results.reached
    right.bar(reached.index, reached, color=COLOURS[0])
    _positions(right, "Participants")


def _histogram(
    axes: Axes, accuracy: "pd.Series[float]", colour: str, label: str | None = None
) -> None:
    counts, edges = np.histogram(accuracy, bins=25, range=(0, 1))
    axes.stairs(counts, edges, fill=True, color=colour, alpha=0.55 if label else 1, label=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))


def _subgroups(figure: Figure, results: PairResults) -> None:
    for axes, (name, fits) in zip(
        figure.subplots(5, 2).flat, results.subgroups.items(), strict=True
    ):
        moderator = MODERATORS[name]
        for fit, colour, label in zip(fits, COLOURS, moderator.groups, strict=False):
            _effects_curve(axes, fit, colour, label)
        _legend_above(axes, moderator.title + " (descriptive)" * moderator.from_outcome)
        _finish_effects(axes)
    figure.supxlabel("Position", fontsize=9)
    figure.supylabel("Gain over the first guess (points)", fontsize=9)


def _traits(figure: Figure, results: PairResults) -> None:
    names = ("high_quality", "small_mask", "low_entropy", "one_object", "has_person", "mobile")
    for axes, name in zip(figure.subplots(3, 2).flat, names, strict=True):
        pictures = results.by_device if name == "mobile" else results.pictures
        for value, colour, label in zip((1, 0), COLOURS, MODERATORS[name].groups, strict=False):
            if len(accuracy := pictures["accuracy"][pictures[name] == value]):
                _histogram(axes, accuracy, colour, f"{label}: {accuracy.mean():.0%}")
        _legend_above(axes, MODERATORS[name].title)
        if not axes.patches:
            _say_empty(axes)
    figure.supxlabel("Guesses that caught the erasure", fontsize=9)
    figure.supylabel("Erasures", fontsize=9)


def _plausible(figure: Figure, results: PairResults) -> None:
    axes, best = figure.subplots(), most_plausible(results.pictures)
    rows = np.arange(len(best))
    axes.hlines(rows, best["low"], best["high"], color=COLOURS[0], alpha=0.4, linewidth=3)
    axes.plot(best["accuracy"], rows, "o", color=COLOURS[0], markersize=4)
    axes.axvline(0.5, color=COLOURS[2], linewidth=0.5)
    axes.set_yticks(rows, [str(picture)[-32:] for picture in best["picture"]])
    axes.set(xlabel="Guesses that caught the erasure", ylabel="Picture")
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))


def _attrition(axes: Axes, results: Results) -> None:
    for (arm, reached), colour in zip(results.attrition.items(), cycle(COLOURS)):
        axes.step(reached.index, reached / reached.max(), where="post", color=colour, label=arm)
    _legend_above(axes)
    _positions(axes, "Participants still playing")
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


_OF_ANY_STUDY = {
    "accuracy": _accuracy,
    "confidence": _confidence,
    "roc": _roc,
    "attrition": _attrition,
}
_OF_PAIRS = {
    "marginal_effects": _marginal_effects,
    "distributions": _distributions,
    "subgroups": _subgroups,
    "traits": _traits,
    "plausible": _plausible,
}
