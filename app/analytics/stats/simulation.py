"""Simulated participants with a known learning rate and quitting rule, and the power they give."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from scipy import special

from app.analytics.frames import prepared
from app.analytics.stats import checks, paper
from app.analytics.stats.estimator import Estimate, Sample
from app.ground.errors import Unreadable, UserError, first_problem

PILOT_ANSWERS = 60_000
PILOT_RUNS = 5


class Scenario(BaseModel):
    """The chance of a hit is `first_accuracy` + skill + ease + `learning_rate` × log(position)."""

    model_config = ConfigDict(extra="forbid")

    participants: int = Field(1000, ge=1, le=1_000_000)
    pictures: int = Field(440, ge=10, le=100_000)
    learning_rate: float = Field(0.026, ge=-0.2, le=0.2)
    first_accuracy: float = Field(0.72, ge=0.5, le=0.95)
    trials: int | None = Field(
        None, ge=2, le=1000, description="A fixed length; open-ended without"
    )
    quit_after_hit: float | None = Field(None, ge=0, le=1)
    quit_after_miss: float | None = Field(None, ge=0, le=1)
    control_share: float = Field(0, ge=0, le=0.5)
    two_arms: bool = Field(False, description="Half get no feedback, and do not learn")
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _settle_quitting(self) -> Self:
        """Open-ended play defaults to the paper's average of about 14 guesses a participant."""
        if self.quit_after_hit is None:
            self.quit_after_hit = 0 if self.trials else 0.07
        if self.quit_after_miss is None:
            self.quit_after_miss = self.quit_after_hit
        if self.trials is None and min(self.quit_after_hit, self.quit_after_miss) < 0.005:
            raise ValueError("open-ended play needs a chance of quitting of at least 0.005")
        if self.participants * self.typical_length > 20_000_000:
            raise ValueError("that would be more than 20 million answers")
        return self

    @property
    def typical_length(self) -> float:
        return min(self.trials or math.inf, 1 / (self.quit_after_hit or 1e-9))


def scenario_from(values: dict[str, Any]) -> Scenario:
    try:
        return Scenario(**values)
    except ValidationError as error:
        raise Unreadable(first_problem(error.errors())) from error


def simulate(scenario: Scenario) -> pd.DataFrame:
    """One row an answer, with the columns of a study's export that the analysis reads."""
    rng, people, count = (
        np.random.default_rng(scenario.seed),
        scenario.participants,
        scenario.pictures,
    )
    skill, ease = rng.uniform(-0.07, 0.07, people), rng.uniform(-0.07, 0.07, count)
    learns = rng.random(people) < 0.5 if scenario.two_arms else np.ones(people, bool)
    is_control = np.arange(count) < round(scenario.control_share * count)

    rounds, playing, position = [], np.arange(people), 1
    while len(playing) and position <= (scenario.trials or math.inf):
        picture = rng.integers(count, size=len(playing))
        learned = learns[playing] * scenario.learning_rate * math.log(position)
        chance = scenario.first_accuracy + skill[playing] + ease[picture] + learned
        hit = rng.random(len(playing)) < np.where(is_control[picture], 0.5, chance)
        rounds.append(np.column_stack([playing, np.full(len(playing), position), picture, hit]))
        leaving = np.where(hit, scenario.quit_after_hit or 0, scenario.quit_after_miss or 0)
        playing, position = playing[rng.random(len(playing)) >= leaving], position + 1

    rows = np.concatenate(rounds)
    who, positions, shown, correct = rows[np.argsort(rows[:, 0], kind="stable")].T

    def labels(codes: np.ndarray, *names: str) -> pd.Categorical:
        return pd.Categorical.from_codes(codes.astype(int), pd.Index(names))

    columns = {
        "study": labels(np.zeros(len(who)), "simulated"),
        "participant": who + 1,
        "position": positions,
        "picture": shown + 1,
        "correct": correct,
        "kind": labels(is_control[shown], "erasure", "control"),
        "arm": labels(learns[who], "none", "reveal"),
        "target_side": labels(rng.random(len(who)) < 0.5, "left", "right"),
        "device": labels((rng.random(people) < 0.5)[who], "desktop", "phone"),
        "elapsed_seconds": ((positions - 1) * rng.lognormal(2, 0.4, people)[who]).round(3),
        "planned_trials": scenario.trials or np.nan,
        "object_class": labels((rng.random(count) < 0.6)[shown], "dog", "person"),
        "rating": rng.integers(1, 6, count)[shown],
        "objects_removed": rng.geometric(0.55, count)[shown],
        "mask_share": rng.beta(1.2, 5, count).round(6)[shown],
        "delentropy": rng.normal(4, 0.7, count).round(6)[shown],
    }
    return pd.DataFrame(columns)


def estimate_in(scenario: Scenario) -> Estimate | None:
    """The learning rate or, with two arms, the difference that feedback makes to it."""
    trials = prepared(simulate(scenario))
    if scenario.two_arms:
        return checks.arm_effects(trials)["Learning rate"].estimate("reveal − none")
    return (
        Sample(trials, paper.BOTH_EFFECTS).fit(paper.log_position(trials)).estimate("log_position")
    )


def participants_needed(scenario: Scenario, power: float = 0.8) -> int:
    """For a two-sided test at 5%. Errors are measured on large pilots and shrink as 1/√n."""
    if abs(scenario.learning_rate) < 1e-4:
        raise UserError("No number of participants can detect a learning rate of zero.")
    pilot = max(200, round(PILOT_ANSWERS / scenario.typical_length))
    runs = [
        scenario.model_copy(update={"participants": pilot, "seed": seed})
        for seed in range(PILOT_RUNS)
    ]
    estimates = [estimate for run in runs if (estimate := estimate_in(run))]
    if not estimates:
        raise UserError("Participants who stop this early leave no learning curve to estimate.")
    variance = pilot * np.mean([estimate.se**2 for estimate in estimates])
    distance = special.stdtrit(estimates[0].freedom, [0.975, power]).sum()
    return max(10, math.ceil(variance * (distance / scenario.learning_rate) ** 2))
