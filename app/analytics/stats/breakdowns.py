"""The measures of each task by arm, block and tag. Each table has one row an estimate."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from app.analytics.codebook import TAG_PREFIX
from app.analytics.stats import learning, measures
from app.analytics.stats.answers import Answers
from app.analytics.stats.effects import Column
from app.analytics.stats.estimator import Estimate
from app.analytics.stats.headline import QUESTIONS, compared
from app.analytics.stats.measures import Measure
from app.analytics.stats.two_way import NoEstimate, mean

# A tag with more values, or fewer pictures to a value, names pictures rather than kinds of them.
MOST_LEVELS, FEWEST_PICTURES = 20, 3
DETECTION: dict[str, Measure] = {
    "hits": measures.hits,
    "false_alarms": measures.false_alarms,
    "d_prime": measures.sensitivity,
    "criterion": measures.criterion,
    "balanced_accuracy": measures.balanced_accuracy,
}
ACCURACY: dict[str, Measure] = {"accuracy": measures.accuracy}
SHARES = {
    *("hits", "false_alarms", "accuracy", "area", "confidence_area", "click_hit", "click_chance"),
    "balanced_accuracy",
    *("before", "detector", "after", "helped", "misled", "followed_right", "followed_wrong"),
}
Records = Iterator[dict[str, Any]]
Groups = Iterator[tuple[str, Answers]]


def breakdowns(trials: pd.DataFrame, answers: Answers, question: str) -> dict[str, pd.DataFrame]:
    """Those that apply."""
    tested = answers.tested()
    singles, pairs = tested.singles(), tested.pairs()
    is_tested = answers.is_tested()
    labels = {
        name: sorted(map(str, trials[name][is_tested].dropna().unique()))
        for name in map(str, trials.columns)
        if name in ("block", "source") or name.startswith(TAG_PREFIX)
    }

    def names_pictures(tag: str) -> bool:
        pictures = np.bincount(answers["picture"][trials[tag].notna().to_numpy()])
        return bool(np.count_nonzero(pictures) < FEWEST_PICTURES * len(labels[tag]))

    labels = {
        name: levels
        for name, levels in labels.items()
        if 1 < len(levels) <= MOST_LEVELS
        and not (name.startswith(TAG_PREFIX) and names_pictures(name))
    }
    is_pre_post = question.startswith("change")

    def groups(rows: Answers) -> Groups:
        return _groups(rows, labels, is_pre_post)

    tables = {
        "detection": _by_arm(singles, DETECTION, groups),
        "pair_accuracy": _by_arm(pairs, ACCURACY, groups) if labels or is_pre_post else (),
        "change": _changes(QUESTIONS[question].rows(tested), question) if is_pre_post else (),
        "trend": _trends(singles) if question in ("d_prime", "learning_rate_at_fixed_bias") else (),
        "calibration": _by_arm(_having(tested, "confidence"), ACCURACY, _sure),
        "roc": _by_arm(_having(tested, "confidence"), _AREAS),
        "times": _by_arm(_timed(tested), {"seconds": _log_seconds}, _right_and_wrong),
        "advice": _by_arm(QUESTIONS["gain_from_advice"].rows(tested), _ADVICE),
        "clicks": _by_arm(QUESTIONS["clicks_above_chance"].rows(tested), _CLICKS),
    }
    frames = {name: pd.DataFrame(list(records)) for name, records in tables.items()}
    return {name: frame for name, frame in frames.items() if len(frame)}


def roc_curves(answers: Answers) -> dict[str, tuple[Column, Column]]:
    """Each arm's false alarms and hits, from “surely fake” down to “surely real”."""
    curves = {}
    for arm, rows in _having(answers.tested().singles(), "confidence").by_arm():
        levels, level = np.unique(-_leaning(rows), return_inverse=True)
        real, fake = (np.bincount(level, rows["is_fake"] == k, len(levels)) for k in (0, 1))
        if real.any() and fake.any():
            curves[arm] = np.r_[0, real.cumsum() / real.sum()], np.r_[0, fake.cumsum() / fake.sum()]
    return curves


def _having(rows: Answers, name: str) -> Answers:
    return rows.where(rows.has(name))


def _by_arm(
    rows: Answers,
    wanted: Mapping[str, Measure],
    groups: Callable[[Answers], Groups] = lambda rows: iter([("All", rows)]),
) -> Records:
    for arm, of_arm in rows.by_arm() if len(rows) else ():
        for group, chosen in groups(of_arm) if len(of_arm) else ():
            for name, measure in wanted.items():
                try:
                    found = measure(chosen)
                except NoEstimate:
                    continue
                try:
                    estimate = found.estimate()
                except NoEstimate:
                    estimate = Estimate(found.value, np.nan, 1)
                yield _record(arm, group, name, len(chosen), estimate)


def _record(arm: str, group: str, name: str, n: int, found: Estimate) -> dict[str, Any]:
    value, (low, high) = found.coef, found.interval
    if name == "seconds":
        value, low, high = np.exp([value, low, high])
    elif name in SHARES and 0 < value < 1:
        # On the scale of log-odds, so that the interval stays between 0 and 1.
        half = (high - value) / (value * (1 - value))
        low, high = special.expit(special.logit(value) + np.array([-half, half]))
    numbers = {"estimate": float(value), "low": float(low), "high": float(high)}
    return {"arm": arm, "group": group, "measure": name, "n": n} | numbers


def _groups(rows: Answers, labels: dict[str, list[str]], is_pre_post: bool) -> Groups:
    yield "All", rows
    parts = {"": rows}
    if is_pre_post:
        parts = {f"{name}-test, ": rows.where(rows[f"phase={name}"]) for name in ("pre", "post")}
        yield from ((prefix.capitalize()[:-2], part) for prefix, part in parts.items())
    for name, levels in labels.items():
        for prefix, part in ({"": rows} if name == "block" else parts).items():
            for level in levels:
                chosen = part[f"{name}={level}"]
                is_a_phase = name == "block" and any(
                    np.array_equal(chosen, rows[f"phase={phase}"]) for phase in ("pre", "post")
                )
                if chosen.any() and not is_a_phase:
                    title = f"{prefix}{name.removeprefix(TAG_PREFIX)}: {level}"
                    yield title[0].upper() + title[1:], _with_foils(part, chosen)


def _with_foils(rows: Answers, chosen: Column) -> Answers:
    """A group of fakes alone, such as one generator's, is set against all the real pictures."""
    real = rows["is_fake"] == 0
    return rows.where(chosen if real[chosen].any() else chosen | real)


def _changes(rows: Answers, question: str) -> Records:
    for name, measure in (DETECTION if question == "change_in_d_prime" else ACCURACY).items():
        comparison = compared(name, rows, measures.change_in(measure))
        for arm, estimate in (comparison.arms | comparison.differences().terms).items():
            if isinstance(estimate, Estimate):
                yield _record(arm, "All", f"change_in_{name}", len(rows), estimate)


def _trends(singles: Answers) -> Records:
    for arm, rows in singles.by_arm():
        try:
            found = learning.trend(rows)
            slopes = {
                "d_prime": found.sensitivity.estimate(),
                "criterion": found.criterion.estimate(),
            }
        except NoEstimate:
            continue
        for name, estimate in slopes.items():
            yield _record(arm, "All", f"slope_of_{name}", len(rows), estimate)


def _sure(rows: Answers) -> Groups:
    levels = np.unique(rows["confidence"])
    # A slider has too many levels to show one by one.
    for band in np.array_split(levels, min(len(levels), 10)):
        title = f"{band[0]:g}" if len(band) == 1 else f"{band[0]:g}–{band[-1]:g}"
        yield title, rows.where(np.isin(rows["confidence"], band))


def _leaning(rows: Answers) -> Column:
    return np.asarray((2 * rows["said_fake"] - 1) * rows["confidence"])


def _timed(rows: Answers) -> Answers:
    return rows.where(rows["response_ms"] > 0)


def _right_and_wrong(rows: Answers) -> Groups:
    yield "Right", rows.where(rows["correct"] == 1)
    yield "Wrong", rows.where(rows["correct"] == 0)


def _of(
    values: Callable[[Answers], Column], among: Callable[[Answers], Column] | None = None
) -> Measure:
    def measure(rows: Answers) -> Any:
        rows = rows.where(among(rows)) if among else rows
        return mean(rows, values(rows))

    return measure


def _followed(advice_correct: int) -> Measure:
    return _of(
        lambda rows: rows["correct"] == advice_correct,
        lambda rows: (
            (rows["advice_correct"] == advice_correct) & (rows["first_correct"] != advice_correct)
        ),
    )


_log_seconds = _of(lambda rows: np.log(rows["response_ms"] / 1000))
_AREAS: dict[str, Measure] = {
    "area": lambda rows: measures.area_under_roc(
        yes_no := rows.singles(), _leaning(yes_no), yes_no["is_fake"] == 1
    ),
    "confidence_area": lambda rows: measures.area_under_roc(
        rows, rows["confidence"], rows["correct"] == 1
    ),
}
_ADVICE = {
    "before": _of(lambda rows: rows["first_correct"]),
    "detector": _of(lambda rows: rows["advice_correct"], lambda rows: rows.has("advice_correct")),
    "after": measures.accuracy,
    "helped": _of(lambda rows: rows["correct"] > rows["first_correct"]),
    "misled": _of(lambda rows: rows["correct"] < rows["first_correct"]),
    "followed_right": _followed(1),
    "followed_wrong": _followed(0),
}
_CLICKS = {
    "click_hit": _of(lambda rows: rows["click_hit"]),
    "click_chance": _of(lambda rows: rows["click_chance"]),
}
