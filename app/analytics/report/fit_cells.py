"""A fitted model as the cells of a table."""

import pandas as pd

from app.analytics.stats.estimator import Estimate, Fit
from app.reports.table import NOTHING, decimal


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
    """Each reason once, after the models that it holds for."""
    models: dict[str, list[str]] = {}
    for name, fit in fits.items():
        if fit.missing:
            models.setdefault(fit.missing, []).append(name)
    return [f"{', '.join(names)}: {reason}" for reason, names in models.items()]
