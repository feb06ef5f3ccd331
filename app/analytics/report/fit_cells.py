"""A fitted model as the cells of a table."""

from collections.abc import Mapping

import pandas as pd

from app.analytics.stats.estimator import Estimate, Fit
from app.reports.table import NOTHING, Table, decimal

TERM_TITLES = {
    "log_position": "Log(position)",
    "position_2": "2nd",
    "position_3": "3rd",
    **{f"position_{number}": f"{number}th" for number in range(4, 11)},
    "position_over_10": "More than 10",
    "missed": "After a miss",
}
STARS = "*, ** and *** mark p below 0.1, 0.05 and 0.01."


def coefficient(term: Estimate | str | None) -> str:
    if not isinstance(term, Estimate):
        return term or NOTHING
    return decimal(term.coef) + "*" * sum(term.p < level for level in (0.1, 0.05, 0.01))


def error(term: Estimate | str | None) -> str:
    return f"({term.se:.4f})" if isinstance(term, Estimate) else ""


def tidy(fits: dict[str, Fit]) -> pd.DataFrame:
    records = []
    for model, fit in fits.items():
        for name, term in (fit.terms or {"": fit.missing or ""}).items():
            record: dict[str, object] = {"model": model, "term": name, "n": fit.n, "r2": fit.r2}
            if isinstance(term, Estimate):
                low, high = term.interval
                record |= {"coef": term.coef, "se": term.se, "p": term.p, "low": low, "high": high}
            else:
                record["note"] = term
            records.append(record)
    return pd.DataFrame(
        records, columns=["model", "term", "coef", "se", "p", "low", "high", "n", "r2", "note"]
    )


def what_is_missing(fits: dict[str, Fit]) -> list[str]:
    return why_not({name: fit.missing for name, fit in fits.items()})


def why_not(found: Mapping[str, object]) -> list[str]:
    """Each reason once, after the names that it holds for."""
    names: dict[str, list[str]] = {}
    for name, reason in found.items():
        if isinstance(reason, str):
            names.setdefault(reason, []).append(name)
    return [": ".join(filter(None, (", ".join(those), why))) for why, those in names.items()]


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def listed(title: str, fits: dict[str, Fit], *notes: str) -> Table | None:
    """One row a term. It has no stars, which mean other levels in the paper than in psychology."""
    rows = []
    for model, fit in fits.items():
        for name, term in (fit.terms or {"": NOTHING}).items():
            label = ": ".join(filter(None, (model, TERM_TITLES.get(name, name) if model else name)))
            cells = [NOTHING, "", "", ""]
            if isinstance(term, Estimate):
                interval = " to ".join(map(decimal, term.interval))
                cells = [decimal(term.coef), error(term), interval, p_value(term.p)]
            rows.append([label, *cells, f"{fit.n:,}"])
    header = ["", "Estimate", "Error", "95% interval", "p", "N"]
    reasons = what_is_missing(fits) + why_not(
        {name: term for fit in fits.values() for name, term in fit.terms.items()}
    )
    return Table(title, header, rows, tidy(fits), [*reasons, *notes]) if fits else None
