"""The benchmark as tables and plots."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from app.forensics.fingerprints import spectrum_png
from app.forensics.stats.benchmark import (
    FEW_SHOT,
    VERDICT,
    columns_of,
    giveaways,
    results_of,
    was_fitted_on,
)
from app.forensics.stats.calibration import Calibration
from app.forensics.stats.metrics import Array
from app.forensics.stats.scored import CONDITIONS, ScoredSet
from app.ground.templating import templates
from app.reports.files import data_url
from app.reports.plots import COLOURS, plot_url
from app.reports.table import NOTHING, Table

MEASURES = {"auc": "AUC", "accuracy": "Accuracy"}


class Benchmark:
    def __init__(
        self, scored: ScoredSet, calibration: Calibration, fingerprints: Mapping[str, Array]
    ) -> None:
        self.scored, self.calibration, self.fingerprints = scored, calibration, fingerprints
        self.results, self.warnings = results_of(scored, calibration), giveaways(scored)
        if was_fitted_on(scored, calibration):
            self.warnings.append(
                "The verdict is left out: it was calibrated on some of these pictures."
            )
        self.tables = {
            f"{measure}-{condition}": self._table(measure, condition)
            for measure in MEASURES
            for condition in CONDITIONS
        }

    def _table(self, measure: str, condition: str) -> Table:
        def percent(value: float) -> str:
            return NOTHING if pd.isna(value) else f"{100 * value:.1f}"

        shown = self.results[self.results["condition"] == condition]
        if measure == "auc":  # which a calibration cannot change
            shown = shown[shown["detector"] != FEW_SHOT]
        rows = []
        for (generator, count), cells in shown.groupby(["generator", "pictures"], sort=False):
            ends = cells[[f"{measure}_low", f"{measure}_high"]].to_numpy()
            rows.append([f"{generator} ({count:,})", *map(percent, cells[measure])])
            rows.append(
                ["", *("" if pd.isna(a) else f"{100 * a:.0f}–{100 * b:.0f}" for a, b in ends)]
            )
        header = ["Generator", *shown["detector"].unique()]
        return Table(f"{MEASURES[measure]} in %, {condition}", header, rows, self.results)

    def _curves(self, figure: Figure) -> None:
        for axes, condition in zip(figure.subplots(1, 2, sharey=True), CONDITIONS, strict=True):
            axes.set_prop_cycle(color=COLOURS)
            for name, scores in columns_of(self.scored, condition, self.calibration).items():
                style = {"color": "black", "linestyle": "--"} if name == VERDICT else {}
                axes.plot(*roc_curve(self.scored.fake, scores)[:2], label=name, lw=1.2, **style)
            axes.plot([0, 1], [0, 1], color="#ccc", lw=0.8, zorder=0)
            axes.set(title=condition.capitalize(), xlabel="Real pictures flagged", aspect=1)
        figure.axes[0].set_ylabel("Fakes caught")
        figure.axes[1].legend(loc="lower right")

    def html(self) -> str:
        return templates.get_template("forensics/benchmark.html").render(
            warnings=self.warnings,
            reals=int((~self.scored.fake).sum()),
            fakes=int(self.scored.fake.sum()),
            tables=self.tables,
            curves=plot_url(self._curves, (8, 4.2)),
            fingerprints={
                name: data_url(spectrum_png(power), "image/png")
                for name, power in sorted(self.fingerprints.items())
            },
        )

    def csv(self) -> str:
        return next(iter(self.tables.values())).csv()
