"""The figures by name. Apart from their drawing, so that a page need not wait for matplotlib."""

from typing import NamedTuple

from app.analytics.stats.analysis import Results
from app.analytics.stats.paper import PEOPLE_IN_CURVES


class FigureInfo(NamedTuple):
    title: str
    caption: str
    inches: tuple[float, float]


FIGURES = {
    "accuracy": FigureInfo(
        "Accuracy by position",
        "Up to the fiftieth trial or until under ten people remain, without controls and practice, "
        "with Wilson's 95% intervals.",
        (5, 3.1),
    ),
    "confidence": FigureInfo(
        "Confidence and accuracy", "With 95% intervals. The line marks chance.", (5, 3)
    ),
    "roc": FigureInfo(
        "ROC curve", "From “surely fake” to “surely real”. The diagonal marks chance.", (5, 3.6)
    ),
    "marginal_effects": FigureInfo(
        "Marginal effects", "Table 2, column (1), with 95% intervals.", (5, 3.1)
    ),
    "distributions": FigureInfo(
        "Accuracy and exposure",
        "How often each erasure was caught, and how many participants reached each position.",
        (5.4, 2.6),
    ),
    "subgroups": FigureInfo(
        "Learning curves by subgroup",
        "Table 2's model within each group of Table 1's column (2), with 95% intervals. "
        f"A larger study is thinned evenly to {PEOPLE_IN_CURVES:,} participants.",
        (5.8, 9),
    ),
    "traits": FigureInfo(
        "Accuracy by picture trait",
        "Each erasure counts once. The legends give the groups' means.",
        (5.8, 6),
    ),
    "plausible": FigureInfo(
        "The most plausible erasures",
        "With Wilson's 95% intervals. The line marks chance.",
        (5, 3.1),
    ),
    "attrition": FigureInfo(
        "Attrition", "The share of participants who gave at least this many answers.", (5, 2.6)
    ),
}


def figures_of(results: Results) -> list[str]:
    applies = {
        "accuracy": True,
        "confidence": "calibration" in results.breakdowns,
        "roc": bool(results.roc),
        "attrition": any(reached.nunique() > 1 for reached in results.attrition.values()),
    }
    return [name for name in FIGURES if applies.get(name, results.pairs is not None)]
