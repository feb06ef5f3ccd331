"""The lab's plots. Each draws on a figure that it is given."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from app.reports.plots import COLOURS
from workers.arrays import Floats
from workers.embed import scattering
from workers.embed.collection import Collection
from workers.embed.inversion import DIRECT, ENSEMBLE, SINGLE, Moved
from workers.embed.separation import Separation

PANELS = ("Greyscale", "Resolution 56 px", "Crop 40%", "Crop 10%")
ORDERS_SCALE = 4


def components(figure: Figure, found: Separation) -> None:
    variance, apart = figure.subplots(1, 2)
    numbers = np.arange(1, len(found.auc) + 1)
    variance.bar(numbers, found.explained, color=COLOURS[2])
    variance.yaxis.set_major_formatter(PercentFormatter(1))
    variance.set(title="Variance explained", xlabel="Component", xticks=numbers)
    colours = [COLOURS[0] if k - 1 in found.separating else "#bbb" for k in numbers]
    apart.bar(numbers, found.auc - 0.5, bottom=0.5, color=colours)
    apart.axhline(found.chance_limit, color="black", ls="--", lw=0.8, label="Limit of chance")
    apart.set(title="Separation (AUC)", xlabel="Component", xticks=numbers, ylim=(0.5, 1))
    apart.legend()


def _cloud(
    axes: Axes, places: Floats, pictures: Collection, pair: Sequence[int], alpha: float
) -> None:
    for side, title in enumerate(pictures.titles):
        across, up = places[pictures.second == side][:, pair].T
        axes.scatter(
            across, up, 7, color=COLOURS[side], marker="os"[side], alpha=alpha, lw=0, label=title
        )
    axes.set(xlabel=f"PC{pair[0] + 1}", xticks=[], yticks=[])


def _pair(found: Separation) -> tuple[int, int]:
    return found.leading, 0 if found.leading else 1


def changed(
    figure: Figure, pictures: Collection, found: Separation, places: dict[str, Floats]
) -> None:
    panels = figure.subplots(1, len(PANELS), sharex=True, sharey=True)
    for axes, name in zip(panels, PANELS, strict=True):
        across, up = found.coordinates[:, _pair(found)].T
        axes.scatter(across, up, s=5, color="#ddd", lw=0)
        _cloud(axes, places[name], pictures, _pair(found), 0.7)
        axes.set_title(name)
    panels[0].set_ylabel(f"PC{_pair(found)[1] + 1}")


def orders(figure: Figure, pictures: Collection, coefficients: Floats) -> None:
    paths = scattering.by_order(coefficients, ORDERS_SCALE)
    level, variation = figure.subplots(2, 1, sharex=True)
    for side, title in enumerate(pictures.titles):
        mine = [np.abs(values[pictures.second == side]) + 1e-7 for values in paths.values()]
        measures = {
            level: [x.mean(1) for x in mine],
            variation: [x.std(1) / x.mean(1) for x in mine],
        }
        for axes, values in measures.items():
            axes.boxplot(
                values,
                positions=np.arange(len(paths)) + 0.36 * side - 0.18,
                widths=0.3,
                showfliers=False,
                patch_artist=True,
                boxprops={"facecolor": COLOURS[side], "linewidth": 0},
                medianprops={"color": "white"},
                label=f" {title}",  # a leading underscore would hide it
            )
    level.set(title="Mean coefficient", yscale="log")
    # The default labels are TeX, which is off so that users' titles stay text.
    level.yaxis.set_major_formatter("{x:g}")
    level.minorticks_off()
    level.legend()
    variation.set(title="Spatial coefficient of variation", xlabel="Order, and scales on the path")
    variation.set_xticks(range(len(paths)), list(paths))


def paths(figure: Figure, pictures: Collection, found: Separation, moved: Sequence[Moved]) -> None:
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, method in zip(panels, (DIRECT, SINGLE, ENSEMBLE), strict=True):
        _cloud(axes, found.coordinates, pictures, _pair(found), 0.3)
        for path in (one.path[:, _pair(found)] for one in moved if one.method == method):
            axes.plot(*path.T, color="black", lw=1, marker="o", ms=4, mfc="white", markevery=[0])
            axes.plot(*path[-1], "o", color="black", ms=3)
        axes.set_title(method)
    panels[0].set_ylabel(f"PC{_pair(found)[1] + 1}")
