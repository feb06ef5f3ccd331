"""Lays the results out as the paper's tables, and as those that go beyond it."""

from dataclasses import replace
from typing import Any

import pandas as pd

from app.analytics.report import published
from app.analytics.report.fit_cells import (
    STARS,
    TERM_TITLES,
    coefficient,
    error,
    listed,
    tidy,
    what_is_missing,
)
from app.analytics.report.methods import TWO_WAY, excluded_in_words
from app.analytics.report.task_tables import task_tables
from app.analytics.report.words import warnings
from app.analytics.stats.analysis import PairResults, Results
from app.analytics.stats.estimator import Fit
from app.analytics.stats.moderators import MODERATORS
from app.analytics.stats.summaries import most_plausible
from app.reports.table import NOTHING, Table, decimal

PAPERS_ERRORS = (
    "As in the paper, the arms are pooled and errors, in brackets, are clustered by picture. The "
    "correction is G/(G−1) × (N−1)/(N−K), with every fixed effect counted in K; singletons stay. "
    "Tests use Student's t with G−1 degrees of freedom."
)
USAGE_TITLES = {
    "guesses": "Guesses",
    "participants": "Participants",
    "pictures": "Edited and control pictures shown",
    "accuracy": "Mean accuracy",
    "participants_with_ten_guesses": "Participants with ten guesses or more",
    "guesses_lower_quartile": "Guesses a participant: lower quartile",
    "guesses_median": "Guesses a participant: median",
    "guesses_upper_quartile": "Guesses a participant: upper quartile",
    "median_seconds_to_tenth_guess": "Median seconds from first to tenth guess",
    "uploads": "Photos uploaded (whole site)",
    "account_photos": "Photos taken from accounts (whole site)",
    "accounts": "Different accounts named (whole site)",
}


def all_tables(results: Results) -> dict[str, Table]:
    """Those that apply. Each has all its notes, as it may be read alone."""
    site_usage = results.about.site_usage
    tables = {
        **task_tables(results),
        "by_position": _by_position(results) if results.pairs else None,
        **(_of_pairs(results.pairs, results.about.is_release) if results.pairs else {}),
        "table4": _erased_classes(site_usage) if site_usage and results.pairs else None,
        "quitting": listed(
            "Does quitting follow a miss?",
            {"Chance of stopping": results.quitting},
            "All trials but controls and the study's last, with position effects. Someone who is "
            "still playing counts as having stopped. Errors are clustered by participant.",
        )
        if results.pairs or results.quitting.terms
        else None,
        "usage": _usage(results) if results.pairs else None,
    }
    common = about_the_data(results)
    return {
        name: table if name == "table4" else replace(table, notes=[*table.notes, *common])
        for name, table in tables.items()
        if table
    }


def about_the_data(results: Results) -> list[str]:
    about, version = results.about, results.study.version
    excluded = excluded_in_words(results) if results.without_exclusions else "nobody"
    return [
        f"Data: {about.title}. Filters: {'; '.join(about.exclusions) or 'none'}. Excluded: "
        f"{excluded}. Attention checks are never counted."
        + f" Made by deepangel {version}."
        * bool(version),
        *about.notes,
        *warnings(results),
    ]


def _of_pairs(pairs: PairResults, is_release: bool) -> dict[str, Table | None]:
    return {
        "table1": _main(pairs, is_release, 1, "Table 1. Accuracy by log position"),
        "table2": _main(
            pairs, is_release, 2, "Table 2. Accuracy at each position, against the first"
        ),
        "published": _beside_published(pairs) if is_release else None,
        "table3": _moderators(
            pairs.table3, "Table 3. What changes the learning rate", pooled=False
        ),
        "table3_pooled": _moderators(
            pairs.table3_pooled, "Table 3. What changes the learning rate, pooled", pooled=True
        ),
        "models": listed(
            "Learning by eraser model",
            pairs.models,
            "The headline's estimate on each inpainter's pictures, over all arms.",
            TWO_WAY,
        ),
        "robustness": listed(
            "Checks on the main estimate",
            pairs.robustness,
            "Over all arms: equation 1 on all trials; on the first ten trials of those who gave "
            "ten, without controls; and the headline's estimate on control pairs, where there is "
            "nothing to learn. The conditional logit takes the same first ten trials, conditions "
            "on each participant's score, is in log-odds, and has model-based errors.",
            TWO_WAY,
        ),
        "plausible": _plausible(pairs),
    }


def _by_position(results: Results) -> Table:
    rows = [
        [str(position), f"{n:,}", decimal(mean, 3), f"{low:.3f} to {high:.3f}"]
        for position, n, _, mean, low, high in results.by_position.query(
            "position <= 10"
        ).itertuples(index=False)
    ]
    note = (
        "All trials of all arms, with Wilson's intervals, unadjusted for who stayed. The CSV goes "
        "on to position 50."
    )
    header = ["Position", "Guesses", "Accuracy", "95% interval"]
    return Table("Accuracy by position", header, rows, results.by_position, [note])


def _main(results: PairResults, is_release: bool, number: int, title: str) -> Table:
    fits = {
        f"({i})": column.table1 if number == 1 else column.table2
        for i, column in enumerate(results.main, 1)
    }
    rows = []
    for name in published.TABLES_1_AND_2:
        if (name == "log_position") == (number == 1):
            terms = [fit.terms.get(name) for fit in fits.values()]
            rows += [[TERM_TITLES[name], *map(coefficient, terms)], ["", *map(error, terms)]]
    rows += [
        ["N", *(f"{fit.n:,}" for fit in fits.values())],
        ["Accuracy on the 1st", *(decimal(column.first_accuracy, 2) for column in results.main)],
        ["Accuracy on the 10th", *(decimal(column.tenth_accuracy, 2) for column in results.main)],
        ["R²", *(decimal(fit.r2, 2) for fit in fits.values())],
    ]
    dropped = "controls and unrated pictures" if is_release else "controls"
    samples = (
        "Least squares with participant and picture fixed effects. (1) All trials. (2) Without "
        f"{dropped}, and without participants who made fewer than ten guesses. (3) Also without "
        "pictures that a participant had seen before. (4) Also only pictures rated 1 to 3."
    )
    accuracies = {
        f"({i})": (c.first_accuracy, c.tenth_accuracy) for i, c in enumerate(results.main, 1)
    }
    data = tidy(fits).join(
        pd.DataFrame(accuracies, ["first_accuracy", "tenth_accuracy"]).T, on="model"
    )
    return Table(
        title, ["", *fits], rows, data, [*what_is_missing(fits), samples, PAPERS_ERRORS, STARS]
    )


def _moderators(fits: dict[str, Fit], title: str, *, pooled: bool) -> Table:
    names = {
        "log_position": "Log(position)",
        "interaction": "Interaction",
        "moderator": "Main effect",
    }
    names |= {"constant": "Constant"} if pooled else {}
    titled = {
        MODERATORS[k].title + "†" * MODERATORS[k].from_outcome: fit for k, fit in fits.items()
    }
    rows = []
    for label, fit in titled.items():
        terms = [fit.terms.get(name) for name in names]
        rows += [
            [label, *map(coefficient, terms), f"{fit.n:,}", decimal(fit.r2, 2)],
            ["", *map(error, terms), "", ""],
        ]
    effects = (
        "no fixed effects, so that every main effect is identified"
        if pooled
        else "picture fixed effects, which absorb the main effect of a picture's trait"
    )
    notes = [
        f"One regression a row, with {effects}.",
        "The sample is the first ten trials of Table 1's column (2); quartile splits keep the "
        "outer quarters only.",
        "† Built from the outcome, so descriptive only: regression to the mean alone produces an "
        "interaction.",
        PAPERS_ERRORS,
        STARS,
    ]
    return Table(
        title,
        ["", *names.values(), "N", "R²"],
        rows,
        tidy(fits),
        [*what_is_missing(titled), *notes],
    )


def _beside_published(results: PairResults) -> Table:
    pairs = [
        (
            f"Table {1 if name == 'log_position' else 2} ({i + 1})",
            TERM_TITLES[name],
            fit.estimate(name),
            theirs,
        )
        for name, by_column in published.TABLES_1_AND_2.items()
        for i, (column, theirs) in enumerate(zip(results.main, by_column, strict=True))
        for fit in [column.table1 if name == "log_position" else column.table2]
    ]
    pairs.sort(key=lambda pair: pair[0])
    pairs += [
        (
            "Table 3",
            f"{MODERATORS[name].title} interaction",
            results.table3[name].estimate("interaction"),
            theirs,
        )
        for name, theirs in published.TABLE_3_INTERACTIONS.items()
    ]
    records: list[tuple[Any, ...]] = [
        (table, term, ours and ours.coef, ours and ours.se, *theirs)
        for table, term, ours, theirs in pairs
    ]
    rows = [[table, term, *map(decimal, numbers)] for table, term, *numbers in records]
    data = pd.DataFrame(
        records, columns=["table", "term", "coef", "se", "published_coef", "published_se"]
    )
    sizes = ", ".join(f"{n:,}" for n in published.SAMPLE_SIZES)
    note = (
        "Samples and errors are those of Tables 1 to 3. The published samples of Tables 1 and 2 "
        f"have {sizes} guesses."
    )
    return Table(
        "Ours beside the published",
        ["", "Term", "Ours", "Error", "Published", "Error"],
        rows,
        data,
        [note],
    )


def _erased_classes(usage: dict[str, list[tuple[str, int, int]]]) -> Table:
    records = [(source, *row) for source, rows in usage.items() for row in rows]
    rows = [[source, name, f"{count:,}", str(order)] for source, name, count, order in records]
    data = pd.DataFrame(records, columns=["source", "object", "count", "order"])
    note = (
        "The whole site, without filters and without the sample photos. Each photo counts once "
        "for each class asked of it, found or not. Order is the class's place in the menu."
    )
    return Table(
        "Table 4. What visitors chose to erase",
        ["Source", "Object", "Count", "Order"],
        rows,
        data,
        [note],
    )


def _plausible(results: PairResults) -> Table:
    data = most_plausible(results.pictures)[
        ["picture", "object_class", "guesses", "accuracy", "low", "high"]
    ]
    rows = [
        [
            str(picture)[-60:],
            NOTHING if pd.isna(name) else name,
            f"{n:,}",
            decimal(mean, 2),
            f"{low:.2f} to {high:.2f}",
        ]
        for picture, name, n, mean, low, high in data.itertuples(index=False)
    ]
    note = (
        "Erasure trials. Ranked by the top of Wilson's 95% interval for the share of guesses "
        "that caught them."
    )
    header = ["Picture", "Object", "Guesses", "Accuracy", "95% interval"]
    return Table("The most plausible erasures", header, rows, data.reset_index(drop=True), [note])


def _usage(results: Results) -> Table:
    usage = results.usage | results.about.site_counts
    rows = [
        [USAGE_TITLES[name], decimal(value, 3 if name == "accuracy" else 0)]
        for name, value in usage.items()
    ]
    return Table(
        "Usage",
        ["", "Value"],
        rows,
        pd.DataFrame(usage.items(), columns=["measure", "value"]),
        ["All trials."],
    )
