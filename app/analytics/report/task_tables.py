"""The headline, the flow of participants, the mixed model and each task's measures, as tables."""

import pandas as pd

from app.analytics.report.fit_cells import listed, p_value, why_not
from app.analytics.report.methods import MEASURED_AS, TWO_WAY, excluded_in_words
from app.analytics.stats.analysis import Results
from app.analytics.stats.breakdowns import FEWEST_PICTURES, MOST_LEVELS
from app.analytics.stats.estimator import Estimate
from app.analytics.stats.headline import QUESTIONS, Comparison
from app.analytics.stats.mixed import Mixed
from app.reports.table import NOTHING, Table, decimal

FLOW_TITLES = {
    "consented": "Consented",
    "screened_out": "Screened out",
    "withdrew": "Withdrew",
    "did_not_finish": "Did not finish",
    "completed": "Completed",
    "answered": "Gave answers",
    "excluded": "Excluded",
    "analysed": "Analysed",
}
MEASURE_TITLES = {
    "hits": "Hits",
    "false_alarms": "False alarms",
    "d_prime": "d′",
    "criterion": "Criterion",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "area": "Fake against real",
    "confidence_area": "Right against wrong",
    "seconds": "Seconds",
    "before": "Right before",
    "detector": "Advice right",
    "after": "Right after",
    "helped": "Helped",
    "misled": "Misled",
    "followed_right": "Took good advice",
    "followed_wrong": "Took bad advice",
    "click_hit": "On the edit",
    "click_chance": "By chance",
}
_TAGS = (
    f"Blocks, sources and tags with up to {MOST_LEVELS} values are listed, but not tags with under "
    f"{FEWEST_PICTURES} pictures to a value."
)
_SIGNALS = (
    "A hit is a fake called fake, and a false alarm is a real picture called fake. d′ is how well "
    "the two are told apart, whatever the bias. The criterion is the bias: above zero, people lean "
    "towards “real”. Balanced accuracy weighs fake and real pictures equally."
)
_INTERVALS = "Each 95% interval stands under its estimate."
BREAKDOWNS = {
    "change": (
        "Change from pre-test to post-test",
        "Among participants with answers in both. One arm's change includes any difference "
        "between the two tests' pictures, which the difference between arms takes out.",
    ),
    "advice": (
        "What the advice did",
        "Helped and misled are the shares of all answers that went from wrong to right, and from "
        "right to wrong. Advice can be taken only where it went against the first answer.",
    ),
    "clicks": ("Clicks", "The share of clicks that fell on the edit, and that random ones would."),
    "detection": (
        "Hits, false alarms, d′ and criterion",
        _SIGNALS,
        _TAGS,
        "A group of fakes alone is set against all the real pictures of its arm and test.",
    ),
    "trend": ("Slopes on log position", "From probit regressions for fake and for real pictures."),
    "pair_accuracy": ("Accuracy on pairs", _TAGS),
    "calibration": ("Accuracy at each level of confidence",),
    "roc": (
        "Area under the ROC curve",
        "How well answers weighted by confidence sort fake from real, and how well confidence "
        "sorts right answers from wrong ones. Chance is 0.5.",
    ),
    "times": ("Response times", "Geometric means, for right and for wrong answers."),
}


def task_tables(results: Results) -> dict[str, Table | None]:
    found, unexcluded = results.headline, results.without_exclusions
    title = QUESTIONS[found.measure].title
    return {
        "headline": _compared(title, found, arms=True, contrasts=False),
        "contrasts": _compared("Difference between arms", found, arms=False, contrasts=True),
        "without_exclusions": _compared(
            f"{title}, without exclusions", unexcluded, arms=True, contrasts=True
        )
        if unexcluded
        else None,
        "flow": _flow(results),
        "arms": listed(
            "The arms compared on each measure",
            results.arms,
            "Other measures than the headline leave out controls, pre-tests and practice.",
            TWO_WAY,
        ),
        "mixed": _mixed(results.mixed) if results.mixed else None,
        **{
            name: _breakdown(data, len(found.arms) > 1, *BREAKDOWNS[name])
            for name, data in results.breakdowns.items()
        },
    }


def _compared(title: str, found: Comparison, *, arms: bool, contrasts: bool) -> Table | None:
    estimates = (found.arms if arms else {}) | (found.differences().terms if contrasts else {})
    if not arms and not estimates:
        return None
    digits = 2 if found.measure.endswith("d_prime") else 3
    rows = [
        [
            label,
            decimal(one.coef, digits),
            " to ".join(decimal(end, digits) for end in one.interval),
            p_value(one.p),
        ]
        if isinstance(one, Estimate)
        else [label, NOTHING, "", ""]
        for label, one in estimates.items()
    ]
    records = (found.arm_rows() if arms else []) + (found.contrast_rows() if contrasts else [])
    numbers = ["estimate", "low", "high", "p", "se"]
    columns = ["arm", *["against"] * contrasts, *numbers, "measure", "note"]
    data = pd.DataFrame(records, columns=columns).astype(dict.fromkeys(numbers, float))
    notes = [*why_not(estimates), MEASURED_AS[found.measure], TWO_WAY]
    return Table(title, ["Arm", "Estimate", "95% interval", "p"], rows, data, notes)


def _flow(results: Results) -> Table:
    flow = results.flow
    many = len(flow) > 1
    rows = [
        [title, *(f"{count:,}" for count in [*flow[name], *[flow[name].sum()] * many])]
        for name, title in FLOW_TITLES.items()
        if name in flow
    ]
    rules = excluded_in_words(results)
    notes = [
        f"Exclusions: {rules or 'none'}. Those who did not finish are analysed as far as they got."
    ]
    if not results.study.flow:
        notes.append(
            "A file of trials does not show who consented and gave no answer, or withdrew."
        )
    elif results.about.exclusions:
        notes.append("The filters apply only from “Gave answers” down.")
    header = ["Participants", *flow.get("arm", []), *["Total"] * many]
    return Table("The flow of participants", header, rows, flow, notes)


def _mixed(mixed: Mixed) -> Table | None:
    spreads = "; ".join(f"{name}, {spread:.3f}" for name, spread in mixed.spreads.items())
    notes = [
        f"In lme4's words: {mixed.formula}. Estimates are in log-odds, by Laplace's approximation, "
        "with Wald's tests. Every term but the arm is centred, so a yes/no term is ±0.5.",
        *["Terms with “fake” are about telling fake from real, and the others about bias."]
        * mixed.formula.startswith("said_fake"),
        *["Terms that name no arm are the first arm's, and the others are differences from it."]
        * ("arm" in mixed.formula),
        f"Standard deviations of the random effects: {spreads}.",
    ]
    return listed("Logistic mixed model", {"": mixed.fit}, *(notes if mixed.formula else ()))


def _breakdown(data: pd.DataFrame, has_arms: bool, title: str, *notes: str) -> Table:
    measures = list(data["measure"].unique())
    groups: dict[str, dict[str, tuple[str, str]]] = {}
    for row in data.to_dict("records"):
        label = " · ".join([row["arm"]] * has_arms + [row["group"]] * (row["group"] != "All"))
        value, low, high = (decimal(row[name], 2) for name in ("estimate", "low", "high"))
        interval = "" if pd.isna(row["low"]) else f"{low} to {high}"
        groups.setdefault(label or "All", {})[row["measure"]] = value, interval
    names = (name.removeprefix("change_in_").removeprefix("slope_of_") for name in measures)
    header = ["", *(MEASURE_TITLES[name] for name in names)]
    if len(measures) == 1:
        rows = [[label, *cells[measures[0]]] for label, cells in groups.items()]
        return Table(title, [*header, "95% interval"], rows, data, [*notes, TWO_WAY])
    rows = []
    for label, cells in groups.items():
        values, intervals = zip(*(cells.get(name, (NOTHING, "")) for name in measures), strict=True)
        rows += [[label, *values], ["", *intervals]]
    return Table(title, header, rows, data, [*notes, _INTERVALS, TWO_WAY])
