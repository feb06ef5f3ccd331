"""The paper's figures, and the attrition curve. Each draws on a figure that it is given."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from app.analytics.report.figure_list import FIGURES
from app.analytics.stats.analysis import Results
from app.analytics.stats.estimator import Fit
from app.analytics.stats.moderators import MODERATORS
from app.analytics.stats.summaries import most_plausible
from app.reports.plots import COLOURS, drawn


def render(results: Results, name: str, file_format: str) -> bytes:
    return drawn(lambda figure: _DRAWINGS[name](figure, results), FIGURES[name].inches, file_format)


def _positions(axes: Axes, measure: str) -> None:
    axes.set(xlabel="Position", ylabel=measure)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _accuracy_curve(axes: Axes, rows: pd.DataFrame, colour: str, label: str | None = None) -> None:
    axes.fill_between(
        rows["position"], rows["low"], rows["high"], color=colour, alpha=0.15, linewidth=0
    )
    axes.plot(
        rows["position"],
        rows["accuracy"],
        "o-",
        color=colour,
        markersize=3,
        linewidth=1.2,
        label=label,
    )


def _accuracy(figure: Figure, results: Results) -> None:
    axes = figure.subplots()
    arms = results.by_arm.groupby("arm", observed=True)
    if len(arms) > 1:
        for (arm, rows), colour in zip(arms, COLOURS, strict=False):
            _accuracy_curve(axes, rows, colour, f"Arm: {arm}")
        axes.legend(loc="lower right")
    else:
        _accuracy_curve(axes, results.by_position, COLOURS[0])
    _positions(axes, "Guesses that were right")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


def _effects_curve(axes: Axes, fit: Fit, colour: str, label: str | None = None) -> None:
    """The last point, at 11, stands for all later positions."""
    places = dict(zip(fit.terms, range(12 - len(fit.terms), 12), strict=True))
    found = {places[name]: estimate for name in fit.terms if (estimate := fit.estimate(name))}
    if found:
        at = [min(places.values()) - 1, *found]
        low, high = 100 * np.array([(0, 0), *(estimate.interval for estimate in found.values())]).T
        axes.fill_between(at, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(
            at, (low + high) / 2, "o-", color=colour, markersize=3, linewidth=1.2, label=label
        )


def _finish_effects(axes: Axes) -> None:
    if not axes.lines:
        _say_empty(axes)
        return
    axes.axhline(0, color=COLOURS[2], linewidth=0.5)
    axes.set_xticks([1, 3, 5, 7, 9, 11], ["1", "3", "5", "7", "9", ">10"])


def _say_empty(axes: Axes) -> None:
    axes.text(0.5, 0.5, "Too little data", ha="center", color=COLOURS[2], transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def _marginal_effects(figure: Figure, results: Results) -> None:
    axes = figure.subplots()
    _effects_curve(axes, results.main[0].table2, COLOURS[0])
    axes.set(xlabel="Position", ylabel="Gain over the first guess (points)")
    _finish_effects(axes)


def _distributions(figure: Figure, results: Results) -> None:
    left, right = figure.subplots(1, 2)
    _histogram(left, results.pictures["accuracy"], COLOURS[0])
    left.set(xlabel="Guesses that caught the erasure", ylabel="Erasures")
    right.bar(results.attrition["position"], results.attrition["participants"], color=COLOURS[0])
    _positions(right, "Participants")


def _histogram(
    axes: Axes, accuracy: "pd.Series[float]", colour: str, label: str | None = None
) -> None:
    counts, edges = np.histogram(accuracy, bins=25, range=(0, 1))
    axes.stairs(counts, edges, fill=True, color=colour, alpha=0.55 if label else 1, label=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))


def _subgroups(figure: Figure, results: Results) -> None:
    for axes, (name, fits) in zip(
        figure.subplots(5, 2).flat, results.subgroups.items(), strict=True
    ):
        moderator = MODERATORS[name]
        for fit, colour, label in zip(fits, COLOURS, moderator.groups, strict=False):
            _effects_curve(axes, fit, colour, label)
        if axes.lines:
            axes.legend(loc="best")
        axes.set_title(moderator.title + " (descriptive)" * moderator.from_outcome)
        _finish_effects(axes)
    figure.supxlabel("Position", fontsize=9)
    figure.supylabel("Gain over the first guess (points)", fontsize=9)


def _traits(figure: Figure, results: Results) -> None:
    names = ("high_quality", "small_mask", "low_entropy", "one_object", "has_person", "mobile")
    for axes, name in zip(figure.subplots(3, 2).flat, names, strict=True):
        pictures = results.by_device if name == "mobile" else results.pictures
        for value, colour, label in zip((1, 0), COLOURS, MODERATORS[name].groups, strict=False):
            if len(accuracy := pictures["accuracy"][pictures[name] == value]):
                _histogram(axes, accuracy, colour, f"{label}: {accuracy.mean():.0%}")
        axes.legend(loc="upper left") if axes.patches else _say_empty(axes)
        axes.set_title(MODERATORS[name].title)
    figure.supxlabel("Guesses that caught the erasure", fontsize=9)
    figure.supylabel("Erasures", fontsize=9)


def _plausible(figure: Figure, results: Results) -> None:
    axes, best = figure.subplots(), most_plausible(results.pictures)
    rows = np.arange(len(best))
    axes.hlines(rows, best["low"], best["high"], color=COLOURS[0], alpha=0.4, linewidth=3)
    axes.plot(best["accuracy"], rows, "o", color=COLOURS[0], markersize=4)
    axes.axvline(0.5, color=COLOURS[2], linewidth=0.5)
    axes.set_yticks(rows, [str(picture)[-32:] for picture in best["picture"]])
    axes.set(xlabel="Guesses that caught the erasure", ylabel="Picture")
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))


def _attrition(figure: Figure, results: Results) -> None:
    axes = figure.subplots()
    axes.step(
        results.attrition["position"], results.attrition["share"], where="post", color=COLOURS[0]
    )
    _positions(axes, "Participants still playing")
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


_DRAWINGS: dict[str, Callable[[Figure, Results], None]] = {
    "accuracy": _accuracy,
    "marginal_effects": _marginal_effects,
    "distributions": _distributions,
    "subgroups": _subgroups,
    "traits": _traits,
    "plausible": _plausible,
    "attrition": _attrition,
}
