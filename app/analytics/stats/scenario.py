"""A study to simulate: its template, its size and its true effect."""

import math
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from app.ground.errors import Unreadable, first_problem

Template = Literal["deep-angel", "real-or-generated", "training", "advice", "locate"]
MOST_ANSWERS = 20_000_000


class Usual(NamedTuple):
    meaning: str
    effect: float
    largest: float
    trials: int | None


TEMPLATES: dict[Template, Usual] = {
    "deep-angel": Usual("the slope of accuracy on log position", 0.026, 0.2, None),
    "real-or-generated": Usual("d′", 0.3, 3, 40),
    "training": Usual("the extra rise in d′ with the tutorial", 0.4, 3, 16),
    "advice": Usual("the rise in accuracy from the first answer to the revised one", 0.05, 0.2, 20),
    "locate": Usual("the share of clicks on the edit, less the share by chance", 0.1, 0.5, 20),
}
_PAIRS_ONLY = (
    "learning_rate",
    "quit_after_hit",
    "quit_after_miss",
    "control_share",
    "slope_spread",
)


class Scenario(BaseModel):
    """For pairs, the chance of a hit is `first_accuracy` + skill + ease + rate × log(position)."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    template: Template = "deep-angel"
    participants: int = Field(1000, ge=1, le=1_000_000)
    pictures: int = Field(440, ge=10, le=100_000)
    effect: float = Field(0, description="The template's usual one, unless given")
    learning_rate: float = Field(0, ge=-0.2, le=0.2, description="The effect, for pairs")
    slope_spread: float = Field(0, ge=0, le=0.2, description="Its deviation between people")
    first_accuracy: float = Field(0.72, ge=0.5, le=0.95)
    bias_shift: float = Field(0, ge=-2, le=2, description="In the criterion, from start to end")
    trials: int | None = Field(None, ge=2, le=1000, description="The template's, unless given")
    quit_after_hit: float | None = Field(None, ge=0, le=1)
    quit_after_miss: float | None = Field(None, ge=0, le=1)
    control_share: float = Field(0, ge=0, le=0.5)
    two_arms: bool = Field(False, description="Half are in an arm without the effect")
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _settle(self) -> Self:
        usual, given = TEMPLATES[self.template], set(self.model_fields_set)
        for name in ("bias_shift",) if self.template == "deep-angel" else _PAIRS_ONLY:
            if getattr(self, name):
                raise ValueError(
                    f"{name} does not apply to {self.template}, whose effect is {usual.meaning}"
                )
        if "effect" not in given:
            self.effect = self.learning_rate if "learning_rate" in given else usual.effect
        elif "learning_rate" in given and self.learning_rate != self.effect:
            raise ValueError("give the effect or the learning rate, not both")
        least = 0 if self.template == "locate" else -usual.largest
        if not least <= self.effect <= usual.largest:
            raise ValueError(f"the effect, {usual.meaning}, runs from {least} to {usual.largest}")
        if self.template == "advice" and not 0 < self.advice_accuracy < 1:
            raise ValueError("no detector is right often enough for that effect")
        self.trials = self.trials or usual.trials
        self.two_arms |= self.template == "training"

        # Open-ended play defaults to the paper's average of about 14 guesses a participant.
        if self.quit_after_hit is None:
            self.quit_after_hit = 0 if self.trials else 0.07
        if self.quit_after_miss is None:
            self.quit_after_miss = self.quit_after_hit
        if self.trials is None and min(self.quit_after_hit, self.quit_after_miss) < 0.005:
            raise ValueError("open-ended play needs a chance of quitting of at least 0.005")
        if self.participants * self.typical_length > MOST_ANSWERS:
            raise ValueError("that would be more than 20 million answers")
        return self

    @property
    def typical_length(self) -> float:
        length = min(self.trials or math.inf, 1 / (self.quit_after_hit or 1e-9))
        return length * (2.5 if self.template == "training" else 1)

    @property
    def advice_accuracy(self) -> float:
        """People take half of the advice that they disagree with."""
        return self.first_accuracy + 2 * self.effect


def scenario_from(values: dict[str, Any]) -> Scenario:
    try:
        return Scenario(**{name: value for name, value in values.items() if value is not None})
    except ValidationError as error:
        raise Unreadable(first_problem(error.errors())) from error
