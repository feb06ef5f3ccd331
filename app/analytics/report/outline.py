"""What the results page and the HTML report both show, in order, as plain values."""

from collections import Counter
from typing import Any

from app.analytics.report import words
from app.analytics.report.figure_list import FIGURES, figures_of
from app.analytics.report.tables import about_the_data, all_tables
from app.analytics.stats.analysis import Results
from app.analytics.stats.summaries import most_plausible

# A figure's name starts with “figure:”. What does not apply to a study is left out.
SECTIONS = {
    "estimates": ("Estimates", "headline contrasts without_exclusions change advice clicks"),
    "curve": ("Accuracy by position", "figure:accuracy by_position"),
    "counted": ("Who was counted", "flow quitting figure:attrition"),
    "telling": ("Telling fake from real", "detection trend pair_accuracy arms"),
    "sureness": ("Confidence and speed", "figure:confidence calibration figure:roc roc times"),
    "model": ("Mixed model", "mixed"),
    "paper": ("The paper's tables", "table1 table2 figure:marginal_effects published"),
    "moderators": (
        "Who learns, and from what",
        "table3 table3_pooled models figure:subgroups figure:traits",
    ),
    "checks": ("Checks", "robustness"),
    "pictures": (
        "Pictures and usage",
        "plausible figure:plausible figure:distributions usage table4",
    ),
}


def outline(results: Results) -> dict[str, Any]:
    """A note that several tables have is printed once, at the end, and they refer to it."""
    tables, about = all_tables(results), about_the_data(results)
    figures = {f"figure:{name}": FIGURES[name]._asdict() for name in figures_of(results)}
    uses: Counter[str] = Counter()
    for _, names in SECTIONS.values():
        uses.update(note for name in names.split() if name in tables for note in tables[name].notes)
    shared = [note for note, count in uses.items() if count > 1 and note not in about]

    def item(name: str) -> dict[str, Any]:
        if name in figures:
            return {"name": name.removeprefix("figure:"), "figure": figures[name]}
        table = tables[name]
        own = [note for note in table.notes if note not in (*shared, *about)]
        return {
            "name": name,
            "table": {
                "title": table.title,
                "header": table.header,
                "rows": table.rows,
                "notes": own,
            },
            "see": [number for number, note in enumerate(shared, 1) if note in table.notes],
        }

    sections = [
        {
            "id": key,
            "title": title,
            "parts": [item(n) for n in names.split() if n in tables | figures],
        }
        for key, (title, names) in SECTIONS.items()
    ]
    plausible = most_plausible(results.pairs.pictures).to_dict("records") if results.pairs else []
    return {
        "warnings": words.warnings(results),
        "answer": words.answer(results),
        "cautions": [*words.cautions(results), *results.about.notes],
        "guesses": results.usage["guesses"],
        "participants": results.usage["participants"],
        "excluded": results.without_exclusions is not None,
        "accuracy": results.usage["accuracy"],
        "mixed": item("mixed") | {"see": []} if results.mixed else None,
        "sections": [one for one in sections if one["parts"] or one["id"] == "model"],
        "design": results.study.design,
        "about": about[0],
        "notes": shared,
        "plausible": [{k: one[k] for k in ("picture", "accuracy", "guesses")} for one in plausible],
    }
