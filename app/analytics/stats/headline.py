"""The one question that a study's design asks, answered for each arm and between arms."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from app.analytics.stats import learning, measures
from app.analytics.stats.answers import Answers
from app.analytics.stats.estimator import Estimate, Fit
from app.analytics.stats.measures import Measure
from app.analytics.stats.two_way import Measured, NoEstimate, or_why_not


@dataclass(frozen=True)
class Question:
    title: str
    rows: Callable[[Answers], Answers]
    measure: Measure


QUESTIONS = {
    "learning_rate": Question("Learning rate", Answers.pairs, learning.learning_rate),
    "learning_rate_at_fixed_bias": Question(
        "Learning rate at a fixed bias", Answers.singles, lambda rows: learning.trend(rows).accuracy
    ),
    "d_prime": Question("d′", Answers.singles, measures.sensitivity),
    "change_in_d_prime": Question(
        "Change in d′", Answers.singles, measures.change_in(measures.sensitivity)
    ),
    "change_in_accuracy": Question(
        "Change in accuracy", Answers.pairs, measures.change_in(measures.accuracy)
    ),
    "gain_from_advice": Question(
        "Gain from advice",
        lambda rows: rows.where(rows.has("first_correct")),
        measures.gain_from_advice,
    ),
    "clicks_above_chance": Question(
        "Clicks above chance",
        lambda rows: rows.where(rows.has("click_hit") & rows.has("click_chance")),
        measures.clicks_above_chance,
    ),
}


@dataclass(frozen=True)
class Comparison:
    """`contrasts` has each later arm less the first. Text says why there is no estimate."""

    measure: str
    n: int
    arms: dict[str, Estimate | str]
    contrasts: dict[str, Estimate | str]

    @property
    def baseline(self) -> str:
        return next(iter(self.arms))

    def differences(self) -> Fit:
        return Fit(self.n, {f"{arm} − {self.baseline}": e for arm, e in self.contrasts.items()})

    def arm_rows(self) -> list[dict[str, Any]]:
        return [{"arm": arm} | self._row(found) for arm, found in self.arms.items()]

    def contrast_rows(self) -> list[dict[str, Any]]:
        return [
            {"arm": arm, "against": self.baseline} | self._row(found)
            for arm, found in self.contrasts.items()
        ]

    def _row(self, found: Estimate | str) -> dict[str, Any]:
        numbers: tuple[float | None, ...] = (None,) * 5
        if isinstance(found, Estimate):
            numbers = (found.coef, *found.interval, found.p, found.se)
        row = dict(zip(("estimate", "low", "high", "p", "se"), numbers, strict=True))
        return row | {"measure": self.measure, "note": found if isinstance(found, str) else None}


def question_of(tested: Answers) -> str:
    singles = tested.singles()
    is_yes_no = 2 * len(singles) > len(tested)
    if tested["phase=pre"].any() and tested["phase=post"].any():
        tests = tested.where(tested["phase=pre"] | tested["phase=post"])
        return "change_in_d_prime" if len(tests.singles()) else "change_in_accuracy"
    for name in ("gain_from_advice", "clicks_above_chance"):
        if len(QUESTIONS[name].rows(tested)):
            return name
    if not is_yes_no:
        return "learning_rate"
    return "d_prime" if singles["feedback=none"].all() else "learning_rate_at_fixed_bias"


def headline(answers: Answers, name: str | None = None) -> Comparison:
    tested = answers.tested()
    name = name or question_of(tested)
    return compared(name, QUESTIONS[name].rows(tested), QUESTIONS[name].measure)


def compared(name: str, rows: Answers, measure: Measure) -> Comparison:
    found: dict[str, Measured] = {}
    arms: dict[str, Estimate | str] = {}
    for arm, of_arm in rows.by_arm():
        try:
            found[arm] = measure(of_arm)
            arms[arm] = found[arm].estimate()
        except NoEstimate as reason:
            arms[arm] = str(reason)
    contrasts: dict[str, Estimate | str] = {}
    for arm in rows.arms[1:]:
        contrasts[arm] = "One of the two arms has no estimate."
        with suppress(KeyError):
            contrasts[arm] = or_why_not(Measured.__sub__, found[arm], found[rows.arms[0]])
    return Comparison(name, len(rows), arms, contrasts)
